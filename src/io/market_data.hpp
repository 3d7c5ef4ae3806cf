/// What files of market quotes have in common: units, named columns, and ORE's `date,key,value` lines.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gridstride/curve.hpp"
#include "io/csv.hpp"

namespace gridstride::io {

/// Reads numbers whose unit is with them, or else in their heading, or else in the file's title. With none
/// they are decimals, and one of `most_decimal` or more is refused, as it could as well be in percent or
/// basis points.
class Unit {
 public:
  Unit(std::string_view heading, std::string_view title, double most_decimal);
  /// Notes a cell that may have a unit of its own. A bare number that fits those better in percent is then
  /// refused.
  void learn(std::string_view cell);
  [[nodiscard]] double read(std::string_view cell) const;

 private:
  std::string_view suffix_;
  double most_decimal_;
  std::optional<double> example_;
};

/// Rates above this many percent are not taken for decimals.
inline constexpr double most_decimal_rate = 0.2;

/// The first column whose name mentions one of `pieces` and none of `but_not`.
std::optional<std::size_t> find_column(const Row& header, std::initializer_list<std::string_view> pieces,
                                       std::initializer_list<std::string_view> but_not = {});

/// A tenor such as "5Y", or a number in the unit that `heading` names, by default years. Refuses anything
/// else.
double read_tenor(std::string_view cell, std::string_view heading = {});

/// The dates in a column, one for each row.
std::vector<Date> read_dates(const Table& table, std::size_t column);

struct OreLine {
  const Row* row;
  Date date;
  /// In lower case, split at its slashes.
  std::vector<std::string> key;
  std::string_view value;
};

bool is_ore_line(const Row& row);
/// Those whose key starts with `kind`. The table's header is the first line; this makes it a row.
std::vector<OreLine> ore_lines(Table& table, std::string_view kind);

}  // namespace gridstride::io
