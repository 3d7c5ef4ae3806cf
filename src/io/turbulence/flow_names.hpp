/// The names that job files, JSON and NetCDF use for a flow's fields, quantities and budget terms.
#pragma once

#include "gridstride/flow.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

template <>
inline constexpr auto names_of<FlowField> = std::to_array<std::string_view>(
    {"vorticity", "u", "v", "scalar", "streamfunction", "potential_vorticity"});

struct QuantityName {
  const char* name;
  const char* meaning;
  FlowQuantity FlowDiagnostics::* member;
};

inline std::span<const QuantityName> quantities_of(const FlowProblem& problem) {
  static constexpr auto all = std::to_array<QuantityName>(
      {{"energy", "kinetic energy mean(u^2 + v^2) / 2, with any potential energy", &FlowDiagnostics::energy},
       {"enstrophy", "mean(potential_vorticity^2) / 2", &FlowDiagnostics::enstrophy},
       {"variance", "half the variance of the scalar", &FlowDiagnostics::variance}});
  return std::span(all).first(problem.scalar ? 3 : 2);
}

inline constexpr auto budget_terms = std::to_array<std::pair<const char*, double FlowBudget::*>>(
    {{"forcing", &FlowBudget::forcing},
     {"viscosity", &FlowBudget::viscosity},
     {"hyperviscosity", &FlowBudget::hyperviscosity},
     {"drag", &FlowBudget::drag},
     {"residual", &FlowBudget::residual}});

}  // namespace gridstride::io
