#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "gridstride/flow.hpp"

namespace gridstride {
namespace {

void add_share(FlowQuantity& mean, const FlowQuantity& own, double share) {
  mean.value += share * own.value;
  for (const auto term : {&FlowBudget::forcing, &FlowBudget::viscosity, &FlowBudget::hyperviscosity,
                          &FlowBudget::drag, &FlowBudget::residual})
    mean.budget.*term += share * own.budget.*term;
  for (const auto list : {&FlowQuantity::spectrum, &FlowQuantity::flux}) {
    (mean.*list).resize((own.*list).size());
    for (std::size_t shell = 0; shell < (own.*list).size(); ++shell)
      (mean.*list)[shell] += share * (own.*list)[shell];
  }
}

}  // namespace

bool FlowQuantity::budget_closes() const {
  const double largest =
      std::max({value, std::abs(budget.forcing), -budget.viscosity, -budget.hyperviscosity, -budget.drag});
  return std::abs(budget.residual) <= 0.01 * largest;
}

FlowDiagnostics ensemble_mean(const std::vector<FlowDiagnostics>& members) {
  require(!members.empty(), "an ensemble needs a member");
  const double share = 1 / static_cast<double>(members.size());
  FlowDiagnostics mean;
  mean.time = members[0].time;
  for (const FlowDiagnostics& member : members) {
    mean.time = std::min(mean.time, member.time);
    mean.steps = std::max(mean.steps, member.steps);
    mean.step += share * member.step;
    mean.courant = std::max(mean.courant, member.courant);
    for (const auto quantity :
         {&FlowDiagnostics::energy, &FlowDiagnostics::enstrophy, &FlowDiagnostics::variance})
      add_share(mean.*quantity, member.*quantity, share);
    if (member.edge_share > mean.edge_share) {
      mean.edge_share = member.edge_share;
      mean.edge_time = member.edge_time;
    }
  }
  return mean;
}

}  // namespace gridstride
