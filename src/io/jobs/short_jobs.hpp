/// Tells the jobs that the CPU would end before a GPU had started. An automatic device gives them to the CPU.
///
/// The answers depend on the job and on the machine's number of cores, and never on a clock, on the threads
/// or ranks, or on earlier jobs. So a job that is run again takes the same device, and has the same bits.
#pragma once

#include "gridstride/context.hpp"
#include "io/jobs/readers.hpp"

namespace gridstride::io {

/// A job with a target error may run a small pilot on `cpu`, to forecast its paths.
bool is_short_price(Context& cpu, const AnyJob& job);
/// This is for the simulation that checks a fit, in a job from calibration_job_from().
bool is_short_check(const AnyJob& job);

}  // namespace gridstride::io
