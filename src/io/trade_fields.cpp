#include "io/trade_fields.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "io/csv.hpp"
#include "io/numbers.hpp"

namespace gridstride::io {
namespace {

using Columns = std::map<std::string_view, std::size_t>;

std::optional<std::string_view> key_named(const BookFormat& format, const std::string& name) {
  std::string key = folded(name);
  std::ranges::replace(key, ' ', '_');
  const auto found = std::ranges::find(format.keys, key);
  return found == format.keys.end() ? std::nullopt : std::optional(*found);
}

/// A trade would be priced wrongly without a column such as "Start Date".
std::optional<std::string_view> key_meant(const BookFormat& format, const std::string& name) {
  for (const auto& [piece, key] : format.hints) {
    if (mentions(name, {piece})) return key;
  }
  return likely_meant(name, format.keys);
}

/// Books carry columns of their own, such as a desk. They are ignored unless they may stand for a missing
/// one.
Columns find_columns(const BookFormat& format, const Row& header, std::vector<std::string>& ignored) {
  Columns columns;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    const std::string& name = header.cells[column];
    if (const auto key = key_named(format, name)) {
      require(columns.emplace(*key, column).second, "the column '{}' appears twice", name);
    } else if (!name.empty()) {
      ignored.push_back(excerpt(name));
    }
  }
  for (const std::string& name : ignored) {
    if (const auto meant = key_meant(format, name); meant && !columns.contains(*meant))
      refuse("unknown column '{}'; did you mean '{}'?", name, *meant);
    require(columns.contains("notional"),
            "there is an unknown column '{}' and no 'notional' column; rename or remove it", name);
  }
  for (const std::string_view key : format.required)
    require(columns.contains(key) || (key == "expiry" && columns.contains("start")),
            "there is no '{}' column", key);
  return columns;
}

std::string_view cell(const Row& row, const Columns& columns, std::string_view key) {
  const auto found = columns.find(key);
  return found == columns.end() ? std::string_view() : row.cell(found->second);
}

/// The marks that the file's own numbers allow for one like "1,250".
std::string decimal_marks(const BookFormat& format, const Table& table, const Columns& columns) {
  if (table.from_program) return ".";
  bool point = false;
  bool comma = false;
  for (const Row& row : table.rows) {
    for (const std::string_view key : format.plain) {
      const std::string_view text = cell(row, columns, key);
      if (!parse_rate(text)) continue;  // a date's dots say nothing
      point = point || text.find('.') != std::string_view::npos;
      comma = comma || text.find(',') != std::string_view::npos;
    }
    for (const std::string_view key : format.amounts) {
      const std::string_view text = cell(row, columns, key);
      point = point || (parse_amount(text, '.') && !parse_amount(text, ','));
      comma = comma || (parse_amount(text, ',') && !parse_amount(text, '.'));
    }
  }
  if (point == comma) return ".,";
  return point ? "." : ",";
}

void read_book_file(const Source& source, const BookFormat& format, std::vector<std::string>& warnings,
                    const std::function<void(TradeFields&)>& add) {
  const auto is_header = [&](const Row& row) {
    return std::ranges::count_if(row.cells,
                                 [&](const auto& name) { return key_named(format, name).has_value(); }) >= 3;
  };
  const auto usual = std::span(format.keys.begin(), std::ranges::find(format.keys, "notional"));
  const Table table = read_table(
      source, is_header, fmt::format("a header with the columns {} and notional", fmt::join(usual, ", ")));
  std::vector<std::string> ignored;
  const Columns columns =
      located(table.place(table.header), [&] { return find_columns(format, table.header, ignored); });
  for (const std::string& name : ignored)
    warnings.push_back(fmt::format("{}: the column '{}' is ignored", table.file, name));
  require(!table.rows.empty(), "{}: it has a header but no trades", table.file);

  TradeFields fields{format.keys, std::vector<std::string>(format.keys.size()),
                     decimal_marks(format, table, columns)};
  for (const Row& row : table.rows) {
    for (const std::string_view key : format.plain) fields.date_order.learn(cell(row, columns, key));
  }
  bool warned_of_notional = false;
  for (const Row& row : table.rows) {
    std::ranges::transform(format.keys, fields.values.begin(),
                           [&](std::string_view key) { return cell(row, columns, key); });
    located(table.place(row), [&] { add(fields); });
    if (columns.contains("notional") && fields["notional"].empty() &&
        !std::exchange(warned_of_notional, true))
      warnings.push_back(
          fmt::format("{}: trade '{}' has no notional, so it is 1", table.place(row), fields["id"]));
  }
}

}  // namespace

const std::string& TradeFields::operator[](std::string_view key) const {
  return values.at(std::ranges::find(keys, key) - keys.begin());
}

const std::string& TradeFields::given(std::string_view key) const {
  require(!(*this)[key].empty(), "{} is missing", key);
  return (*this)[key];
}

double TradeFields::amount(std::string_view key) const {
  return read_amount(key, given(key), decimal_marks);
}

std::optional<double> TradeFields::years(std::string_view key) const {
  const std::string& text = given(key);
  const auto number = parse_decimal(text);
  const auto [month_first, day_first] = read_date(text);
  // A spreadsheet's serial number is a date too.
  if (number.value_or(1e4) >= 1e4 && (month_first || day_first)) return std::nullopt;
  const auto found = number ? number : parse_tenor(text);
  require(found.has_value(), "{} '{}' is not a time; write years, such as 2.5, or 30M, 10Y or a date", key,
          excerpt(text));
  return found;
}

double read_amount(std::string_view key, std::string_view text, std::string_view decimal_marks) {
  const auto with_point = parse_amount(text, '.');
  const auto with_comma = parse_amount(text, ',');
  if (with_point && with_comma && *with_point != *with_comma) {
    require(decimal_marks.size() == 1,
            "{} '{}' could be {} or {}; write it without a separator, or with another number of decimals",
            key, text, *with_point, *with_comma);
    return decimal_marks == "." ? *with_point : *with_comma;
  }
  if (with_point) return *with_point;
  if (with_comma) return *with_comma;
  refuse("{} '{}' is not a number", key, excerpt(text));
}

void read_trades(const Section& top, const BookFormat& format, std::vector<std::filesystem::path>& sources,
                 std::vector<std::string>& warnings, const std::function<void(const TradeFields&)>& add) {
  std::size_t count = 0;
  const auto add_next = [&](TradeFields& fields) {
    require(++count <= format.most_trades, "the book has more than {} trades", format.most_trades);
    if (fields["id"].empty())
      fields.values[std::ranges::find(format.keys, "id") - format.keys.begin()] =
          fmt::format("trade {}", count);
    add(fields);
  };
  if (const auto file = top.source("trades"))
    read_book_file(noted(*file, sources), format, warnings, add_next);
  for (const Section& trade : top.tables("trade")) {
    trade.allow(format.keys);
    TradeFields fields{format.keys, {}};
    for (const std::string_view key : format.keys) {
      const bool list = key == "fixings" && trade.is_list(key);
      fields.values.push_back(list ? fmt::to_string(fmt::join(trade.numbers(key), " "))
                                   : trade.text(key).value_or(""));
    }
    located(trade.place(), [&] { add_next(fields); });
  }
  require(count > 0,
          "{}: there are no trades; add [[trade]] tables, or trades = \"book.csv\" above the first table",
          top.place());
}

}  // namespace gridstride::io
