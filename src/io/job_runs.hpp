/// From a job to its reports, for every front end.
#pragma once

#include <functional>

#include "io/readers.hpp"
#include "io/reports.hpp"

namespace gridstride::io {

struct Reported {
  std::function<std::string(Format)> report;
  /// As in the JSON: those of reading the job, and then those of the run.
  std::vector<std::string> warnings{};
  bool partial = false;
  /// HTML, where there is a page.
  std::function<std::string()> page{};
};

/// `name` is the job's, for messages.
Reported run_price_job(Context& context, AnyJob job, const std::string& name,
                       const ProgressCallback& progress, const ProgressCallback& training_progress = {});

/// A curve from its file, with its report. `earlier` are warnings to go before its own.
std::pair<Reported, Curve> run_curve_file(const Source& file, const CurveRequest& request,
                                          std::vector<std::string> earlier = {});

/// Refuses a job that calibrates nothing, and gives it the settings for a check of its fit.
void prepare_calibration(PriceJob& job, const std::string& name);
/// With no paths, or if it is stopped, the fit is reported without the check.
Reported check_calibration(Context& context, PriceJob job, const std::string& name,
                           const ProgressCallback& progress);

}  // namespace gridstride::io
