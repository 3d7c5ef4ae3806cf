#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

namespace gridstride::finance {

/// Warns if a decimal is so large that it was probably meant in percent.
inline void warn_if_percent(std::string_view what, double value, double usual_limit,
                            std::vector<std::string>& warnings) {
  if (std::abs(value) < usual_limit) return;
  warnings.push_back(fmt::format("{0} is {1:g}, which is read as {2:g}%; for {1:g}% write {3:g}", what, value,
                                 100 * value, value / 100));
}

}  // namespace gridstride::finance
