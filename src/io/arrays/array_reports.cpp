#include <fmt/format.h>

#include <cmath>

#include "core/views.hpp"
#include "io/arrays/grid_names.hpp"
#include "io/reports/reports.hpp"
#include "io/reports/run_json.hpp"
#include "io/text/text_table.hpp"

namespace gridstride::io {
namespace {

/// JSON has no NaN or infinity, so they become strings that Python's float() and JavaScript's Number() read.
Json number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
}

std::string report_on_array(Format format, const Shape& shape, const Facts& facts, const Json& more_json,
                            const std::string& more_text, const ArrayRun& run) {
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
  json.update(more_json);
  json["run"] = run_json(run);
  return format == Format::json ? result_json(json, run.warnings) : table + more_text + "\n" + run_line(run);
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
  return report_on_array(format, shape, facts, Json::object(), "", run);
}

std::string poisson_report(Format format, const Shape& shape, const PoissonResult& result,
                           const ArrayRun& run) {
  Json json = Json::object();
  Rows electrodes{{"electrode", "first node", "nodes", "potential", "charge"}};
  Rows matrix{{"capacitance"}};
  for (const auto& [number, first_node, nodes, potential, charge] : result.electrodes) {
    json["electrodes"].push_back({{"number", number},
                                  {"first_node", first_node},
                                  {"nodes", nodes},
                                  {"potential", potential},
                                  {"charge", charge}});
    electrodes.push_back({fmt::to_string(number), shape_text(first_node), fmt::to_string(nodes),
                          fmt::format("{:.6g}", potential), fmt::format("{:.6g}", charge)});
    matrix[0].push_back(fmt::to_string(number));
  }
  for (const std::vector<double>& row : result.capacitance) {
    json["capacitance"].push_back(row);
    matrix.push_back({matrix[0][matrix.size()]});
    for (const double entry : row) matrix.back().push_back(fmt::format("{:.6g}", entry));
  }
  const auto shown = [](const Rows& rows) {
    return rows.size() > 1 ? fmt::format("\n{}", aligned(rows)) : "";
  };
  return report_on_array(format, shape,
                         {{"method", name_of(result.method)},
                          {"iterations", result.iterations},
                          {"residual", result.residual},
                          {"singular", result.singular}},
                         json, shown(electrodes) + shown(matrix), run);
}

}  // namespace gridstride::io
