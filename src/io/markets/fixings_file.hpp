/// Past rates: a table, ORE's lines, or a download from FRED, the New York Fed or the ECB.
#pragma once

#include <map>

#include "gridstride/curve.hpp"
#include "io/text/csv.hpp"

namespace gridstride::io {

class FixingsFile {
 public:
  explicit FixingsFile(const Source& source);

  /// Returns the index's rates, which may be none. A file that names no index is taken to be of this one only
  /// if it is the `default_index`.
  [[nodiscard]] std::map<Date, double> of(Index index, bool default_index) const;
  /// Refuses the file for having none of the index, and says what it has.
  [[noreturn]] void refuse_for_lack_of(Index index) const;
  /// Refuses a curve's fixings if the last would meet the curve in another unit.
  void check_that_they_suit(const Curve& curve) const;

 private:
  Table table_;
};

}  // namespace gridstride::io
