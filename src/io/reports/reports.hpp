/// Results as text. docs/reference/commands.md describes each form.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "gridstride/array.hpp"
#include "gridstride/files.hpp"
#include "gridstride/render.hpp"
#include "io/text/text_table.hpp"

namespace gridstride {
struct PoissonResult;
}

namespace gridstride::io {

enum class Format { table, csv, json };

/// Returns a name such as "SOFR swaps of 2025-02-10".
std::string curve_name(const Curve& curve);
std::string fit_summary(const Calibration& fit);
/// Returns the root-mean-square miss of the liquid quotes at every strike, if there is a smile.
std::optional<double> smile_miss(const Calibration& fit);
/// Returns a line for each file.
std::string market_lines_summary(const std::vector<MarketLines>& lines);
Rows market_line_rows(const std::vector<MarketLines>& lines);

/// `simulated` is empty, or has a volatility for each quote at the money and then for each liquid one away
/// from it. There is no CSV form.
std::string calibration_report(Format format, const PriceJob& job, const Calibration& fit,
                               const std::vector<Estimate>& simulated, const Run& run,
                               const std::string& machine);
std::string calibration_page(const Calibration& fit, const std::vector<std::string>& warnings);

/// Where and how a command other than `price` ran.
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

/// Returns the last line of a table.
std::string run_line(const ArrayRun& run);

std::string sum_report(Format format, double value, std::int64_t terms, const ArrayRun& run);

/// There is no CSV form.
std::string render_report(Format format, const Scene& scene, const RenderOptions& options,
                          const RenderResult& result, const ArrayRun& run);

using Facts = std::vector<std::pair<std::string_view, std::variant<std::string_view, int, double, bool>>>;
/// Reports on a command that writes an array of this shape. There is no CSV form.
std::string array_report(Format format, const Shape& shape, const Facts& facts, const ArrayRun& run);
/// It is an array's report, with any electrodes and their capacitances.
std::string poisson_report(Format format, const Shape& shape, const PoissonResult& result,
                           const ArrayRun& run);

}  // namespace gridstride::io
