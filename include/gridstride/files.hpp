/// Readers for the files that docs/jobs.md describes. Each throws InputError naming the file and the cause.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/curve.hpp"
#include "gridstride/rates.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// The arguments of price(), as a job file gives them.
struct PriceJob {
  LiborMarketModel model;
  std::vector<Trade> book;
  Simulation simulation;
  /// The row of the curve file that was used, if there is one.
  std::optional<std::chrono::year_month_day> curve_date;
  /// Every file that was read, the job first.
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> warnings;
};

PriceJob read_price_job(const std::filesystem::path& file);

struct DatedCurve {
  std::chrono::year_month_day date;
  Curve curve;
};

/// Bootstraps one row of the US Treasury's daily par yields: that of `date`, or else the newest.
DatedCurve read_treasury_curve(const std::filesystem::path& file,
                               std::optional<std::chrono::year_month_day> date = {});

}  // namespace gridstride
