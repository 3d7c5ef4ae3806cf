/// Every call to CUB is in this one file, because its headers take about 15 seconds to compile.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "core/views.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/gpu.hpp"
#include "runtime/trace.hpp"

namespace gridstride::parallel {
namespace {

/// Calls a CUB routine twice: first without storage, to learn how much it needs, and then to run it.
template <class Call>
void call_cub(runtime::Scratch& scratch, const char* name, const Call& call) {
  const runtime::TraceRange range(name);
  std::size_t bytes = 0;
  runtime::check(call(nullptr, bytes), name);
  runtime::check(call(scratch.take<std::byte>(bytes), bytes), name);
}

/// A double buffer for sorting. CUB may leave the result in either half, so bring_back() copies it if needed.
template <class T>
struct Halves : cub::DoubleBuffer<T> {
  Halves(runtime::Scratch& scratch, const View& view)
      : cub::DoubleBuffer<T>(view.as<T>(), scratch.take<T>(view.size())) {}

  void bring_back(runtime::Gpu& gpu, const View& view) {
    if (this->Current() != view.data) gpu.copy(view.data, this->Current(), view.bytes());
  }
};

template <class Key>
void sort_by(runtime::Gpu& gpu, const View& keys, const View* values) {
  runtime::Scratch scratch(gpu);
  Halves<Key> key_halves(scratch, keys);
  constexpr int bits = 8 * sizeof(Key);
  if (values == nullptr) {
    call_cub(scratch, "sorting", [&](void* storage, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortKeys(storage, bytes, key_halves, keys.size(), 0, bits, gpu.stream());
    });
  } else {
    with_bits(values->element, [&]<class Value>() {
      Halves<Value> value_halves(scratch, *values);
      call_cub(scratch, "sorting", [&](void* storage, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortPairs(storage, bytes, key_halves, value_halves, keys.size(), 0, bits,
                                               gpu.stream());
      });
      value_halves.bring_back(gpu, *values);
    });
  }
  key_halves.bring_back(gpu, keys);
}

}  // namespace

void sort_on_gpu(runtime::Gpu& gpu, const View& keys, const View* values) {
  with_number(keys.element, [&]<class Key>() { sort_by<Key>(gpu, keys, values); });
}

void scan_integers_on_gpu(runtime::Gpu& gpu, const ConstView& values, const View& sums, bool inclusive) {
  runtime::Scratch scratch(gpu);
  with_bits(values.element, [&]<class Bits>() {
    call_cub(scratch, "scanning", [&](void* storage, std::size_t& bytes) {
      const Bits* in = values.as<Bits>();
      return inclusive ? cub::DeviceScan::InclusiveSum(storage, bytes, in, sums.as<Bits>(), sums.size(),
                                                       gpu.stream())
                       : cub::DeviceScan::ExclusiveSum(storage, bytes, in, sums.as<Bits>(), sums.size(),
                                                       gpu.stream());
    });
  });
}

std::int64_t compact_on_gpu(runtime::Gpu& gpu, const ConstView& values, const ConstView& keep,
                            const View& kept) {
  runtime::Scratch scratch(gpu);
  auto* count = scratch.take<std::int64_t>(1);
  with_bits(values.element, [&]<class Bits>() {
    call_cub(scratch, "compacting", [&](void* storage, std::size_t& bytes) {
      return cub::DeviceSelect::Flagged(storage, bytes, values.as<Bits>(), keep.as<std::uint8_t>(),
                                        kept.as<Bits>(), count, values.size(), gpu.stream());
    });
  });
  return gpu.download(count);
}

}  // namespace gridstride::parallel
