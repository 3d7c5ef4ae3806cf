#include "io/book.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/require.hpp"
#include "io/csv.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gridstride::io {
namespace {

/// Positions in trade_keys.
enum Field : std::uint8_t { id, type, side, expiry, tenor, strike, notional };

using Columns = std::array<std::optional<std::size_t>, trade_keys.size()>;

const std::string& given(const TradeFields& fields, Field field) {
  require(!fields[field].empty(), "{} is missing", trade_keys[field]);
  return fields[field];
}

double read_years(const TradeFields& fields, Field field) {
  const std::string& text = given(fields, field);
  if (const auto years = parse_decimal(text)) return *years;
  if (const auto years = parse_tenor(text)) return *years;
  refuse("{} '{}' is not a time; write years, such as 2.5, or 30M or 10Y", trade_keys[field], excerpt(text));
}

std::optional<double> read_strike(const std::string& text) {
  if (folded(text) == "atm") return std::nullopt;
  const auto rate = parse_rate(text);
  require(rate.has_value(), "strike '{}' is not a rate; write 0.045, 4.5%, 450bp or atm", excerpt(text));
  return rate;
}

double read_notional(const std::string& text, std::string_view decimal_marks) {
  const auto with_point = parse_amount(text, '.');
  const auto with_comma = parse_amount(text, ',');
  if (with_point && with_comma && *with_point != *with_comma) {
    require(decimal_marks.size() == 1, "notional '{}' could be {} or {}; write it without a separator", text,
            *with_point, *with_comma);
    return decimal_marks == "." ? *with_point : *with_comma;
  }
  if (with_point) return *with_point;
  if (with_comma) return *with_comma;
  refuse("notional '{}' is not a number", excerpt(text));
}

Side read_side(const std::string& text) {
  const std::string word = folded(text);
  if (word == "pay") return Side::payer;
  if (word == "rec" || word == "receive") return Side::receiver;
  return choose<Side>("side", text);
}

std::size_t key_index(const std::string& name) {
  return std::ranges::find(trade_keys, folded(name)) - trade_keys.begin();
}

bool is_header(const Row& row) {
  return std::ranges::count_if(row.cells,
                               [](const auto& name) { return key_index(name) < trade_keys.size(); }) >= 3;
}

/// Books carry columns of their own, such as a desk. They are ignored unless they may stand for a missing
/// one.
Columns find_columns(const Row& header, std::vector<std::string>& ignored) {
  Columns columns;
  for (std::size_t column = 0; column < header.cells.size(); ++column) {
    const std::string& name = header.cells[column];
    const std::size_t key = key_index(name);
    if (key < trade_keys.size()) {
      require(!columns[key], "the column '{}' appears twice", name);
      columns[key] = column;
    } else if (!name.empty()) {
      ignored.push_back(excerpt(name));
    }
  }
  for (const std::string& name : ignored) {
    if (const auto meant = likely_meant(name, trade_keys);
        meant && !columns[key_index(std::string(*meant))]) {
      refuse("unknown column '{}'; did you mean '{}'?", name, *meant);
    }
    require(columns[notional].has_value(),
            "there is an unknown column '{}' and no 'notional' column; rename or remove it", name);
  }
  for (const Field field : {type, expiry, tenor, strike}) {
    require(columns[field].has_value(), "there is no '{}' column", trade_keys[field]);
  }
  return columns;
}

/// The marks that the file's own numbers allow for one like "1,250".
std::string decimal_marks(const Table& table, const Columns& columns) {
  bool point = false;
  bool comma = false;
  for (const Row& row : table.rows) {
    for (const Field field : {expiry, tenor, strike, notional}) {
      const std::string_view cell = row.cell(columns[field].value_or(row.cells.size()));
      const bool grouped = field == notional;
      point = point || (grouped ? parse_amount(cell, '.') && !parse_amount(cell, ',')
                                : cell.find('.') != std::string_view::npos);
      comma = comma || (grouped ? parse_amount(cell, ',') && !parse_amount(cell, '.')
                                : cell.find(',') != std::string_view::npos);
    }
  }
  if (point == comma) return ".,";
  return point ? "." : ",";
}

}  // namespace

void BookReader::add(const TradeFields& fields, std::string_view decimal_marks) {
  require(book_.size() < Trade::max_per_book, "the book has more than {} trades", Trade::max_per_book);
  Trade& trade = book_.emplace_back();
  trade.id = fields[id].empty() ? fmt::format("trade {}", book_.size()) : fields[id];
  located(fmt::format("trade '{}'", trade.id), [&] {
    trade.type = choose<TradeType>("type", given(fields, type));
    if (trade.type == TradeType::swaption || trade.type == TradeType::swap) {
      trade.side = read_side(given(fields, side));
    } else if (!fields[side].empty() && !std::exchange(warned_of_side_, true)) {
      warnings_.push_back(fmt::format(
          "trade '{}': caps and floors have no side, so '{}' is ignored; a short one has a negative notional",
          trade.id, excerpt(fields[side])));
    }
    trade.expiry = read_years(fields, expiry);
    trade.tenor = read_years(fields, tenor);
    trade.strike = read_strike(given(fields, strike));
    if (!fields[notional].empty()) trade.notional = read_notional(fields[notional], decimal_marks);
  });
  finance::place_on_grid(model_, trade);
}

void BookReader::add_file(const std::filesystem::path& file) {
  const Table table =
      read_table(file, is_header, "the columns id, type, side, expiry, tenor, strike and notional");
  const auto place = [&](const Row& row) { return fmt::format("{}:{}", file.string(), row.line); };
  std::vector<std::string> ignored;
  const Columns columns = located(place(table.header), [&] { return find_columns(table.header, ignored); });
  for (const std::string& name : ignored)
    warnings_.push_back(fmt::format("{}: the column '{}' is ignored", file.string(), name));
  require(!table.rows.empty(), "{}: it has a header but no trades", file.string());

  const std::string marks = decimal_marks(table, columns);
  bool warned_of_notional = false;
  for (const Row& row : table.rows) {
    TradeFields fields;
    for (std::size_t key = 0; key < fields.size(); ++key)
      fields[key] = row.cell(columns[key].value_or(row.cells.size()));
    located(place(row), [&] { add(fields, marks); });
    if (columns[notional] && fields[notional].empty() && !std::exchange(warned_of_notional, true)) {
      warnings_.push_back(
          fmt::format("{}: trade '{}' has no notional, so it is 1", place(row), book_.back().id));
    }
  }
}

}  // namespace gridstride::io
