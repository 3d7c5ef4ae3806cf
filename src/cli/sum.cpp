/// `sum` and `dot`.
#include "cli/arrays.hpp"
#include "cli/command_set.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/exact_sum.hpp"
#include "io/text/strings.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {
namespace {

constexpr double sum_seconds_a_gigabyte = 0.5;

struct SumFlags {
  std::string x;
  std::string y;
};

/// Arrays that add up to an input exactly.
std::vector<io::HostArray> parts_of(const ArrayJob& job, std::size_t input) {
  std::vector parts{job.as(input, job.widest)};
  if (const auto& remainders = job.files[input].remainders) parts.push_back(*remainders);
  return parts;
}

/// So that a row pairs with a column.
Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

ExitStatus report_sum(const CommonFlags& common, ArrayJob& job, const ExactSum& own,
                      const runtime::Stopwatch& stopwatch) {
  const std::int64_t terms = count_of(job.files[0].shape);
  common.ranks->require_same((2 * terms) + (job.precision == Element::f32 ? 1 : 0), "read different arrays");
  double value = merged(job.context, own).rounded(job.precision);
  const double seconds = stopwatch.seconds();
  auto single = static_cast<float>(value);
  const Report report = [&](io::Format format) {
    return io::sum_report(format, value, terms, job.run(seconds));
  };
  const bool as_array = io::normalized(common.output.value_or("")).ends_with(".npy");
  if (!as_array) doubt_ending(common, "-o", common.output, ".csv or .json");
  print(common, report, [&] {
    if (as_array) {
      io::write_npy(common.output.value_or(""),
                    job.precision == Element::f32 ? ConstView(&single, {}) : ConstView(&value, {}));
    } else {
      write_output(common, report);
    }
  });
  return done;
}

ExitStatus run_sum(const CommonFlags& common, const SumFlags& flags) {
  ArrayJob job(common, {flags.x}, sum_seconds_a_gigabyte);
  const auto parts = parts_of(job, 0);
  const runtime::Stopwatch stopwatch;
  ExactSum total;
  for (const io::HostArray& part : parts) total += exact_sum(job.context, part);
  return report_sum(common, job, total, stopwatch);
}

ExitStatus run_dot(const CommonFlags& common, const SumFlags& flags) {
  ArrayJob job(common, {flags.x, flags.y}, sum_seconds_a_gigabyte);
  job.require_same_coordinates();
  const auto xs = parts_of(job, 0);
  const auto ys = parts_of(job, 1);
  require(squeezed(job.files[0].shape) == squeezed(job.files[1].shape),
          "{} has the shape {} and {} has {}; they must be the same", flags.x, shape_text(job.files[0].shape),
          flags.y, shape_text(job.files[1].shape));
  const runtime::Stopwatch stopwatch;
  ExactSum total = exact_dot(job.context, xs[0], ys[0]);
  // A remainder of zero times an infinity would give NaN.
  for (std::size_t pair = 1; pair < xs.size() * ys.size() && total.is_finite(); ++pair)
    total += exact_dot(job.context, xs[pair % xs.size()], ys[pair / xs.size()]);
  return report_sum(common, job, total, stopwatch);
}

constexpr const char* sum_output_help = "Also write the result as CSV, or by FILE's ending as .json or .npy";

}  // namespace

void declare_sum(CommandSet& commands) {
  auto [command, flags] =
      commands.add<SumFlags>("sum", "Sum an array exactly, and round once", Spreads::yes, run_sum);
  add_argument(command, "x", "X.npy", flags.x, "Reals or integers, of any shape");
  command.footer(std::string(array_files_help) +
                 "\nExample:\n  gridstride sum examples/arrays/wave.npy --json");
  commands.add_common_flags(array_precision_help, sum_output_help);
}

void declare_dot(CommandSet& commands) {
  auto [command, flags] = commands.add<SumFlags>(
      "dot", "Sum the products of two arrays exactly, and round once", Spreads::yes, run_dot);
  add_argument(command, "x", "X.npy", flags.x, "Reals or integers");
  add_argument(command, "y", "Y.npy", flags.y, "An array of the same shape");
  command.footer(std::string(array_files_help) +
                 "\nExample:\n  gridstride dot examples/arrays/wave.npy examples/arrays/wave.npy");
  commands.add_common_flags(array_precision_help, sum_output_help);
}

}  // namespace gridstride::cli
