/// From a job to its reports, for every front end.
#pragma once

#include <functional>

#include "io/readers.hpp"
#include "io/reports.hpp"

namespace gridstride::io {

struct Reported {
  std::function<std::string(Format)> report;
  /// The run's own, without those of reading its job.
  std::vector<std::string> warnings{};
  bool partial = false;
  /// HTML, where there is a page.
  std::function<std::string()> page{};
};

/// `name` is the job's, for messages.
Reported run_price_job(Context& context, AnyJob job, const std::string& name,
                       const ProgressCallback& progress);

/// Refuses a job that calibrates nothing, and gives it the settings for a check of its fit.
void prepare_calibration(PriceJob& job, const std::string& name);
/// With no paths, or if it is stopped, the fit is reported without the check.
Reported check_calibration(Context& context, const PriceJob& job, const std::string& name,
                           const ProgressCallback& progress);

}  // namespace gridstride::io
