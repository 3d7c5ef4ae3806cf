/// Functions that format numbers for people to read.
#pragma once

#include <string>

namespace gridstride {

/// Formats three significant digits, or the whole integer part if longer: "0.0123", "7.60", "2,978".
std::string figure(double value);
/// Formats a size in bytes, such as "48 KiB" or "1.5 MiB".
std::string size_text(double bytes);

}  // namespace gridstride
