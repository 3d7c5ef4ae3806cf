/// Loops over ranges of indices, with a body of your own, on either device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "gridstride/array.hpp"
#include "gridstride/device/host_device.hpp"

namespace gridstride {

/// The indices in [begin, end), or in [0, count). The range is empty unless `end` exceeds `begin`.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  constexpr Range() = default;
  constexpr Range(std::int64_t count) : end(count) {}
  constexpr Range(std::int64_t begin, std::int64_t end) : begin(begin), end(end) {}
};

namespace detail {

/// The ranges of planes, rows and columns that a loop covers.
using Box = std::array<Range, 3>;

struct Loop {
  Box box;
  /// Runs the body on the box's points in [begin, end), numbered in C order.
  std::function<void(std::int64_t begin, std::int64_t end)> on_cpu;
  /// The loop_kernel() to launch, which is null without nvcc, and its first argument.
  const void* kernel;
  void* body;
};

void run_loop(Context& context, const Loop& loop);

inline constexpr int loop_block_threads = 256;
/// Threads of a large loop take several points. With one each, block launches would limit the bandwidth.
inline constexpr int loop_points_a_thread = 4;

// Each device calls the body directly. Behind a shared helper, nvcc would not reject a one-device body.
#ifdef __CUDACC__
template <int rank, class Body>
__global__ void __launch_bounds__(loop_block_threads) loop_kernel(const Body body, const Box box) {
  const auto [planes, rows, columns] = box;
  const auto start = [](unsigned block, unsigned threads, unsigned thread) {
    return (std::int64_t{block} * threads) + thread;
  };
  for (std::int64_t plane = planes.begin + start(blockIdx.z, blockDim.z, threadIdx.z); plane < planes.end;
       plane += start(gridDim.z, blockDim.z, 0)) {
    for (std::int64_t row = rows.begin + start(blockIdx.y, blockDim.y, threadIdx.y); row < rows.end;
         row += start(gridDim.y, blockDim.y, 0)) {
      for (std::int64_t column = columns.begin + start(blockIdx.x, blockDim.x, threadIdx.x);
           column < columns.end; column += start(gridDim.x, blockDim.x, 0)) {
        if constexpr (rank == 1) body(column);
        if constexpr (rank == 2) body(row, column);
        if constexpr (rank == 3) body(plane, row, column);
      }
      if constexpr (rank < 2) break;
    }
    if constexpr (rank < 3) break;
  }
}
#endif

inline namespace GS_COMPILER_NAMESPACE {

template <int rank, class Body>
void loop_over(Context& context, const Box& box, Body& given) {
  const auto on_cpu = [&](std::int64_t begin, std::int64_t end) {
    const Body body = given;  // a local, which no store can alias
    const auto [planes, rows, columns] = box;
    const std::int64_t width = columns.end - columns.begin;
    const std::int64_t height = rows.end - rows.begin;
    for (std::int64_t line = begin / width; line * width < end; ++line) {
      [[maybe_unused]] const std::int64_t plane = planes.begin + (line / height);
      [[maybe_unused]] const std::int64_t row = rows.begin + (line % height);
      const std::int64_t last = columns.begin + std::min(end - (line * width), width);
      for (std::int64_t column = columns.begin + std::max<std::int64_t>(begin - (line * width), 0);
           column < last; ++column) {
        if constexpr (rank == 1) body(column);
        if constexpr (rank == 2) body(row, column);
        if constexpr (rank == 3) body(plane, row, column);
      }
    }
  };
  const void* kernel = nullptr;
#ifdef __CUDACC__
  kernel = reinterpret_cast<const void*>(loop_kernel<rank, Body>);
#endif
  run_loop(context, {box, on_cpu, kernel, &given});
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace detail

inline namespace GS_COMPILER_NAMESPACE {

/// Calls body(index) once for each index, in no set order and from many threads.
///
/// The body is copied to the GPU, so it may capture values and Array::data() pointers but no references. On a
/// GPU the call returns at once, and the calling file must be compiled by nvcc. On the CPU an exception from
/// the body reaches the caller.
template <class Body>
void for_each(Context& context, Range indices, Body body) {
  detail::loop_over<1>(context, {1, 1, indices}, body);
}

/// Calls body(row, column). Neighbouring threads get neighbouring columns, which suits C order.
template <class Body>
void for_each(Context& context, Range rows, Range columns, Body body) {
  detail::loop_over<2>(context, {1, rows, columns}, body);
}

/// Calls body(plane, row, column) for each point of a three-dimensional range.
template <class Body>
void for_each(Context& context, Range planes, Range rows, Range columns, Body body) {
  detail::loop_over<3>(context, {planes, rows, columns}, body);
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace gridstride
