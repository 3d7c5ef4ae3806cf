#include "io/run_report.hpp"

#include <fmt/format.h>

#include "io/charts.hpp"
#include "io/html.hpp"
#include "io/text/csv.hpp"
#include "io/text/words.hpp"

namespace gridstride::io {

std::string_view draws_name(const Simulation& simulation) {
  return simulation.normals ? "replay" : name_of(simulation.sampler);
}

std::string run_summary(const Simulation& simulation, const Run& run, std::string_view method,
                        const std::string& machine) {
  return fmt::format("{}{} paths, {}, {}{}{}, {}, on {} ({}) in {:.3g} s",
                     run.partial ? "PARTIAL: the run was interrupted. " : "", run.paths, method,
                     simulation.antithetic ? "antithetic " : "", draws_name(simulation),
                     simulation.normals ? "" : fmt::format(" seed {}", simulation.seed),
                     name_of(simulation.precision), run.device, machine, run.seconds);
}

std::string csv_start(const Run& run, const Estimate& price) {
  return "kind,label,value,error,trade\n" +
         (run.partial ? fmt::format("partial,paths,{},,\n", run.paths) : "") +
         csv_row("price", "book", price);
}

std::string csv_row(std::string_view kind, std::string_view label, const Estimate& estimate,
                    std::string_view trade) {
  return fmt::format("{},{},{},{},{}\n", kind, label, estimate.value,
                     estimate.error ? fmt::to_string(*estimate.error) : "", csv_text(trade));
}

std::string html_summary(const std::string& run_summary, const Run& run, const std::vector<Figure>& figures,
                         const std::vector<std::string>& warnings) {
  std::string text = html::paragraph(run_summary, run.partial ? "warning" : "") + R"(<div class="figures">)";
  for (const auto& [name, estimate] : figures) {
    const auto [value, error] = rounded(estimate);
    text += fmt::format("<div><small>{}</small><b>{}</b> ± {}</div>", name, value, error);
  }
  text += "</div>\n<p>Figures are given with one standard error. Error bars reach two each way.</p>\n";
  for (const std::string& warning : warnings) text += html::paragraph(printable(warning), "warning");
  return text;
}

std::string html_convergence(const std::vector<PartialPrice>& convergence) {
  html::Series prices;
  for (const auto& [paths, price] : convergence) prices.points.push_back({static_cast<double>(paths), price});
  return html::section("Convergence", "The book's price from a growing share of the paths.",
                       html::line_chart({"Paths", html::Scale::doublings}, {"Price"}, {prices}));
}

}  // namespace gridstride::io
