/// What the reports of a price say, whatever the model.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gridstride/simulation.hpp"

namespace gridstride::io {

/// "philox", "sobol" or "replay".
std::string_view draws_name(const Simulation& simulation);

/// One line. `method` names the scheme or the model, and `machine` is Context::description().
std::string run_summary(const Simulation& simulation, const Run& run, std::string_view method,
                        const std::string& machine);

/// The header, a row if the run is partial, and the book's price.
std::string csv_start(const Run& run, const Estimate& price);
/// `label` is ready for CSV, and `trade` is not.
std::string csv_row(std::string_view kind, std::string_view label, const Estimate& estimate,
                    std::string_view trade = {});

struct Figure {
  std::string_view name;
  Estimate estimate;
};
/// The top of an HTML report.
std::string html_summary(const std::string& run_summary, const Run& run, const std::vector<Figure>& figures,
                         const std::vector<std::string>& warnings);
std::string html_convergence(const std::vector<PartialPrice>& convergence);

}  // namespace gridstride::io
