#include "io/markets/fixings_file.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "io/files/file.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// What the New York Fed's download has beside the rate, and the series that FRED offers beside it.
constexpr std::string_view fed_companions =
    "1stpercentile 25thpercentile 75thpercentile 99thpercentile volumebillions targetratefrom targetrateto "
    "intradaylow intradayhigh standarddeviation 30dayaveragesofr 90dayaveragesofr 180dayaveragesofr "
    "sofrindex revisionindicatoryn footnoteid sofr30dayavg sofr90dayavg sofr180dayavg sofrvol obfr "
    "tgcr bgcr iorb eonia euribor1m euribor12m";

/// The attributes in the ECB's SDMX download.
constexpr std::string_view ecb_companions =
    "freq benchmarkitem datatypeest obsstatus confstatus prebreakvalue commentobs calculstartdate "
    "calculenddate timeformat breaks commentts compilingorg coverage datacomp decimals dissorg publecb "
    "publmu publpublic timepercollect title titlecompl unitindexbase unitmeasure unitmult obscomment";

/// With no index `wanted`, the column of any holds the rate.
TableFormat fixings_format(std::optional<Index> wanted) {
  Meaning rate{
      "rate",
      {"rates", "fixing", "fixings", "fixingrate", "fixingvalue", "overnightrate", "value", "obsvalue"},
      {"last", "pxlast", "lastprice", "close"}};
  std::vector harmless = with_quote_companions({"publicationdate", "publishdate", "published", "releasedate",
                                                "realtimestart", "realtimeend", "weekday"});
  for (const std::string_view names : {fed_companions, ecb_companions})
    std::ranges::copy(split(names), std::back_inserter(harmless));
  for (const finance::IndexConventions& each : finance::all_indices) {
    std::ranges::copy(names_of_index(each.index),
                      std::back_inserter(wanted.value_or(each.index) == each.index ? rate.names : harmless));
  }
  Meaning name = index_meaning;
  name.names.insert(name.names.end(),
                    {"ratetype", "type", "name", "key", "id", "fixingid", "series", "seriesid", "serieskey"});
  name.fallbacks = {"ticker"};
  return {.meanings = {{"date",
                        {"dates", "fixingdate", "effectivedate", "observationdate", "referencedate",
                         "valuedate", "ratedate"},
                        {"timeperiod", "asofdate"}},
                       rate,
                       name,
                       currency_meaning()},
          .harmless = harmless,
          .value_key = "rate"};
}

Table read_fixings_table(const Source& source) {
  const TableFormat format = fixings_format({});
  const std::string text = read_text(source);
  const auto is_header = [&](const Row& row) {
    const std::vector keys = format.keys_in(row, source.layout);
    return is_one_of("date", keys) && keys.size() > 1;
  };
  const auto implied_header = [](const Row& row) -> std::vector<std::string> {
    const auto is_value = [](std::string_view cell) {
      return parse_rate(cell) || is_blank(cell) || is_error_value(cell);
    };
    if (row.cells.size() < 2 || !is_date(row.cell(0))) return {};
    if (is_value(row.cell(1))) return {"date", "rate"};
    return row.cells.size() > 2 ? std::vector<std::string>{"date", "index", "rate"}
                                : std::vector<std::string>();
  };
  if (std::optional<Table> table = ore_fixings_table(source, text)) return std::move(*table);
  return read_table(source, text, {"fixings as date,rate or as date,index,rate", is_header, implied_header});
}

/// The ECB's downloads are in percent, and so are FRED's, which have a date and then series by their names.
/// People head their own decimals "date,SOFR" too, so in small letters that is FRED's only if no decimal.
bool is_download_in_percent(const Table& table, const Columns& columns) {
  const std::string rate = squeezed(columns.need("rate").heading);
  const std::string_view date = columns.need("date").heading;
  if (rate == "obsvalue" || rate.ends_with("estbeu000a2x2a25wt") || rate == "ecbestrvolwgttrmdmnrt")
    return true;
  if (!is_one_of(rate, {"sofr", "effr", "dff", "iudsoia"})) return false;
  const auto is_no_decimal = [&](const Row& row) {
    return parse_decimal(columns.cell(row, "rate")).value_or(0) >= most_decimal_rate;
  };
  return date == "DATE" || squeezed(date) == "observationdate" ||
         (squeezed(date) == "date" && std::ranges::any_of(table.rows, is_no_decimal));
}

std::vector<Date> fixing_dates(const Table& table, const Columns& columns) {
  const Column date = columns.need("date");
  const auto index = columns.find("index");
  if (index && table.header.line == table.rows[0].line) return ore_dates(table, false);
  const bool of_new_york_fed =
      squeezed(date.heading) == "effectivedate" && index && squeezed(index->heading) == "ratetype";
  return of_new_york_fed ? read_us_dates(table, date.position) : read_dates(table, date.position);
}

}  // namespace

FixingsFile::FixingsFile(const Source& source) : table_(read_fixings_table(source)) {
  require(!table_.rows.empty(), "{}: it has a header but no fixings", table_.file);
}

std::map<Date, double> FixingsFile::of(Index index, bool default_index) const {
  const Table& table = table_;
  const Columns columns(table, fixings_format(index));
  if (!columns.find("rate")) return {};
  const Column rate = columns.need("rate");
  if (!columns.find("index") && !index_named(parse_heading(rate.heading).name)) {
    const std::vector<Index> named = indices_in_titles(table);
    if (named.empty() ? !default_index
                      : std::ranges::count(named, index) == 0 || (named.size() > 1 && !default_index))
      return {};
    check_titles(table, index);
  }
  const RateReader rates(first_stated({layout_unit(table.layout), rate.unit, title_rate_unit(table),
                                       is_download_in_percent(table, columns) ? Unit::percent : Unit::none}));
  const std::vector<Date> dates = fixing_dates(table, columns);
  std::map<Date, double> fixings;
  for (std::size_t k = 0; k < dates.size(); ++k) {
    const Row& row = table.rows[k];
    const std::string_view cell = row.cell(rate.position);
    // Downloads mark holidays so. If a trade needs such a day, it is refused for the want of that day.
    if (is_blank(cell) || is_error_value(cell) || !is_of_index(table, columns, row, index)) continue;
    located(table.place(row), [&] {
      const double value = rates.read(cell);
      require(std::abs(value) < 0.5, "{} is read as {:g}%, which is no fixing", cell, 100 * value);
      require(fixings.try_emplace(dates[k], value).first->second == value,
              "{} has another rate on an earlier line", iso(dates[k]));
    });
  }
  return fixings;
}

void FixingsFile::refuse_for_lack_of(Index index) const {
  const Columns columns(table_, fixings_format(index));
  static_cast<void>(columns.need("rate"));
  if (!columns.find("index")) check_titles(table_, index);
  std::set<std::string_view> others;
  for (const Row& row : table_.rows)
    others.insert(columns.cell(row, columns.find("index") ? "index" : "currency"));
  others.erase("");
  refuse("{}: it has no {} fixings{}", table_.file, index_name(index),
         others.empty() ? "" : ", only those of " + excerpt(fmt::to_string(fmt::join(others, ", "))));
}

void FixingsFile::check_that_they_suit(const Curve& curve) const {
  const std::map<Date, double>& fixings = curve.options().fixings;
  const Date today = curve.date().value_or(Date{});
  const auto after = fixings.lower_bound(today);
  if (after == fixings.begin() || !table_.layout.unit.empty()) return;
  const auto& [date, rate] = *std::prev(after);
  const double quote = curve.pillars().front().quote.rate;
  const double miss = std::abs(rate - quote);
  const bool recent = std::chrono::sys_days(today) - std::chrono::sys_days(date) < std::chrono::days(30);
  const double miss_in_other_unit = std::min(std::abs((100 * rate) - quote), std::abs((rate / 100) - quote));
  require(!recent || miss < 0.015 || miss_in_other_unit > miss / 2,
          "{}: the fixing of {} is read as {:g}%, but the curve starts at {:g}%; state the unit of each in "
          "its layout",
          table_.file, iso(date), 100 * rate, 100 * quote);
}

}  // namespace gridstride::io
