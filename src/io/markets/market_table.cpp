#include "io/markets/market_table.hpp"

#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Whether the dates, read month first, are weekdays that lie closer together than they do read day first.
bool suit_month_first(const Table& table, std::size_t column) {
  using std::chrono::sys_days;
  std::vector<sys_days> month_first;
  std::vector<sys_days> day_first;
  for (const Row& row : table.rows) {
    const DateReadings readings = read_date(row.cell(column));
    if (!readings.month_first || !readings.day_first) continue;
    month_first.emplace_back(*readings.month_first);
    day_first.emplace_back(*readings.day_first);
    if (std::chrono::weekday(month_first.back()).iso_encoding() > 5) return false;
  }
  const auto span = [](const std::vector<sys_days>& days) {
    return std::ranges::max(days) - std::ranges::min(days);
  };
  return month_first.empty() || span(day_first).count() == 0 || span(month_first) < span(day_first);
}

}  // namespace

std::string title_word(const Table& table, Names words) {
  for (const Row& title : table.titles) {
    std::string before;
    for (const std::string& word : words_of(title.text())) {
      if (is_one_of(word, words)) return word;
      if (is_one_of(before + word, words)) return fmt::format("{} {}", before, word);
      before = word;
    }
  }
  return {};
}

std::vector<std::string_view> with_quote_companions(std::vector<std::string_view> names) {
  names.insert(
      names.end(),
      {"bid",           "ask",       "offer",  "bidrate",      "askrate",      "offerrate", "bidvol",
       "askvol",        "pxbid",     "pxask",  "bidask",       "bidaskspread", "open",      "high",
       "low",           "previous",  "prev",   "previousrate", "prevrate",     "priorrate", "previousvol",
       "previousclose", "prevclose", "change", "chg",          "netchange",    "netchg",    "dailychange",
       "ratechange",    "1dchange",  "volume", "time",         "ticker",       "ric",       "contributor"});
  return names;
}

std::vector<Date> read_dates(const Table& table, std::size_t column, std::optional<DateOrder> usual) {
  DateReader reader = located(table.file, [&] { return DateReader(table.layout); });
  // Long files have runs of one date.
  const auto repeats = [&](std::size_t k) {
    return k > 0 && table.rows[k].cell(column) == table.rows[k - 1].cell(column);
  };
  for (std::size_t k = 0; k < table.rows.size(); ++k) {
    if (!repeats(k)) reader.learn(table.rows[k].cell(column));
  }
  if (usual) reader.presume(*usual);
  std::vector<Date> dates(table.rows.size());
  for (std::size_t k = 0; k < dates.size(); ++k) {
    const Row& row = table.rows[k];
    dates[k] = repeats(k)
                   ? dates[k - 1]
                   : located(table.place(row), [&] { return reader.parse("the date", row.cell(column)); });
  }
  return dates;
}

std::vector<Date> read_us_dates(const Table& table, std::size_t column) {
  return read_dates(table, column,
                    suit_month_first(table, column) ? std::optional(DateOrder::month_first) : std::nullopt);
}

finance::Tenor read_tenor(std::string_view cell) {
  if (const auto tenor = parse_tenor(cell)) return *tenor;
  if (const auto years = parse_decimal(cell)) return {*years};
  refuse("'{}' is not a tenor, such as 2W, 18M or 5Y", excerpt(cell));
}

bool is_of_index(const Table& table, const Columns& columns, const Row& row, Index index) {
  const auto cell = [&](std::string_view key) {
    const std::string_view text = columns.cell(row, key);
    require(!is_blank(text) && !is_error_value(text), "{}: the {} is missing", table.place(row), key);
    return text;
  };
  return (!columns.find("index") || index_named(cell("index")) == index) &&
         (!columns.find("currency") ||
          normalized(cell("currency")) == normalized(finance::conventions_of(index).currency));
}

void refuse_titles(const Table& table, std::string_view wrong, std::string_view right,
                   std::string_view wanted) {
  const std::string found = title_word(table, split(wrong));
  require(found.empty() || !title_word(table, split(right)).empty(),
          "{}: its title speaks of '{}', so it seems not to have {}; {}", table.file, found, wanted,
          title_advice);
}

std::vector<Index> indices_in_titles(const Table& table) {
  std::vector<Index> named;
  for (const finance::IndexConventions& each : finance::all_indices) {
    if (!title_word(table, names_of_index(each.index)).empty()) named.push_back(each.index);
  }
  return named;
}

void check_titles(const Table& table, Index index) {
  const std::string wanted = fmt::format("{} quotes", index_name(index));
  refuse_titles(table, "termsofr averagesofr sofraverage sofraverages", "longterm shortterm", wanted);
  const std::vector<Index> named = indices_in_titles(table);
  if (std::ranges::count(named, index) > 0) return;
  if (!named.empty()) {
    refuse("{}: its title speaks of '{}', so it seems not to have {}; {}", table.file,
           title_word(table, names_of_index(named[0])), wanted, title_advice);
  }
  const finance::IndexConventions& conventions = finance::conventions_of(index);
  refuse_titles(table, "libor euribor eonia corra bsby treasury", conventions.is_overnight() ? "" : "euribor",
                wanted);
  refuse_titles(table, "usd eur gbp jpy chf cad aud", normalized(conventions.currency), wanted);
}

void warn_of_title_date(const Table& table, Date today, std::vector<std::string>& warnings) {
  std::string stated;
  for (const Row& title : table.titles) {
    const std::string text = title.text();
    for (const std::string_view word : split(text)) {
      const auto [month_first, day_first] = word.size() < 8 ? DateReadings{} : read_date(word);
      if (month_first == today || day_first == today) return;
      if (month_first || day_first) stated = word;
    }
  }
  if (!stated.empty()) {
    warnings.push_back(fmt::format("{}: its title has the date {}, but its quotes are used for {}",
                                   table.file, stated, iso(today)));
  }
}

}  // namespace gridstride::io
