#include "io/book.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/require.hpp"
#include "finance/position.hpp"
#include "io/csv.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gridstride::io {
namespace {

/// Positions in trade_keys.
enum Field : std::uint8_t { id, type, side, expiry, tenor, strike, notional, start, frequency, day_count };

using Columns = std::array<std::optional<std::size_t>, trade_keys.size()>;

const std::string& given(const TradeFields& fields, Field field) {
  require(!fields[field].empty(), "{} is missing", trade_keys[field]);
  return fields[field];
}

/// Empty if the text is a date.
std::optional<double> read_years(Field field, const std::string& text) {
  const auto number = parse_decimal(text);
  const auto [month_first, day_first] = read_date(text);
  // A spreadsheet's serial number is a date too.
  if (number.value_or(1e4) >= 1e4 && (month_first || day_first)) return std::nullopt;
  const auto years = number ? number : parse_tenor(text);
  require(years.has_value(), "{} '{}' is not a time; write years, such as 2.5, or 30M, 10Y or a date",
          trade_keys[field], excerpt(text));
  return years;
}

/// On a Treasury curve, whose time is months over twelve.
double years_to(Date date, Date today) {
  const auto months = (date.year() / date.month()) - (today.year() / today.month());
  require(
      date.day() == today.day() && months.count() >= 0,
      "{} is not a whole number of months after the curve's date, {}; other dates need a curve with an index",
      iso(date), iso(today));
  return static_cast<double>(months.count()) / 12;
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

std::size_t key_index(const std::string& name) {
  std::string key = folded(name);
  std::ranges::replace(key, ' ', '_');
  return std::ranges::find(trade_keys, key) - trade_keys.begin();
}

bool is_header(const Row& row) {
  return std::ranges::count_if(row.cells,
                               [](const auto& name) { return key_index(name) < trade_keys.size(); }) >= 3;
}

/// A trade would be priced wrongly without a column such as "Start Date".
std::optional<std::string_view> key_meant(const std::string& name) {
  if (mentions(name, {"start", "effective"})) return trade_keys[start];
  if (mentions(name, {"freq"})) return trade_keys[frequency];
  if (mentions(name, {"day count", "day_count", "daycount", "basis"})) return trade_keys[day_count];
  return likely_meant(name, trade_keys);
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
    if (const auto meant = key_meant(name); meant && !columns[key_index(std::string(*meant))]) {
      refuse("unknown column '{}'; did you mean '{}'?", name, *meant);
    }
    require(columns[notional].has_value(),
            "there is an unknown column '{}' and no 'notional' column; rename or remove it", name);
  }
  for (const Field field : {type, columns[start] ? start : expiry, tenor, strike}) {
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
      if (field != notional && !parse_rate(cell)) continue;  // a date's dots say nothing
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

void BookReader::read_times(const TradeFields& fields, const DateOrder& order, Trade& trade) const {
  const auto read = [&](Field field, double& years, std::optional<Date>& date) {
    const auto typed = read_years(field, given(fields, field));
    years = typed.value_or(0);
    if (!typed) date = order.parse(trade_keys[field], fields[field]);
  };
  if (!fields[start].empty()) trade.start_date = order.parse("start", fields[start]);
  if (trade.start_date && fields[expiry].empty() && trade.type != TradeType::swaption &&
      trade.type != TradeType::bermudan) {
    trade.expiry = 0;
  } else {
    read(expiry, trade.expiry, trade.expiry_date);
  }
  read(tenor, trade.tenor, trade.end_date);

  const std::optional<Date> today = job_.model.curve ? job_.model.curve->date() : std::nullopt;
  if (model_.dated || !today) return;
  if (const auto date = std::exchange(trade.expiry_date, {})) trade.expiry = years_to(*date, *today);
  if (const auto date = std::exchange(trade.end_date, {}))
    trade.tenor = years_to(*date, *today) - trade.expiry;
}

void BookReader::add(const TradeFields& fields, std::string_view decimal_marks, const DateOrder& order) {
  require(job_.book.size() < Trade::max_per_book, "the book has more than {} trades", Trade::max_per_book);
  Trade& trade = job_.book.emplace_back();
  trade.id = fields[id].empty() ? fmt::format("trade {}", job_.book.size()) : fields[id];
  located(fmt::format("trade '{}'", trade.id), [&] {
    trade.type = choose<TradeType>("type", given(fields, type));
    if (!finance::is_strip(trade.type)) {
      trade.side = choose<Side>("side", given(fields, side));
    } else if (!fields[side].empty() && !std::exchange(warned_of_side_, true)) {
      job_.warnings.push_back(fmt::format(
          "trade '{}': caps and floors have no side, so '{}' is ignored; a short one has a negative notional",
          trade.id, excerpt(fields[side])));
    }
    read_times(fields, order, trade);
    if (!fields[frequency].empty()) trade.frequency = choose<Frequency>("frequency", fields[frequency]);
    if (!fields[day_count].empty()) trade.day_count = choose<DayCount>("day_count", fields[day_count]);
    trade.strike = read_strike(given(fields, strike));
    if (!fields[notional].empty()) trade.notional = read_notional(fields[notional], decimal_marks);
  });
  std::vector<std::string> given_again_by_price;
  finance::make_position(job_.model, model_, trade, given_again_by_price);
}

void BookReader::add_file(const std::filesystem::path& file) {
  const Table table = read_table(
      file, is_header, "a header with the columns id, type, side, expiry, tenor, strike and notional");
  std::vector<std::string> ignored;
  const Columns columns =
      located(table.place(table.header), [&] { return find_columns(table.header, ignored); });
  for (const std::string& name : ignored)
    job_.warnings.push_back(fmt::format("{}: the column '{}' is ignored", file.string(), name));
  require(!table.rows.empty(), "{}: it has a header but no trades", file.string());

  const std::string marks = decimal_marks(table, columns);
  DateOrder order;
  for (const Row& row : table.rows) {
    for (const Field field : {expiry, tenor, start})
      order.learn(row.cell(columns[field].value_or(row.cells.size())));
  }
  bool warned_of_notional = false;
  for (const Row& row : table.rows) {
    TradeFields fields;
    for (std::size_t key = 0; key < fields.size(); ++key)
      fields[key] = row.cell(columns[key].value_or(row.cells.size()));
    located(table.place(row), [&] { add(fields, marks, order); });
    if (columns[notional] && fields[notional].empty() && !std::exchange(warned_of_notional, true)) {
      job_.warnings.push_back(
          fmt::format("{}: trade '{}' has no notional, so it is 1", table.place(row), job_.book.back().id));
    }
  }
}

}  // namespace gridstride::io
