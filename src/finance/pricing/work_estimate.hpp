/// Estimates from a job's terms how long one CPU core would take to simulate it, to within a factor of about
/// three. Work that stays on the host whatever the device, such as closed forms, is left out.
///
/// The estimates assume that all Greeks are wanted. So a device that is chosen by them, and with it the bits
/// of a price, do not depend on the Greeks.
#pragma once

#include <span>

#include "gridstride/equity.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::finance {

/// Both times are in seconds.
struct WorkEstimate {
  double fixed = 0;
  double per_path = 0;

  [[nodiscard]] double seconds(double paths) const { return fixed + (per_path * paths); }
};

/// These return whether a trade is likely to be simulated.
bool takes_paths(const LiborMarketModel& model, const Trade& trade);
bool takes_paths(const EquityModel& model, const Option& option);

/// Every trade counts as simulated. The arguments need not have been checked.
WorkEstimate estimate_work(const LiborMarketModel& model, std::span<const Trade> book,
                           const Simulation& simulation);
WorkEstimate estimate_work(const EquityModel& model, std::span<const Option> book,
                           const Simulation& simulation);

}  // namespace gridstride::finance
