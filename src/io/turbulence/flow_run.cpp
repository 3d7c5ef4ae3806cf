#include "io/turbulence/flow_run.hpp"

#include "core/require.hpp"
#include "flow/stability.hpp"
#include "io/files/file.hpp"
#include "io/turbulence/flow_checkpoint.hpp"
#include "io/turbulence/flow_report.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::io {
namespace {

/// Calls identity_of() after copying to the host any of the job's initial fields that are on a GPU.
std::string identity_on_host(Context& context, FlowJob job) {
  for (ConstView* field : {&job.start.vorticity, &job.start.scalar, &job.start.u, &job.start.v}) {
    if (!field->on_gpu) continue;
    copy(context, *field, job.arrays.emplace_back(field->element, field->shape));
    *field = job.arrays.back();
  }
  return identity_of(job);
}

/// Gives the job its own copies of the steady forcing and the topography, in host memory.
FlowJob owning_steady_fields(Context& context, FlowJob job) {
  for (ConstView* field : {&job.problem.forcing.field, &job.problem.topography}) {
    if (field->size() == 0) continue;
    copy(context, *field, job.arrays.emplace_back(field->element, field->shape));
    *field = job.arrays.back();
  }
  return job;
}

Flow started(Context& context, const FlowJob& job, const std::string& identity, const std::string& name,
             const std::optional<std::filesystem::path>& checkpoint) {
  if (!checkpoint) return located(name, [&] { return Flow(context, job.problem, job.start); });
  const Checkpoint saved = read_checkpoint(*checkpoint, identity);
  return located(name, [&] { return Flow::resume(context, job.problem, saved.state); });
}

}  // namespace

FlowRun::FlowRun(Context& context, FlowJob given, const std::string& name, bool saves,
                 const std::optional<std::filesystem::path>& checkpoint)
    : job(owning_steady_fields(context, std::move(given))),
      identity(saves || checkpoint ? identity_on_host(context, job) : ""),
      flow(started(context, job, identity, name, checkpoint)),
      context_(context) {}

void FlowRun::advance(std::optional<double> time, std::optional<std::int64_t> steps,
                      const std::function<bool()>& go_on) {
  require(time || steps, "give a time to advance to, a number of steps, or both");
  require(steps.value_or(0) >= 0, "steps must be zero or more, not {}", steps.value_or(0));
  require(time || job.problem.step, "steps alone need a [time] step, as the longest that one may be");
  // Without a time, the goal lies beyond what the steps can reach, so that none is cut short.
  const double goal = time.value_or(
      flow.time() + ((static_cast<double>(steps.value_or(0)) + 2) * job.problem.step.value_or(0)));
  const runtime::Stopwatch stopwatch;
  if (steps) {
    // A call limited by seconds does not report its steps, so batches of steps grow to a tenth of a second.
    for (std::int64_t left = *steps, batch = 1; left > 0 && go_on();) {
      const runtime::Stopwatch own;
      const std::int64_t count = std::min(batch, left);
      left = flow.advance(goal, {.steps = count}) ? 0 : left - count;
      if (own.seconds() < 0.05) batch = 2 * count;
    }
  } else {
    while (!flow.advance(goal, {.seconds = 0.1}) && go_on()) {
    }
  }
  seconds_ += stopwatch.seconds();
}

Reported FlowRun::reported() {
  const std::vector<FlowDiagnostics> members = flow.diagnostics();
  std::vector<std::string> warnings = flow.warnings();
  std::ranges::copy(flow_warnings(job.problem, ensemble_mean(members)), std::back_inserter(warnings));
  if (members[0].time > 2 * stability_time_) {
    stability_time_ = members[0].time;
    stability_warnings_ = laminar_warnings(job.problem, members[0], [&] {
      HostArray vorticity(job.element(), job.shape());
      flow.read(FlowField::vorticity, vorticity);
      return vorticity;
    });
  }
  if (gridstride::flow::is_laminar(job.problem, members[0]))
    std::ranges::copy(stability_warnings_, std::back_inserter(warnings));
  const auto run = ArrayRun::on(context_, job.problem.precision, seconds_, warnings);
  return {.report = [=, problem = job.problem, shells = flow.wavenumbers()](
                        Format format) { return flow_report(format, problem, members, shells, run, false); },
          .warnings = warnings};
}

void FlowRun::save(const std::filesystem::path& checkpoint) {
  check_writable(checkpoint);
  write_checkpoint(checkpoint, identity, {{}, flow.state()});
}

}  // namespace gridstride::io
