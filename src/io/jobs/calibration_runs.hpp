/// Takes a fitted model to its check by simulation and its report, for every front end.
#pragma once

#include "io/jobs/job_runs.hpp"

namespace gridstride::io {

/// Reads a job without its trades, and gives it the settings for a check of its fit. It refuses a job that
/// calibrates nothing.
AnyJob calibration_job_from(const JobSource& source);

/// With no paths, or if it is stopped, the fit is reported without the check.
Reported check_calibration(Context& context, AnyJob job, const std::string& name,
                           const ProgressCallback& progress);

/// Returns the text that save_model() writes for the job's model.
std::string saved_model_text(const AnyJob& job);

}  // namespace gridstride::io
