/// Numbers for people to read.
#pragma once

#include <string>

namespace gridstride {

/// Three significant digits, or all of the whole ones, such as "0.0123", "7.60" and "2,978".
std::string figure(double value);
/// Such as "48 KiB" or "1.5 MiB".
std::string size_text(double bytes);

}  // namespace gridstride
