#include <fmt/format.h>

#include <cmath>

#include "core/views.hpp"
#include "io/reports/reports.hpp"
#include "io/reports/run_json.hpp"

namespace gridstride::io {
namespace {

/// JSON has no NaN or infinity, so they become strings that Python's float() and JavaScript's Number() read.
Json number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
}

}  // namespace

std::string run_line(const ArrayRun& run) {
  return fmt::format("{}, on {} ({}) in {:.3g} s\n", name_of(run.precision), run.device, run.machine,
                     run.seconds);
}

std::string sum_report(Format format, double value, std::int64_t terms, const ArrayRun& run) {
  if (format == Format::json)
    return result_json({{"value", number(value)}, {"terms", terms}, {"run", run_json(run)}}, run.warnings);
  if (format == Format::csv) return fmt::format("value,terms\n{},{}\n", value, terms);
  return fmt::format("{}\n\nThe exact sum of {} terms, rounded once to {}", value, terms, run_line(run));
}

std::string array_report(Format format, const Shape& shape, const Facts& facts, const ArrayRun& run) {
  Json json{{"shape", shape}};
  std::string table = fmt::format("{:<12}{}\n", "shape", shape_text(shape));
  for (const auto& [key, fact] : facts) {
    std::visit(
        [&, name = std::string(key)](auto value) {
          json[name] = value;
          table += fmt::format(
              fmt::runtime(std::is_same_v<decltype(value), double> ? "{:<12}{:.3g}\n" : "{:<12}{}\n"), name,
              value);
        },
        fact);
  }
  json["run"] = run_json(run);
  return format == Format::json ? result_json(json, run.warnings) : table + "\n" + run_line(run);
}

}  // namespace gridstride::io
