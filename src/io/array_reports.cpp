#include <fmt/format.h>

#include <cmath>

#include "io/json.hpp"
#include "io/reports.hpp"

namespace gridstride::io {
namespace {

/// JSON has no such numbers, so they are the words that Python's float() and JavaScript's Number() read.
Json number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
}

Json run_json(const ArrayRun& run) {
  Json json = io::run_json(run.device, run.precision, run.seconds);
  json["machine"] = run.machine;
  return json;
}

std::string run_line(const ArrayRun& run) {
  return fmt::format("{}, on {} ({}) in {:.3g} s\n", name_of(run.precision), run.device, run.machine,
                     run.seconds);
}

}  // namespace

std::string sum_report(Format format, double value, std::int64_t terms, const ArrayRun& run) {
  if (format == Format::json)
    return Json{{"value", number(value)}, {"terms", terms}, {"run", run_json(run)}}.dump(2) + "\n";
  if (format == Format::csv) return fmt::format("value,terms\n{},{}\n", value, terms);
  return fmt::format("{}\n\nThe exact sum of {} terms, rounded once to {}", value, terms, run_line(run));
}

}  // namespace gridstride::io
