#pragma once

#include <functional>

#include "gridstride/flow.hpp"
#include "io/arrays/host_array.hpp"
#include "io/reports/reports.hpp"

namespace gridstride::io {

/// Formats the result as a table or JSON; there is no CSV form. `partial` says that a signal stopped the run.
std::string flow_report(Format format, const FlowProblem& problem,
                        const std::vector<FlowDiagnostics>& members, const std::vector<double>& wavenumbers,
                        const ArrayRun& run, bool partial);

/// Returns warnings about resolution, stability and budgets that do not close.
std::vector<std::string> flow_warnings(const FlowProblem& problem, const FlowDiagnostics& flow);

/// Returns a warning if the run is on a laminar state that is unstable, and otherwise none. `vorticity` reads
/// the field into host memory. It gives nothing on a rank that does not lead.
std::vector<std::string> laminar_warnings(const FlowProblem& problem, const FlowDiagnostics& first_member,
                                          const std::function<HostArray()>& vorticity);

/// Returns a PNG of E(k), the energy per unit wavenumber, beside the slopes of the two cascades.
std::string spectrum_plot(const FlowDiagnostics& flow, const std::vector<double>& wavenumbers);

}  // namespace gridstride::io
