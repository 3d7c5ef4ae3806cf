#include "io/turbulence/flow_series.hpp"

#include <fmt/format.h>

#include "io/turbulence/flow_names.hpp"

namespace gridstride::io {

std::vector<FlowSeries> series_of(const FlowProblem& problem) {
  using Values = std::vector<double>;
  using Member = const FlowDiagnostics&;
  std::vector<FlowSeries> all{
      {"steps", "time steps taken", false, [](Member own) { return Values{static_cast<double>(own.steps)}; }},
      {"step", "length of the last step", false, [](Member own) { return Values{own.step}; }},
      {"courant", "Courant number of the last step", false, [](Member own) { return Values{own.courant}; }},
      {"edge_share", "largest share so far of enstrophy or variance in the outer tenth of the modes", false,
       [](Member own) { return Values{own.edge_share}; }}};
  for (const QuantityName& quantity : quantities_of(problem)) {
    const std::string name = quantity.name;
    const auto member = quantity.member;
    all.push_back({name, quantity.meaning, false, [=](Member own) { return Values{(own.*member).value}; }});
    for (const auto& term : budget_terms)
      all.push_back({fmt::format("{}_{}", name, term.first),
                     fmt::format("change of {} since time 0: {}", name, term.first), false,
                     [=](Member own) { return Values{(own.*member).budget.*term.second}; }});
    all.push_back({name + "_spectrum", name + " in each shell", true,
                   [=](Member own) { return (own.*member).spectrum; }});
    all.push_back({name + "_flux", "flux of " + name + " past each shell, to smaller scales", true,
                   [=](Member own) { return (own.*member).flux; }});
  }
  return all;
}

}  // namespace gridstride::io
