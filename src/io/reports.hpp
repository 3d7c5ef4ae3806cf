/// Results as text. docs/commands.md describes each form.
#pragma once

#include <string>

#include "gridstride/files.hpp"

namespace gridstride::io {

enum class Format { table, csv, json };

/// `machine` is Context::description().
std::string price_report(Format format, const PriceJob& job, const PriceResult& result,
                         const std::string& machine);

std::string curve_report(Format format, const DatedCurve& curve, double seconds);

}  // namespace gridstride::io
