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

/// Calls body(first, count) for each piece that CUB can take.
template <class Body>
void each_piece(runtime::Gpu& gpu, std::int64_t size, const Body& body) {
  const std::int64_t most = gpu.limits().items_per_call;
  for (std::int64_t first = 0; first < size; first += most)
    body(first, static_cast<int>(std::min(most, size - first)));
}

template <class Bits>
__global__ void add_carry_kernel(Bits* sums, int count, Bits carry) {
  if (const unsigned k = (blockIdx.x * blockDim.x) + threadIdx.x; std::int64_t{k} < count) sums[k] += carry;
}

}  // namespace

void sort_on_gpu(runtime::Gpu& gpu, const View& keys, const View* values) {
  with_number(keys.element, [&]<class Key>() { sort_by<Key>(gpu, keys, values); });
}

void scan_integers_on_gpu(runtime::Gpu& gpu, const ConstView& values, const View& sums, bool inclusive) {
  with_bits(values.element, [&]<class Bits>() {
    Bits carry = 0;
    each_piece(gpu, sums.size(), [&](std::int64_t first, int count) {
      runtime::Scratch scratch(gpu);
      const Bits* in = values.as<Bits>() + first;
      Bits* out = sums.as<Bits>() + first;
      const bool is_last = first + count == sums.size();
      // An exclusive sum leaves out the last value, and may overwrite it.
      const Bits left_out = is_last || inclusive ? 0 : gpu.download(in + count - 1);
      call_cub(scratch, "scanning", [&](void* storage, std::size_t& bytes) {
        return inclusive ? cub::DeviceScan::InclusiveSum(storage, bytes, in, out, count, gpu.stream())
                         : cub::DeviceScan::ExclusiveSum(storage, bytes, in, out, count, gpu.stream());
      });
      if (first > 0)
        gpu.launch("carrying a sum", add_carry_kernel<Bits>, {runtime::blocks_for(count, 256), 256}, out,
                   count, carry);
      if (!is_last) carry = gpu.download<Bits>(out + count - 1) + left_out;
    });
  });
}

std::int64_t compact_on_gpu(runtime::Gpu& gpu, const ConstView& values, const ConstView& keep,
                            const View& kept) {
  std::int64_t total = 0;
  with_bits(values.element, [&]<class Bits>() {
    each_piece(gpu, values.size(), [&](std::int64_t first, int count) {
      runtime::Scratch scratch(gpu);
      auto* selected = scratch.take<std::int64_t>(1);
      call_cub(scratch, "compacting", [&](void* storage, std::size_t& bytes) {
        return cub::DeviceSelect::Flagged(storage, bytes, values.as<Bits>() + first,
                                          keep.as<std::uint8_t>() + first, kept.as<Bits>() + total, selected,
                                          count, gpu.stream());
      });
      total += gpu.download(selected);
    });
  });
  return total;
}

}  // namespace gridstride::parallel
