/// A few columns of a matrix are many short runs of memory. A copy for each run pays a call's overhead every
/// time. A two-dimensional copy needs only one call, and so does packing the runs on the host first.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

constexpr std::int64_t row_words = 2048;
constexpr std::int64_t slice_words = 256;

}  // namespace

void slices(ExperimentContext& experiment) {
  runtime::Gpu& gpu = experiment.gpu();
  constexpr std::int64_t run_bytes = 4 * slice_words;
  const std::int64_t rows = experiment.room_for(1, 4 * mib) / run_bytes;
  const auto matrix = runtime::allocate_pinned<std::uint32_t>(rows * row_words);
  const auto packed = runtime::allocate_pinned<std::uint32_t>(rows * slice_words);
  Array<std::uint32_t> slice(experiment.context, {rows * slice_words});
  write_words(matrix.get(), rows * row_words);
  const auto run = [&](std::int64_t row) { return matrix.get() + (row * row_words); };
  const auto sliced = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return word_at((k / slice_words * row_words) + (k % slice_words));
  };
  const auto measure = [&](const char* label, const ExperimentContext::Work& work) {
    const Sample seconds = experiment.wall_time(work, [&] { poison(experiment, slice); });
    verify_each(experiment, label, slice.data(), slice.size(), sliced);
    return experiment.record(label, rows * run_bytes / seconds, gigabytes, link_rate(experiment));
  };
  const double each = measure("A copy for each row", [&] {
    for (std::int64_t row = 0; row < rows; ++row)
      gpu.copy(slice.data() + (row * slice_words), run(row), run_bytes);
  });
  const double whole = measure("One 2D copy", [&] {
    runtime::check(cudaMemcpy2DAsync(slice.data(), run_bytes, run(0), 4 * row_words, run_bytes, rows,
                                     cudaMemcpyDefault, gpu.stream()),
                   "copying a slice");
  });
  const double packing = measure("Packed on the host", [&] {
    for (std::int64_t row = 0; row < rows; ++row)
      std::copy_n(run(row), slice_words, packed.get() + (row * slice_words));
    gpu.copy(slice.data(), packed.get(), rows * run_bytes);
  });
  experiment.conclude(
      "For rows of 1 KiB, a 2D copy is {} times as fast as a copy for each, and packing them {} times.",
      {whole / each, packing / each});
}

}  // namespace gridstride::probing
