/// The building blocks beside CUB, a copy, and the card's random accesses.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "gridstride/gridstride.hpp"
#include "noise.hpp"
#include "race.hpp"
#include "runtime/gpu.hpp"
#include "runtime/resources.hpp"

namespace gridstride::benchmarks {
namespace {

constexpr int count = 1 << 28;
using Word = std::uint32_t;

/// With its storage allocated beforehand.
template <class Call>
void time_cub(Race& race, const Call& call, const Race::Call& prepare = {}) {
  cudaStream_t stream = race.context.resources().gpu->stream();
  std::size_t bytes = 0;
  runtime::check(call(nullptr, bytes, stream), "sizing CUB's storage");
  const runtime::Buffer storage(bytes);
  race.time("CUB", [&] { runtime::check(call(storage.data(), bytes, stream), "calling CUB"); }, prepare);
}

template <class T>
double element(Race& race, const Array<T>& array, std::int64_t index) {
  return race.context.resources().gpu->download(array.data() + index);
}

/// Of as many bytes as the work reads and writes.
void time_copy(Race& race, std::int64_t bytes) {
  const auto from = noise<Word>(race.context, {bytes / 8});
  Array<Word> to(race.context, from.shape());
  race.time("Copy", [&] { copy(race.context, from, to); });
}

template <class Real>
void add_sum(const std::string& range, int reach) {
  add_race("gpu", "Exact sum, 2^28 " + type_name<Real>() + ", " + range + " range", [=](Race& race) {
    const auto x = noise<Real>(race.context, {count}, reach);
    Array<Real> total(race.context, {1});
    double exact = 0;
    race.time("gridstride", [&] { exact = sum(race.context, x); });
    time_cub(race, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceReduce::Sum(storage, bytes, x.data(), total.data(), count, stream);
    });
    Race::agree(exact, element(race, total, 0), 1e-3);
  });
}

void race_segments(Race& race, int length) {
  const auto x = noise<double>(race.context, {count}, 10);
  Array<double> sums(race.context, {count / length});
  race.time("gridstride", [&] { segmented_sum(race.context, x, sums); });
  time_copy(race, 8 * (x.size() + sums.size()));
}

void race_axpy(Race& race) {
  const auto x = noise<float>(race.context, {count});
  auto y = noise<float>(race.context, {count});
  race.time("gridstride", [&] { axpy(race.context, 0.5, x, y); });
  time_copy(race, 12 * x.size());
}

void race_for_each(Race& race) {
  const auto x = noise<float>(race.context, {count});
  auto y = noise<float>(race.context, {count});
  const float* from = x.data();
  float* to = y.data();
  const auto body = [=] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { to[k] += 0.5F * from[k]; };
  race.time("gridstride", [&] { for_each(race.context, count, body); });
  time_copy(race, 12 * x.size());
}

template <class Real>
void add_transpose(std::int64_t rows, std::int64_t columns) {
  add_race("gpu",
           "Transpose, " + std::to_string(rows) + " x " + std::to_string(columns) + " " + type_name<Real>(),
           [=](Race& race) {
             const auto from = noise<Real>(race.context, {rows, columns});
             Array<Real> to(race.context, {columns, rows});
             race.time("gridstride", [&] { transpose(race.context, from, to); });
             time_copy(race, 2 * sizeof(Real) * from.size());
           });
}

void race_sort(Race& race) {
  const auto given = noise<float>(race.context, {count});
  Array<float> keys(race.context, {count});
  Array<float> spare(race.context, {count});
  const auto restore = [&] { copy(race.context, given, keys); };
  race.time("gridstride", [&] { sort(race.context, keys); }, restore);
  const double own = element(race, keys, count / 3);
  time_cub(
      race,
      [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
        cub::DoubleBuffer<float> halves(keys.data(), spare.data());
        return cub::DeviceRadixSort::SortKeys(storage, bytes, halves, count, 0, 32, stream);
      },
      restore);
  Race::agree(own, element(race, keys, count / 3));
}

template <class T>
void race_scan(Race& race) {
  const auto x = noise<T>(race.context, {count});
  Array<T> sums(race.context, {count});
  race.time("gridstride", [&] { inclusive_scan(race.context, x, sums); });
  const double own = element(race, sums, count - 1);
  time_cub(race, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, x.data(), sums.data(), count, stream);
  });
  Race::agree(own, element(race, sums, count - 1), 1e-3);
}

void race_compaction(Race& race) {
  const auto x = noise<Word>(race.context, {count});
  auto keep = noise<std::uint8_t>(race.context, {count});
  std::uint8_t* flags = keep.data();
  for_each(race.context, count, [=] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { flags[k] %= 2; });
  Array<Word> kept(race.context, {count});
  Array<int> total(race.context, {1});
  std::int64_t own = 0;
  race.time("gridstride", [&] { own = compact(race.context, x, keep, kept); });
  time_cub(race, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::Flagged(storage, bytes, x.data(), flags, kept.data(), total.data(), count,
                                      stream);
  });
  Race::agree(static_cast<double>(own), element(race, total, 0));
}

void race_histogram(Race& race) {
  const auto x = noise<float>(race.context, {count});
  Array<std::int64_t> counts(race.context, {256});
  race.time("gridstride", [&] { histogram(race.context, x, -0.25, 0.75, counts); });
  time_copy(race, 4 * x.size());
}

/// Each thread makes `ways` independent accesses to a table of `count` slots, and touches no other memory.
template <bool swaps, unsigned ways>
__global__ void random_kernel(unsigned long long* slots) {
  const unsigned first = ((blockIdx.x * blockDim.x) + threadIdx.x) * ways;
  unsigned long long seen = 0;
  for (unsigned way = 0; way < ways; ++way) {
    unsigned long long* slot = &slots[scrambled(first + way) % count];
    seen += swaps ? atomicCAS(slot, 0, 1) : *slot;
  }
  if (seen > ways) slots[0] = seen;
}

template <bool swaps>
void race_hashing(Race& race) {
  constexpr int pairs = count / 2;
  Context& context = race.context;
  const auto keys = noise<Word>(context, {pairs});
  auto values = noise<Word>(context, {pairs});
  HashTable table = HashTable::of<Word, Word>(context, pairs);
  std::int64_t counted = 0;
  const auto insert = [&] { counted = table.insert(context, keys, values); };
  if (swaps) {
    race.time("gridstride", insert, [&] { table.clear(context); });
  } else {
    insert();
    race.time("gridstride", [&] { counted = table.find(context, keys, values); });
  }
  Race::agree(static_cast<double>(counted), pairs);

  runtime::Gpu& gpu = *context.resources().gpu;
  Array<unsigned long long> slots(context, {count});
  for (const auto& [ways, kernel] : {std::pair{1, &random_kernel<swaps, 1>},
                                     {4, random_kernel<swaps, 4>},
                                     {16, random_kernel<swaps, 16>}}) {
    race.time(
        swaps ? "Random CAS" : "Random reads",
        [&] { gpu.launch("touching slots", kernel, {pairs / ways / 256, 256}, slots.data()); },
        [&] { gpu.zero(slots.data(), count); });
  }
}

const bool added = [] {
  add_sum<float>("ordinary", 10);
  add_sum<double>("ordinary", 10);
  add_sum<float>("widest", 90);
  add_sum<double>("widest", 980);
  for (const int length : {16, 1024, 1 << 20})
    add_race("gpu", "Exact sums of " + std::to_string(length) + ", 2^28 f64",
             [=](Race& race) { race_segments(race, length); });
  add_race("gpu", "axpy, 2^28 f32", race_axpy);
  add_race("gpu", "axpy by for_each, 2^28 f32", race_for_each);
  add_transpose<float>(16384, 16384);
  add_transpose<double>(16384, 16384);
  add_transpose<float>(16381, 16387);
  add_transpose<float>(1 << 26, 3);
  add_race("gpu", "Hash find, 2^27 pairs", race_hashing<false>);
  add_race("gpu", "Hash insert, 2^27 pairs", race_hashing<true>);
  add_race("gpu", "Sort, 2^28 f32", race_sort);
  add_race("gpu", "Scan, 2^28 u32", race_scan<Word>);
  add_race("gpu", "Scan, 2^28 f32", race_scan<float>);
  add_race("gpu", "Compaction, half of 2^28 u32", race_compaction);
  add_race("gpu", "Histogram, 2^28 f32 in 256 bins", race_histogram);
  return true;
}();

}  // namespace
}  // namespace gridstride::benchmarks
