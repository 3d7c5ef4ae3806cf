/// Takes a job to its reports, for every front end.
#pragma once

#include <functional>

#include "io/jobs/readers.hpp"
#include "io/reports/reports.hpp"

namespace gridstride::io {

struct Reported {
  std::function<std::string(Format)> report;
  /// These are the JSON's: those of reading the job, and then those of the run.
  std::vector<std::string> warnings{};
  bool partial = false;
  /// It makes the HTML page, for a result that has one.
  std::function<std::string()> page{};
  /// It makes the CSV of a book's payments: those of its scripts, and any others that the job asked for.
  std::function<std::string()> cash_flows{};
};

struct PriceOptions {
  ProgressCallback progress{};
  ProgressCallback training_progress{};
  /// The table has every risk and trade, and not only the largest.
  bool full_table = false;
  /// Nothing is simulated, and a trade that has no closed form is refused.
  bool by_formulas = false;
};
/// Prices a job. `name` is the job's, for messages.
Reported run_price_job(Context& context, AnyJob job, const std::string& name, const PriceOptions& options);
/// Does the same for a job from exposure_job_from().
Reported run_exposure_job(Context& context, AnyJob job, const std::string& name, const PriceOptions& options);
/// Puts the warnings of reading a job before those of its run, and adds one if that was interrupted.
void add_job_warnings(std::vector<std::string>& warnings, const std::vector<std::string>& of_job,
                      const Run& run);

/// Bootstraps a curve from its file, with its report. `earlier` are warnings to go before its own.
std::pair<Reported, Curve> run_curve_file(const Source& file, const CurveRequest& request,
                                          std::vector<std::string> earlier = {});
/// Does the same for the [curve] of a job, which needs no other table.
std::pair<Reported, Curve> run_curve_job(const JobSource& source);

}  // namespace gridstride::io
