/// GPU kernels for exact sums. A `Terms` object supplies the terms: terms.of(segment, offset)(index) is a
/// float, a double or a Product. Each thread keeps its sum in registers, and spills to an ExactSum only what
/// the registers cannot hold exactly.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "gridstride/device/detail/exact_words.hpp"

namespace gridstride::detail {

struct Segments {
  std::int64_t count = 0;
  /// The boundaries of the segments. If it is null, every segment has `length` terms.
  const std::int64_t* offsets = nullptr;
  std::int64_t length = 0;

  [[nodiscard]] GS_INLINE std::int64_t offset(std::int64_t segment) const {
    return offsets != nullptr ? offsets[segment] : segment * length;
  }
  [[nodiscard]] GS_INLINE std::int64_t size(std::int64_t segment) const {
    return offset(segment + 1) - offset(segment);
  }
};

/// The output array for the segments' sums: floats if `single` is set, and otherwise doubles.
struct SegmentSums {
  void* data;
  bool single;

  GS_INLINE void set(std::int64_t segment, double value) const {
    if (single) {
      static_cast<float*>(data)[segment] = static_cast<float>(value);
    } else {
      static_cast<double*>(data)[segment] = value;
    }
  }
  GS_INLINE void set(std::int64_t segment, const ExactSum& sum) const {
    set(segment, single ? rounded<float>(sum) : rounded<double>(sum));
  }
};

/// The segments longer than `piece_length`. segments_kernel lists them, and pieces_kernel sums their pieces.
struct LongSegments {
  struct Entry {
    std::int64_t segment;
    ExactSum sum;
  };
  struct Piece {
    Entry* entry;
    std::int64_t first;
  };
  std::int64_t piece_length;
  Entry* entries;
  Piece* pieces;
  /// Two counters: the number of entries and the number of pieces.
  int* counts;
};

/// The three kernels below for one `Terms` type, and their first argument. Unused ones are null.
struct SumKernels {
  void* terms = nullptr;
  const void* whole = nullptr;
  const void* segments = nullptr;
  const void* pieces = nullptr;
};

/// A callback that writes `count` terms of a segment, starting at its term `first`.
using FillTerms = std::function<void(std::int64_t segment, std::int64_t first, int count, double* terms)>;

inline constexpr int sum_block_threads = 256;

#ifdef __CUDACC__
/// A compensated sum whose true value lies between high + middle + down and high + middle + up. The bounds
/// are equal until the terms span about 150 bits. A non-finite term or an overflow makes them NaN.
struct Cascade {
  double high = -0.0;
  double middle = 0;
  double down = 0;
  double up = 0;

  __device__ void add_small(double term) {
    const double error = add_keeping_error(middle, term);
    down = __dadd_rd(down, error);
    up = __dadd_ru(up, error);
  }
  __device__ void add(double term) { add_small(add_keeping_error(high, term)); }
  __device__ void add(Product term) {
    const double product = __dmul_rn(term.a, term.b);
    const bool lost = fabs(product) < least_splittable_product && term.a != 0 && term.b != 0;
    add(product);
    add_small(lost ? std::numeric_limits<double>::quiet_NaN() : __fma_rn(term.a, term.b, -product));
  }

  template <class Term, std::size_t count>
  __device__ void add(const std::array<Term, count>& terms) {
    if constexpr (std::is_same_v<Term, float>) {  // their sum is usually exact in f64, at 1/7 of the cost
      double least = terms[0];
      double most = terms[0];
      GS_UNROLL
      for (std::size_t k = 1; k < count; ++k) {
        least = __dadd_rd(least, terms[k]);
        most = __dadd_ru(most, terms[k]);
      }
      if (least == most) {
        add(most);
        return;
      }
    }
    GS_UNROLL
    for (const Term& term : terms) add(term);
  }

  [[nodiscard]] __device__ bool exact() const { return down == up; }

  /// Sums over the warp. Only lane 0 receives the total.
  [[nodiscard]] __device__ Cascade over_warp() const {
    Cascade total = *this;
    GS_NO_UNROLL
    for (int half = 16; half > 0; half /= 2) {
      const Cascade other{__shfl_down_sync(~0U, total.high, half), __shfl_down_sync(~0U, total.middle, half),
                          __shfl_down_sync(~0U, total.down, half), __shfl_down_sync(~0U, total.up, half)};
      total.add(other.high);
      total.add_small(other.middle);
      total.down = __dadd_rd(total.down, other.down);
      total.up = __dadd_ru(total.up, other.up);
    }
    return total;
  }

  /// Writes the sum if both of its bounds round to the same number, and returns whether they do.
  [[nodiscard]] __device__ bool settle(const SegmentSums& sums, std::int64_t segment) const {
    const double least = __dadd_rd(middle, down);
    const double most = __dadd_ru(middle, up);
    double value = high;
    if (least != 0 || most != 0) {
      value = sums.single ? static_cast<float>(__dadd_rd(high, least)) : high + least;
      const double other = sums.single ? static_cast<float>(__dadd_ru(high, most)) : high + most;
      if (value != other || value == 0) return false;  // the sign of a zero is not yet known
    }
    sums.set(segment, value);
    return true;
  }
};

template <class Term>
__device__ __noinline__ void spill(ExactSum* sum, Term term) {
  __builtin_assume(__isShared(sum));
  deposit(*sum, term);
}

__device__ inline void spill(ExactSum* sum, const Cascade& exact) {
  spill(sum, exact.high);
  if (exact.middle != 0) spill(sum, exact.middle);
  if (exact.up != 0) spill(sum, exact.up);
}

__device__ inline void clear(ExactSum& sum, int first, int step) {
  for (int k = first; k < 2 * ExactSum::words; k += step)
    sum.magnitudes[k / ExactSum::words][k % ExactSum::words] = 0;
  if (first == 0) sum.seen = 0;
}

/// The number of terms that a thread loads at once, which keeps 64 bytes of loads in flight.
template <class Term>
inline constexpr int batch_of = 64 / sizeof(Term);

template <class Term, class At>
__device__ __forceinline__ auto load_batch(const At& at, std::int64_t first, std::int64_t end) {
  std::array<Term, batch_of<Term>> batch;
  if (first + ((batch_of<Term> - 1) * sum_block_threads) < end) {
    GS_UNROLL
    for (int k = 0; k < batch_of<Term>; ++k) batch[k] = at(first + (k * sum_block_threads));
    return batch;
  }
  Term nothing{-0.0F};
  if constexpr (std::is_same_v<Term, Product>) nothing.b = 1;
  GS_UNROLL
  for (int k = 0; k < batch_of<Term>; ++k)
    batch[k] = first + (k * sum_block_threads) < end ? at(first + (k * sum_block_threads)) : nothing;
  return batch;
}

/// Adds one block's share of the terms in [begin, end) to `total`. The block is number `block` of `blocks`.
template <class At>
__device__ void add_share(const At& at, std::int64_t begin, std::int64_t end, std::int64_t block,
                          std::int64_t blocks, ExactSum& total) {
  using Term = decltype(at(0));
  constexpr int tile = batch_of<Term> * sum_block_threads;
  __shared__ alignas(ExactSum) std::byte storage[sizeof(ExactSum)];  // NOLINT(*-avoid-c-arrays)
  auto* const shared = reinterpret_cast<ExactSum*>(storage);
  const auto thread = static_cast<int>(threadIdx.x);
  clear(*shared, thread, sum_block_threads);
  __syncthreads();

  Cascade own;
  for (std::int64_t first = begin + (block * tile) + thread; first < end; first += blocks * tile) {
    const auto batch = load_batch<Term>(at, first, end);
    Cascade trial = own;
    trial.add(batch);
    if (!trial.exact()) {
      if (own.high != 0 || !signbit(own.high)) spill(shared, own);
      GS_UNROLL
      for (const Term& term : batch) spill<std::conditional_t<sizeof(Term) == 4, double, Term>>(shared, term);
      trial = {};
    }
    own = trial;
  }
  // Reduce within the warp first, because the atomics of 32 lanes on the same words would be serialised.
  const Cascade warp = own.over_warp();
  if (__shfl_sync(~0U, static_cast<int>(warp.exact()), 0) == 0) {
    spill(shared, own);
  } else if (thread % 32 == 0) {
    spill(shared, warp);
  }
  __syncthreads();
  merge(total, *shared, thread, sum_block_threads);
}

template <class Terms>
__global__ void __launch_bounds__(sum_block_threads, 4)
    whole_kernel(const Terms terms, std::int64_t count, ExactSum* total) {
  add_share(terms.of(0, 0), 0, count, blockIdx.x, gridDim.x, *total);
}

template <class Terms>
__global__ void __launch_bounds__(sum_block_threads, 4)
    pieces_kernel(const Terms terms, const Segments segments, const LongSegments list) {
  for (auto k = static_cast<int>(blockIdx.x); k < list.counts[1]; k += static_cast<int>(gridDim.x)) {
    const auto [entry, first] = list.pieces[k];
    const std::int64_t end = std::min(first + list.piece_length, segments.size(entry->segment));
    add_share(terms.of(entry->segment, segments.offset(entry->segment)), first, end, 0, 1, entry->sum);
  }
}

/// Appends a long segment and its pieces to `list`. All lanes of a warp must call it.
__device__ inline void list_long_segment(const LongSegments& list, std::int64_t segment, std::int64_t size) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  const auto pieces = static_cast<int>(divide_up(size, list.piece_length));
  const int place = lane < 2 ? atomicAdd(&list.counts[lane], lane == 0 ? 1 : pieces) : 0;
  LongSegments::Entry* entry = &list.entries[__shfl_sync(~0U, place, 0)];
  LongSegments::Piece* first_piece = &list.pieces[__shfl_sync(~0U, place, 1)];
  clear(entry->sum, lane, 32);
  if (lane == 0) entry->segment = segment;
  for (int k = lane; k < pieces; k += 32) first_piece[k] = {entry, k * list.piece_length};
}

template <class At>
__device__ void sum_by_warp(const At& at, std::int64_t segment, std::int64_t size, const SegmentSums& sums) {
  __shared__ alignas(ExactSum)
      std::byte storage[sum_block_threads / 32][sizeof(ExactSum)];  // NOLINT(*-c-arrays)
  const int lane = static_cast<int>(threadIdx.x % 32);
  Cascade own;
#pragma unroll 8
  for (std::int64_t k = lane; k < size; k += 32) own.add(at(k));
  own = own.over_warp();
  if (__any_sync(~0U, lane == 0 && own.settle(sums, segment)) != 0) return;

  auto* const shared = reinterpret_cast<ExactSum*>(storage[threadIdx.x / 32]);
  clear(*shared, lane, 32);
  __syncwarp();
  for (std::int64_t k = lane; k < size; k += 32) spill<double>(shared, at(k));
  __syncwarp();
  if (lane == 0) sums.set(segment, *shared);
  __syncwarp();
}

/// A warp takes `group` segments at a time. Each lane tries a short one alone; the whole warp sums the rest.
template <class Terms>
__global__ void __launch_bounds__(sum_block_threads, 4)
    segments_kernel(const Terms terms, const Segments segments, int group, const SegmentSums sums,
                    const LongSegments list) {
  constexpr int warps = sum_block_threads / 32;
  const int lane = static_cast<int>(threadIdx.x % 32);
  for (std::int64_t first = ((std::int64_t{blockIdx.x} * warps) + (threadIdx.x / 32)) * group;
       first < segments.count; first += std::int64_t{gridDim.x} * warps * group) {
    bool open = lane < group && first + lane < segments.count;
    if (const std::int64_t size = open ? segments.size(first + lane) : 0; open && size <= 8 * group) {
      const auto at = terms.of(first + lane, segments.offset(first + lane));
      Cascade own{.high = size > 0 ? -0.0 : 0.0};
      for (std::int64_t k = 0; k < size; ++k) own.add(at(k));
      open = !own.settle(sums, first + lane);
    }
    for (unsigned left = __ballot_sync(~0U, static_cast<int>(open)); left != 0; left &= left - 1) {
      const std::int64_t segment = first + __ffs(static_cast<int>(left)) - 1;
      const std::int64_t size = segments.size(segment);
      if (size > list.piece_length) {
        list_long_segment(list, segment, size);
      } else {
        sum_by_warp(terms.of(segment, segments.offset(segment)), segment, size, sums);
      }
    }
  }
}

template <class Terms>
SumKernels whole_kernels(Terms& terms) {
  return {.terms = &terms, .whole = reinterpret_cast<const void*>(whole_kernel<Terms>)};
}

template <class Terms>
SumKernels segment_kernels(Terms& terms) {
  return {.terms = &terms,
          .segments = reinterpret_cast<const void*>(segments_kernel<Terms>),
          .pieces = reinterpret_cast<const void*>(pieces_kernel<Terms>)};
}
#endif

}  // namespace gridstride::detail
