/// The units that headings and titles state, and numbers read in them.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "io/text/csv.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

enum class Unit {
  none,
  decimal,
  percent,
  basis_points,
  basis_points_a_day,
  years,
  months,
  weeks,
  days,
  thousands,
  millions,
  billions
};

bool is_rate_unit(Unit unit);

struct Heading {
  /// The heading as squeezed() gives it, and without its unit: "midrate" for "Mid Rate (%)".
  std::string name;
  Unit unit = Unit::none;
};
Heading parse_heading(std::string_view text);

/// The unit that a text states for its rates, as "Normal vols in bp" and "Rates (%)" do. A sign that follows
/// a number, or is of a change or a spread, states none.
Unit stated_rate_unit(std::string_view text);
/// Returns the unit that a table's titles state. If they disagree, they state none.
Unit title_rate_unit(const Table& table);
/// The scale that a word such as "000s", "mm" or "billions" gives to amounts, if it gives one.
Unit magnitude_named(std::string_view word);

/// The cell with the unit after it, unless it is empty or has one of its own.
std::string with_unit(std::string_view cell, Unit unit);

/// Rates this large or larger are not taken for decimals.
inline constexpr double most_decimal_rate = 0.2;

/// Reads rates whose unit is written with them, or else is `unit`. With none they are decimals, and one of
/// `most_decimal` or more is refused, since it could as well be in percent or basis points.
class RateReader {
 public:
  explicit RateReader(Unit unit = Unit::none, double most_decimal = most_decimal_rate)
      : unit_(unit), most_decimal_(most_decimal) {}
  /// Notes a cell that may have a unit of its own. A bare number that fits those better in percent is then
  /// refused.
  void learn(std::string_view cell);
  [[nodiscard]] double read(std::string_view cell) const;

 private:
  [[nodiscard]] double distance_to_examples(double rate) const;

  Unit unit_;
  double most_decimal_;
  std::set<double> examples_;
};

/// The unit that the job states for a file's rates. It outranks all that the file's headings and titles say.
Unit layout_unit(const FileLayout& layout);
/// The first of these that is a unit.
Unit first_stated(std::initializer_list<Unit> units);

}  // namespace gridstride::io
