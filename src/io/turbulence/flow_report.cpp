#include "io/turbulence/flow_report.hpp"

#include <fmt/format.h>

#include "flow/stability.hpp"
#include "io/reports/run_json.hpp"
#include "io/text/text_table.hpp"
#include "io/turbulence/flow_names.hpp"

namespace gridstride::io {
namespace {

Json member_json(const FlowProblem& problem, const FlowDiagnostics& member) {
  Json json{{"time", member.time}, {"steps", member.steps}};
  for (const QuantityName& quantity : quantities_of(problem))
    json[quantity.name] = (member.*quantity.member).value;
  json.update({{"step", member.step},
               {"courant", member.courant},
               {"edge_share", member.edge_share},
               {"under_resolved", member.under_resolved()}});
  for (const QuantityName& quantity : quantities_of(problem)) {
    for (const auto& [name, term] : budget_terms)
      json["budgets"][quantity.name][name] = (member.*quantity.member).budget.*term;
  }
  return json;
}

std::string flow_table(const FlowProblem& problem, const FlowDiagnostics& mean) {
  Rows rows{{"", "now"}};
  for (const auto& [name, term] : budget_terms) rows[0].emplace_back(name);
  for (const QuantityName& quantity : quantities_of(problem)) {
    const FlowQuantity& own = mean.*quantity.member;
    rows.push_back({quantity.name, fmt::format("{:.8g}", own.value)});
    for (const auto& [name, term] : budget_terms)
      rows.back().push_back(fmt::format("{:.4g}", (own.budget.*term) + 0.0));
  }
  return fmt::format(
      "Time {:g} after {} steps on {} by {} points{}, with what each term has added since time 0\n\n{}\n",
      mean.time, mean.steps, problem.points[0], problem.points[1],
      problem.members > 1 ? fmt::format(": the mean of {} members", problem.members) : "", aligned(rows));
}

}  // namespace

std::vector<std::string> flow_warnings(const FlowProblem& problem, const FlowDiagnostics& flow) {
  std::vector<std::string> warnings;
  if (flow.may_be_unstable())
    warnings.push_back(fmt::format(
        "the Courant number is {:.3g}, and above {} a run may be unstable; shorten the step, or set cfl",
        flow.courant, stable_courant));
  if (flow.under_resolved())
    warnings.push_back(fmt::format(
        "the run is under-resolved: at time {:g}, {:.3g}% of the enstrophy{} lay in the outer tenth "
        "of the modes; add points or dissipation",
        flow.edge_time, 100 * flow.edge_share, problem.scalar ? " or the scalar's variance" : ""));
  for (const QuantityName& quantity : quantities_of(problem)) {
    if (!(flow.*quantity.member).budget_closes())
      warnings.push_back(fmt::format("the budget of {} misses by more than 1%; a shorter step would close it",
                                     quantity.name));
  }
  return warnings;
}

std::vector<std::string> laminar_warnings(const FlowProblem& problem, const FlowDiagnostics& first_member,
                                          const std::function<HostArray()>& vorticity) {
  if (!flow::is_laminar(problem, first_member)) return {};
  const HostArray field = vorticity();
  if (field.data == nullptr || !flow::is_unstable(problem, first_member, field)) return {};
  return {
      "the flow is laminar only because nothing has perturbed it, and this state is unstable; to see it "
      "break "
      "up, add a small random start under [initial], such as random = { peak = 2, energy = 1e-6 }"};
}

std::string flow_report(Format format, const FlowProblem& problem,
                        const std::vector<FlowDiagnostics>& members, const std::vector<double>& wavenumbers,
                        const ArrayRun& run, bool partial) {
  const FlowDiagnostics mean = ensemble_mean(members);
  if (format != Format::json)
    return flow_table(problem, mean) + (partial ? "PARTIAL: the run was stopped. " : "") + run_line(run);
  Json json = member_json(problem, mean);
  json["spectra"]["wavenumber"] = wavenumbers;
  for (const QuantityName& quantity : quantities_of(problem)) {
    json["spectra"][quantity.name] = (mean.*quantity.member).spectrum;
    json["fluxes"][quantity.name] = (mean.*quantity.member).flux;
  }
  for (std::size_t k = 0; members.size() > 1 && k < members.size(); ++k)
    json["members"].push_back(member_json(problem, members[k]));
  json["run"] = run_json(run);
  json["run"].update({{"seed", problem.seed},
                      {"points", problem.points},
                      {"members", problem.members},
                      {"partial", partial}});
  return result_json(json, run.warnings);
}

}  // namespace gridstride::io
