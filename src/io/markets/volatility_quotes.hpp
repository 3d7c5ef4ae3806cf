/// Normal volatilities of swaptions and caps, from each kind of file that has them.
#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "core/grouped_warnings.hpp"
#include "finance/market/calendar.hpp"
#include "gridstride/files.hpp"
#include "io/text/units.hpp"

namespace gridstride::io {

/// What a file of volatilities is read for, and where its side results go.
struct VolatilityRequest {
  /// This is that of the discount curve.
  finance::Calendar market;
  /// Whether there is a curve for an index, or can be one.
  std::function<bool(Index)> has_curve;
  std::vector<std::string>& warnings;
  std::vector<MarketLines>& counts;
};

VolatilityQuotes volatilities_from(const Source& source, const VolatilityRequest& request);
VolatilityQuotes ore_volatilities(const Table& table, const VolatilityRequest& request);

/// Gathers the quotes of one file.
class QuoteCollector {
 public:
  /// `of_heading` is the unit that the table gives above its numbers.
  QuoteCollector(const Table& table, Unit of_heading);

  void add_swaption(const Row& row, std::string_view expiry, std::string_view tenor, double offset,
                    std::string_view cell);
  void add_cap(const Row& row, Index index, std::string_view maturity, std::optional<double> strike,
               std::string_view cell);
  /// Some tables give a smile as differences from the volatility at the money. This adds that to them, if
  /// they are far too small to be volatilities themselves.
  void add_up_spreads();
  [[nodiscard]] VolatilityQuotes quotes(std::vector<std::string>& warnings) const;

 private:
  struct Cell {
    double value;
    const Row* row;
    std::string_view text;
  };
  template <class Key>
  void add(std::map<Key, Cell>& cells, const std::function<Key()>& key, const std::string& name,
           const Row& row, std::string_view cell);

  const Table& table_;
  Unit unit_;
  RateReader rates_;
  /// These are by expiry, tenor and offset, and by index, maturity and strike.
  std::map<std::tuple<double, double, double>, Cell> swaptions_;
  std::map<std::tuple<Index, double, std::optional<double>>, Cell> caps_;
  GroupedWarnings blanks_{"quote"};
};

/// Returns the curve's day if the file has it, and otherwise its newest, with a warning.
Date day_to_use(const Table& table, const std::vector<Date>& dates, const VolatilityRequest& request);

}  // namespace gridstride::io
