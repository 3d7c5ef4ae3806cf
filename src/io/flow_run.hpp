#pragma once

#include "io/flow_job.hpp"
#include "io/job_runs.hpp"

namespace gridstride::io {

/// A job's flow, for a program that steps it. The context must outlive it.
class FlowRun {
 public:
  /// `name` is the job's, for messages. A checkpoint takes the place of its start.
  /// If it `saves`, it takes the checksums of the job's arrays now, so that they need not last.
  FlowRun(Context& context, FlowJob given, const std::string& name, bool saves = false,
          const std::optional<std::filesystem::path>& checkpoint = {});

  /// To `time`, or by `steps` if that comes first, or until `go_on` says not to. It needs one of the two.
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
};

}  // namespace gridstride::io
