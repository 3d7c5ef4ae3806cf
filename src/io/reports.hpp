/// Results as text. docs/commands.md describes each form.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "gridstride/array.hpp"
#include "gridstride/files.hpp"
#include "gridstride/render.hpp"

namespace gridstride::io {

enum class Format { table, csv, json };

/// `machine` is Context::description(). The reports show the result's warnings, and not the job's.
std::string price_report(Format format, const PriceJob& job, const PriceResult& result,
                         const std::string& machine);

/// One page that needs no other file, and runs no script.
std::string html_report(const PriceJob& job, const PriceResult& result, const std::string& machine);

/// The same two for an equity job, with the closed forms beside the estimates.
std::string price_report(Format format, const EquityJob& job, const EquityResult& result,
                         const ClosedForms& exact, const std::string& machine);
std::string html_report(const EquityJob& job, const EquityResult& result, const ClosedForms& exact,
                        const std::string& machine);

/// `simulated` has a volatility for each quote, or is empty. There is no CSV form.
std::string calibration_report(Format format, const PriceJob& job, const Calibration& fit,
                               const std::vector<Estimate>& simulated, const Run& run,
                               const std::string& machine);

/// Of any command but `price`.
struct ArrayRun {
  static ArrayRun on(const Context& context, Precision precision, double seconds,
                     std::vector<std::string> warnings = {}) {
    return {context.device(), context.description(), precision,
            seconds,          context.ranks(),       std::move(warnings)};
  }

  std::string device;
  std::string machine;
  Precision precision;
  double seconds;
  int ranks = 1;
  std::vector<std::string> warnings{};
};

std::string curve_report(Format format, const Curve& curve, const std::vector<MarketLines>& lines,
                         const ArrayRun& run);

/// The end of a table.
std::string run_line(const ArrayRun& run);

std::string sum_report(Format format, double value, std::int64_t terms, const ArrayRun& run);

/// There is no CSV form.
std::string render_report(Format format, const Scene& scene, const RenderOptions& options,
                          const RenderResult& result, const ArrayRun& run);

using Facts = std::vector<std::pair<std::string_view, std::variant<std::string_view, int, double, bool>>>;
/// Of a command that writes an array of this shape. There is no CSV form.
std::string array_report(Format format, const Shape& shape, const Facts& facts, const ArrayRun& run);

}  // namespace gridstride::io
