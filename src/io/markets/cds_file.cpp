#include "io/markets/cds_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/files/file.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

TableFormat cds_format() {
  std::vector<std::string_view> harmless = with_quote_companions({"rating", "sector", "region", "country"});
  std::erase(harmless, "ticker");
  return {.meanings = {{"tenor", {"term", "maturity"}},
                       {"spread",
                        {"cdsspread", "parspread", "creditspread", "midspread", "spreadmid"},
                        {"cds", "mid", "rate", "quote", "value", "last"}},
                       {"name",
                        {},
                        {"counterparty", "cpty", "referenceentity", "entity", "issuer", "ticker", "redcode"}},
                       {"seniority", {"tier"}},
                       currency_meaning(),
                       {"clause", {"docclause", "restructuring"}},
                       {"recovery", {"recoveryrate"}},
                       quote_date_meaning},
          .harmless = harmless,
          .value_key = "spread",
          .is_own_heading = [](std::string_view heading) { return parse_tenor(heading).has_value(); }};
}

Table read_cds_table(const Source& source, std::string_view text, const TableFormat& format) {
  const auto is_header = [&](const Row& row) {
    const std::vector keys = format.keys_in(row, source.layout);
    return is_one_of("tenor", keys)
               ? row.cells.size() > 1
               : !keys.empty() && std::ranges::count_if(row.cells, format.is_own_heading) > 1;
  };
  const auto implied_header = [](const Row& row) -> std::vector<std::string> {
    if (row.cells.size() == 2 && parse_tenor(row.cell(0)) && parse_rate(row.cell(1)))
      return {"tenor", "spread"};
    return {};
  };
  return read_table(
      source, text,
      {"CDS quotes as tenor,spread or name,tenor,spread, or a name and a column for each tenor, or "
       "ORE's market lines",
       is_header, implied_header});
}

/// In other files, the unit of a "spread" is not that of the quotes. Here it is.
Unit title_spread_unit(const Table& table) {
  Table reworded;
  for (const Row& title : table.titles)
    reworded.titles.push_back({title.line, {replaced(normalized(title.text()), {"spread"}, "rate")}});
  return title_rate_unit(reworded);
}

/// Names are compared in lower case, and with a no-break space as a plain one.
std::string party_key(std::string_view name) {
  return replaced(normalized(name), {"\u00A0"}, " ");
}

std::string curve_name_in(const Table& table, const Columns& columns, const Row& row) {
  require(!columns.find("name") || !columns.cell(row, "name").empty(), "{}: the name is missing",
          table.place(row));
  std::vector<std::string_view> parts;
  for (const std::string_view key : {"name", "seniority", "currency", "clause"}) {
    if (!columns.cell(row, key).empty()) parts.push_back(columns.cell(row, key));
  }
  return fmt::to_string(fmt::join(parts, "/"));
}

double file_recovery(std::string_view text) {
  const double recovery = parse_rate(text).value_or(-1);
  require(recovery >= 0 && recovery < 1,
          "the recovery is '{}'; it must be from 0 to below 1, such as 0.4 or 40%", excerpt(text));
  return recovery;
}

}  // namespace

void add_cds_quote(std::vector<CdsQuote>& quotes, std::string_view tenor, double spread) {
  const double years = read_tenor(tenor).years;
  require(years > 0 && years <= 100, "the tenor {} must be above 0, and at most 100 years", excerpt(tenor));
  require(spread >= 0, "the {} spread is negative", tenor);
  const auto same = std::ranges::find(quotes, years, &CdsQuote::tenor);
  require(same == quotes.end() || same->spread == spread, "{} has another spread already", tenor);
  require(quotes.size() < Curve::max_quotes, "a curve may have at most {} quotes", Curve::max_quotes);
  if (same == quotes.end()) quotes.push_back({years, spread});
}

CdsFile::CdsFile(const Source& source, std::optional<Date> today, std::vector<std::string>& warnings) {
  const std::string text = read_text(source);
  std::optional<Table> ores = ore_market_table(source, text);
  is_ores_ = ores.has_value();
  if (ores) {
    table_ = std::move(*ores);
    spreads_ = RateReader(first_stated({layout_unit(table_.layout), Unit::decimal}));
  }
  std::vector<Line> lines = is_ores_ ? market_lines(today.has_value()) : table_lines(source, text);
  for (const Line& line : lines) {
    if (line.kind == Line::Kind::spread) list_tenor(line.name, line.tenor);
  }
  if (!lines.empty()) keep_one_day(lines, today, warnings);
  sort_by_name(std::move(lines));
  require(!curves_.empty(), "{}: it has no CDS spreads{}", table_.file,
          is_ores_ ? "; they are lines such as CDS/CREDIT_SPREAD/NAME/SNRFOR/USD/5Y" : "");
}

std::vector<CdsFile::Line> CdsFile::table_lines(const Source& source, std::string_view text) {
  const TableFormat format = cds_format();
  table_ = read_cds_table(source, text, format);
  const Columns columns(table_, format);
  const bool is_wide = !columns.own().empty();
  require(!is_wide || (!columns.find("tenor") && !columns.find("spread")),
          "{}: it has columns headed by tenors, and also a column of tenors or of spreads",
          table_.place(table_.header));
  const Unit headed = is_wide ? Unit::none : columns.need("spread").unit;
  spreads_ = RateReader(first_stated({layout_unit(table_.layout), headed, title_spread_unit(table_)}));
  const auto date_column = columns.find("date");
  const std::vector dates = date_column ? read_dates(table_, date_column->position) : std::vector<Date>();

  std::vector<Line> lines;
  for (const Row& row : table_.rows) {
    const std::string name = curve_name_in(table_, columns, row);
    const auto add = [&](Line::Kind kind, std::string tenor, std::string_view value) {
      if (kind == Line::Kind::spread) spreads_.learn(value);
      lines.push_back({&row, dates.empty() ? std::nullopt : std::optional(dates[&row - table_.rows.data()]),
                       kind, name, std::move(tenor), std::string(value)});
    };
    if (!is_wide) add(Line::Kind::spread, columns.measure(row, "tenor"), columns.cell(row, "spread"));
    for (const std::size_t position : columns.own()) {
      list_tenor(name, table_.header.cells[position]);
      if (!is_blank(row.cell(position)))
        add(Line::Kind::spread, table_.header.cells[position], row.cell(position));
    }
    if (!is_blank(columns.cell(row, "recovery")))
      add(Line::Kind::recovery, {}, columns.measure(row, "recovery"));
  }
  return lines;
}

std::vector<CdsFile::Line> CdsFile::market_lines(bool has_date) const {
  std::vector<Line> lines;
  for (const OreLine& given :
       ore_lines(table_, {"cds/credit_spread", "hazard_rate/rate", "recovery_rate/rate"}, has_date)) {
    Line line{.row = given.row,
              .date = given.date,
              .kind = Line::Kind::recovery,
              .name = {},
              .tenor = {},
              .value = std::string(given.value())};
    // The key goes on with a name, a seniority, a currency, perhaps a clause, a tenor and perhaps a coupon.
    const std::vector key = split(given.row->cell(1), '/');
    auto end = key.end();
    if (given.key[0] != "recovery_rate") {
      line.kind = given.key[0] == "cds" ? Line::Kind::spread : Line::Kind::hazard_rate;
      end = std::find_if(key.begin() + std::min<std::ptrdiff_t>(5, std::ssize(key) - 1), key.end(),
                         [](std::string_view part) { return parse_tenor(part).has_value(); });
      // An index is quoted with no tenor, and is no party's curve.
      if (end == key.end() && key.size() == 3) continue;
      line.tenor = end == key.end() ? key.back() : *end;
      if (end == key.end()) --end;
    }
    if (end - key.begin() <= 2) continue;
    line.name = fmt::to_string(fmt::join(key.begin() + 2, end, "/"));
    lines.push_back(std::move(line));
  }
  return lines;
}

void CdsFile::keep_one_day(std::vector<Line>& lines, std::optional<Date> today,
                           std::vector<std::string>& warnings) const {
  const std::optional<Date> first = lines[0].date;
  if (today && !is_ores_) warn_of_title_date(table_, *today, warnings);
  if (std::ranges::count(lines, first, &Line::date) < std::ssize(lines)) {
    keep_one_date(table_.file, lines, today);
  } else if (first && today && first != today) {
    warnings.push_back(fmt::format("{}: its CDS quotes are of {}, but are used for {}", table_.file,
                                   iso(*first), iso(*today)));
  }
}

void CdsFile::list_tenor(std::string_view name, const std::string& tenor) {
  if (const auto parsed = parse_tenor(tenor))
    listed_tenors_[party_key(name)].try_emplace(parsed->years, tenor);
}

void CdsFile::warn_of_gaps(const NamedCurve& curve, const Credit& credit,
                           std::vector<std::string>& warnings) {
  std::vector<std::string> gaps;
  for (const auto& [years, tenor] : listed_tenors_[party_key(curve.name)]) {
    if (std::ranges::count(credit.cds, years, &CdsQuote::tenor) == 0) gaps.push_back(excerpt(tenor));
  }
  if (gaps.empty() || credit.cds.empty()) return;
  warnings.push_back(fmt::format(
      "{}: the spread{} at {} is blank or only of another day, and the curve goes without it", table_.file,
      curve.name.empty() ? "" : " of " + excerpt(curve.name), fmt::join(gaps, ", ")));
}

void CdsFile::sort_by_name(std::vector<Line> lines) {
  const auto recoveries = std::ranges::stable_partition(
      lines, [](const Line& line) { return line.kind != Line::Kind::recovery; });
  for (const Line& line : std::span(lines.begin(), recoveries.begin()))
    curves_.try_emplace(party_key(line.name), NamedCurve{line.name}).first->second.lines.push_back(line);
  // A recovery that names no clause is for the curves of every clause.
  for (const Line& line : recoveries) {
    for (const std::string& key : named(line.name)) curves_.at(key).lines.push_back(line);
  }
}

std::vector<std::string> CdsFile::named(std::string_view name) const {
  const std::string typed = party_key(name);
  if (curves_.contains(typed)) return {typed};
  const std::vector wanted = split(typed, '/');
  const std::string start = typed.empty() ? "" : std::string(wanted[0]) + '/';
  std::vector<std::string> keys;
  for (auto curve = curves_.lower_bound(start); curve != curves_.end() && curve->first.starts_with(start);
       ++curve) {
    const std::vector parts = split(curve->first, '/');
    if (typed.empty() ||
        std::ranges::all_of(wanted, [&](std::string_view part) { return is_one_of(part, parts); }))
      keys.push_back(curve->first);
  }
  return keys;
}

CdsFile::NamedCurve& CdsFile::only_curve(std::string_view name) {
  const std::vector<std::string> keys = named(name);
  if (keys.size() == 1) return curves_.at(keys[0]);
  require(has_names(), "{}: it has no column of names, in which to find '{}'", table_.file, excerpt(name));
  require(!keys.empty() || !listed_tenors_.contains(party_key(name)),
          "{}: the spreads of '{}' are all blank or of other days", table_.file, excerpt(name));
  constexpr std::size_t most = 20;
  std::vector<std::string> choices = keys;
  if (choices.empty()) choices = named(split(name, '/')[0]);
  if (choices.empty()) choices = named({});
  const std::size_t count = choices.size();
  choices.resize(std::min(count, most));
  for (std::string& choice : choices) choice = excerpt(curves_.at(choice).name);
  if (count > most) choices.push_back(fmt::format("and {} more", count - most));
  refuse("{}: it has {} for '{}'; set cds_name to one of: {}", table_.file,
         keys.empty() ? "no quotes" : "several curves", excerpt(name), fmt::join(choices, ", "));
}

Credit CdsFile::credit(std::string_view name, std::vector<std::string>& warnings) {
  NamedCurve& curve = only_curve(name);
  const bool is_first_use = !std::exchange(curve.used, true);
  const bool has_spreads = std::ranges::count(curve.lines, Line::Kind::spread, &Line::kind) > 0;
  Credit credit;
  std::set<double> hazard_rates;
  std::set<double> recoveries;
  const auto read = [&](const Line& line) {
    if (line.kind == Line::Kind::spread) {
      add_cds_quote(credit.cds, line.tenor, spreads_.read(line.value));
    } else if (line.kind == Line::Kind::recovery) {
      recoveries.insert(credit.recovery = file_recovery(line.value));
      require(recoveries.size() == 1, "an earlier line has another recovery for this name");
    } else {
      hazard_rates.insert(credit.hazard_rate = parse_number("the hazard rate", line.value));
      require(credit.hazard_rate >= 0, "the hazard rate is negative");
      require(hazard_rates.size() == 1,
              "the hazard rates of {} differ by tenor, which is not supported; give CDS spreads, or one "
              "hazard_rate",
              excerpt(curve.name));
    }
  };
  bool has_both = false;
  for (const Line& line : curve.lines) {
    if (has_spreads && line.kind == Line::Kind::hazard_rate) {
      has_both = true;
      continue;
    }
    located(table_.place(*line.row), [&] { read(line); });
    used_.push_back(line.row);
  }
  if (is_first_use) warn_of_gaps(curve, credit, warnings);
  if (has_both && is_first_use) {
    warnings.push_back(fmt::format("{}: {} has both CDS spreads and hazard rates, and the spreads are used",
                                   table_.file, excerpt(curve.name)));
  }
  return credit;
}

void CdsFile::count(std::vector<MarketLines>& counts) const {
  const std::set<const Row*> distinct(used_.begin(), used_.end());
  if (is_ores_) count_lines(table_, {distinct.begin(), distinct.end()}, counts);
}

}  // namespace gridstride::io
