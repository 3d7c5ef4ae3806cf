#pragma once

#include "io/jobs/job_runs.hpp"
#include "io/turbulence/flow_job.hpp"

namespace gridstride::io {

/// A job's flow, for a program that steps it. The context must outlive it.
class FlowRun {
 public:
  /// `name` identifies the job in messages. A checkpoint replaces the job's initial state. If `saves` is set,
  /// the checksums of the job's arrays are taken now, so that the arrays need not outlive this call.
  FlowRun(Context& context, FlowJob given, const std::string& name, bool saves = false,
          const std::optional<std::filesystem::path>& checkpoint = {});

  /// Advances to `time` or by `steps`, whichever comes first, while `go_on` allows. One of them is required.
  void advance(std::optional<double> time, std::optional<std::int64_t> steps,
               const std::function<bool()>& go_on);
  Reported reported();
  void save(const std::filesystem::path& checkpoint);

  const FlowJob job;
  const std::string identity;
  Flow flow;

 private:
  Context& context_;
  double seconds_ = 0;
  /// A check of stability takes a run of its own, so it is made again only when the time has doubled.
  double stability_time_ = 0;
  std::vector<std::string> stability_warnings_;
};

}  // namespace gridstride::io
