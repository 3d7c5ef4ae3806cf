/// The constant cache hands one word to a whole warp. Lanes that want different words are served one after
/// another, where the ordinary cache serves a line's worth at once.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

constexpr int table_words = 256;
__constant__ std::array<std::uint32_t, table_words + warp_size> constant_table;

/// A warp reads `addresses` different words at a time.
template <bool in_constant>
__global__ void add_table(const std::uint32_t* table, unsigned addresses, std::uint32_t* sums) {
  const unsigned first = threadIdx.x % addresses;
  std::uint32_t sum = 0;
#pragma unroll 32
  for (int k = 0; k < table_words; ++k) sum += in_constant ? constant_table[first + k] : table[first + k];
  sums[thread_index()] = sum;
}

}  // namespace

void constant_memory(ExperimentContext& experiment) {
  const auto table = patterned<std::uint32_t>(experiment, constant_table.size());
  runtime::check(cudaMemcpyToSymbolAsync(constant_table, table.data(), sizeof(constant_table), 0,
                                         cudaMemcpyDeviceToDevice, experiment.gpu().stream()),
                 "filling constant memory");
  Array<std::uint32_t> sums(experiment.context, {filling_threads(experiment)});
  experiment.axis("Addresses in a warp");
  std::vector<double> ratios;
  for (const int addresses : {1, 2, 4, 8, 16, 32}) {
    const auto expected = [addresses] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
      const std::int64_t first = k % addresses;
      return (table_words / 2) * (word_at(first) + word_at(first + table_words - 1));
    };
    const auto measure = [&](const char* series, auto* kernel) {
      const Sample seconds = checked_time(experiment, series, sums, expected, [&] {
        experiment.gpu().launch(series, kernel, threads_for(sums.size()), table.data(), addresses,
                                sums.data());
      });
      return experiment.plot(series, addresses, sums.size() * table_words / seconds, billions);
    };
    const double constant = measure("Constant", add_table<true>);
    ratios.push_back(constant / measure("Global", add_table<false>));
  }
  experiment.conclude(
      "Constant memory reads at {} times the rate of cached global memory when a warp shares one address, "
      "and at {} when each lane has its own.",
      {ratios.front(), ratios.back()});
}

}  // namespace gridstride::probing
