#pragma once

#include <ql/time/date.hpp>

#include "gridstride/curve.hpp"

namespace gridstride::testing {

inline QuantLib::Date converted(Date date) {
  using namespace std::chrono;
  return QuantLib::Date((sys_days(date) - sys_days(1899y / 12 / 30)).count());
}

}  // namespace gridstride::testing
