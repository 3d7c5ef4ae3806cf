#pragma once

#include "gridstride/flow.hpp"
#include "io/reports.hpp"

namespace gridstride::io {

/// There is no CSV form. `partial` says that a signal stopped the run.
std::string flow_report(Format format, const FlowProblem& problem,
                        const std::vector<FlowDiagnostics>& members, const std::vector<double>& wavenumbers,
                        const ArrayRun& run, bool partial);

/// Of resolution, stability and budgets.
std::vector<std::string> flow_warnings(const FlowProblem& problem, const FlowDiagnostics& flow);

/// A PNG of E(k), the energy per unit wavenumber, beside the slopes of the two cascades.
std::string spectrum_plot(const FlowDiagnostics& flow, const std::vector<double>& wavenumbers);

}  // namespace gridstride::io
