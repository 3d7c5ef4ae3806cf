#include "io/markets/volatility_quotes.hpp"

#include <algorithm>
#include <cmath>

#include "io/markets/market_table.hpp"

namespace gridstride::io {
namespace {

/// 500 bp. A lognormal volatility, or a normal one in percent, is above it.
constexpr double most_decimal_volatility = 0.05;
/// 15 bp. Volatilities for a day are all below it, and no market's for a year have all been.
constexpr double most_daily_volatility = 0.0015;
constexpr double trading_days_a_year = 252;

double years_in(std::string_view cell) {
  const finance::Tenor tenor = read_tenor(cell);
  require(!tenor.in_days || tenor.years != std::round(tenor.years),
          "'{}' is not always {:g}Y, and a swaption quote so long is in months or years", excerpt(cell),
          tenor.years);
  return tenor.years;
}

}  // namespace

QuoteCollector::QuoteCollector(const Table& table, Unit of_heading)
    : table_(table),
      unit_(first_stated({layout_unit(table.layout), of_heading, title_rate_unit(table)})),
      rates_(unit_ == Unit::basis_points_a_day ? Unit::basis_points : unit_, most_decimal_volatility) {
  require(unit_ != Unit::basis_points_a_day || !table.layout.unit.empty(),
          "{}: its volatilities are in bp/day, and desks count different numbers of days to a year; for {}, "
          "state the unit \"bp/day\" in the file's layout",
          table.file, trading_days_a_year);
}

template <class Key>
void QuoteCollector::add(std::map<Key, Cell>& cells, const std::function<Key()>& key, const std::string& name,
                         const Row& row, std::string_view cell) {
  if (is_blank(cell)) {
    blanks_.add(name, "left out, since the volatility is blank");
    return;
  }
  located(table_.place(row), [&] {
    const double value =
        rates_.read(cell) * (unit_ == Unit::basis_points_a_day ? std::sqrt(trading_days_a_year) : 1);
    require(cells.try_emplace(key(), Cell{value, &row, cell}).first->second.value == value,
            "{} has another volatility earlier in the file", name);
  });
}

void QuoteCollector::add_swaption(const Row& row, std::string_view expiry, std::string_view tenor,
                                  double offset, std::string_view cell) {
  add<std::tuple<double, double, double>>(
      swaptions_, [&] { return std::tuple(years_in(expiry), years_in(tenor), offset + 0.0); },
      fmt::format("{}x{}{}", expiry, tenor, offset == 0 ? "" : fmt::format(" {:+g}bp", 1e4 * offset)), row,
      cell);
}

void QuoteCollector::add_cap(const Row& row, Index index, std::string_view maturity,
                             std::optional<double> strike, std::string_view cell) {
  add<std::tuple<Index, double, std::optional<double>>>(
      caps_, [&] { return std::tuple(index, years_in(maturity), strike); },
      fmt::format("the {} cap at {}", maturity, strike ? fmt::format("{:g}%", 100 * *strike) : "the money"),
      row, cell);
}

void QuoteCollector::add_up_spreads() {
  std::vector<std::pair<Cell*, double>> smile;
  std::size_t small = 0;
  for (auto& [terms, cell] : swaptions_) {
    const auto& [expiry, tenor, offset] = terms;
    const auto at_the_money = swaptions_.find({expiry, tenor, 0});
    if (offset == 0 || at_the_money == swaptions_.end()) continue;
    smile.emplace_back(&cell, at_the_money->second.value);
    small += cell.value < 0.3 * at_the_money->second.value ? 1 : 0;
  }
  if (2 * small <= smile.size()) return;
  for (const auto& [cell, at_the_money] : smile) cell->value += at_the_money;
}

VolatilityQuotes QuoteCollector::quotes(std::vector<std::string>& warnings) const {
  double largest = 0;
  const auto checked = [&](const Cell& cell, bool at_the_money) {
    // The far wings of a short expiry can pass the limit, but no unit is told by them.
    require(cell.value > 0 && cell.value < (at_the_money ? 1 : 4) * most_decimal_volatility,
            "{}: {} is {:g} bp, which is no normal volatility; lognormal ones are not supported",
            table_.place(*cell.row), excerpt(cell.text), 1e4 * cell.value);
    if (at_the_money) largest = std::max(largest, cell.value);
    return cell.value;
  };
  VolatilityQuotes found;
  for (const auto& [terms, cell] : swaptions_) {
    const auto& [expiry, tenor, offset] = terms;
    found.swaptions.push_back({expiry, tenor, checked(cell, offset == 0), offset});
  }
  for (const auto& [terms, cell] : caps_) {
    const auto& [index, maturity, strike] = terms;
    found.caps.push_back({maturity, strike, checked(cell, true), index});
  }
  require(largest > 0, "{}: it has no at-the-money volatilities", table_.file);
  require(largest > most_daily_volatility || !table_.layout.unit.empty(),
          "{}: its largest volatility is read as {:g} bp, which looks like one for a day; state the unit "
          "in the file's layout, such as \"bp/day\" or \"bp\"",
          table_.file, 1e4 * largest);
  blanks_.append_to(warnings);
  return found;
}

Date day_to_use(const Table& table, const std::vector<Date>& dates, const VolatilityRequest& request) {
  const Date today = request.market.today();
  if (dates.empty() || std::ranges::count(dates, today) > 0) return today;
  const Date newest = std::ranges::max(dates);
  request.warnings.push_back(fmt::format("{}: the volatilities are of {}, but the curve is of {}", table.file,
                                         iso(newest), iso(today)));
  return newest;
}

}  // namespace gridstride::io
