/// The transform of a line that is not a power of two long, or that is too long for one block.
///
/// The line's points are dealt out to `ways` parts, each a Line, and one step of radix `ways` joins those in
/// the spectrum. That step handles only the modes that dealiasing keeps (Bowman and Roberts, 2011). The parts
/// lie side by side in a block, or each in a block of one cluster, whose shared memories are open to each
/// other.
#pragma once

#include "fft/registers.cuh"

namespace gridstride::flow {

/// The longest line that one block's registers hold.
inline constexpr int longest_in_a_block = 8192;

template <class Real, int length, int ways>
struct InterleavedLine {
  using Mode = Complex<Real>;
  static constexpr int part_length = length / ways;
  static constexpr int threads = length / 16;
  static constexpr int blocks = length > longest_in_a_block ? ways : 1;
  using Part = fourier::Line<Real, part_length, ways / blocks>;

  /// On the grid, its `z` are the thread's points, in an order that is the same for every line.
  Part part;

  __device__ explicit InterleavedLine(const Mode* twiddles) : part{{}, twiddles} {}

  /// Returns the twiddle factors: those of a part, and then exp(2πi m / length) for each kept m from 0.
  static std::vector<Mode> twiddles() {
    std::vector<Mode> table = fourier::line_twiddles<Real>(part_length);
    for (int m = 0; ways > 1 && 3 * m <= length + 12; ++m) {
      const long double angle = 2 * std::numbers::pi_v<long double> * m / length;
      table.push_back({static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))});
    }
    return table;
  }

  __device__ static unsigned thread() { return (blockIdx.x % blocks * Part::threads) + threadIdx.x; }
  __device__ static int number() {
    return static_cast<int>((blockIdx.x / blocks * blockDim.y) + threadIdx.y);
  }
  __device__ static int place(int j) { return static_cast<int>(thread()) + (j * threads); }

  /// Waits for all of the line's threads. A block must pass it before it ends, if another may still read from
  /// it.
  __device__ static void barrier() {
    if constexpr (blocks == 1) __syncthreads();
#if __CUDA_ARCH__ >= 900
    if constexpr (blocks > 1) {
      __cluster_barrier_arrive();
      __cluster_barrier_wait();
    }
#endif
  }

  /// Sets the points from a spectrum. It calls fill(each_mode), and each_mode(body) calls body(mode, m) for
  /// each kept mode that this thread is to give.
  template <class Fill>
  __device__ __forceinline__ void from_modes(const Fill& fill) {
    constexpr int rounds = (16 + ways - 1) / ways;
    std::array<Aliases, rounds> modes{};
    fill([&](const auto& body) {
      each_alias<rounds>(part_length, [&](int round, int k, int m) { body(modes[round][k], m); });
    });
    barrier();
    GS_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (place(round) < part_length) deal<1>(round, modes[round]);
    }
    finish_dealing();
  }

  /// Does the same where the modes m and −m come from the same loads. pair_at(m) returns both.
  template <class PairAt>
  __device__ __forceinline__ void from_pairs(const PairAt& pair_at) {
    constexpr int middle = part_length / 2;
    constexpr int rounds = (middle / threads) + 1;
    std::array<Aliases, rounds> modes{};
    std::array<Aliases, rounds> mirrors{};
    each_alias<rounds>(middle + 1, [&](int round, int k, int m) {
      const std::array<Mode, 2> pair = pair_at(m);
      modes[round][k] = pair[0];
      mirrors[round][k] = pair[1];
    });
    barrier();
    GS_UNROLL
    for (int round = 0; round < rounds; ++round) {
      if (place(round) > middle) break;
      deal<1>(round, modes[round]);
      if (place(round) % middle != 0) deal<-1>(round, mirrors[round]);
    }
    finish_dealing();
  }

  /// Transforms the points, after which mode() gives the spectrum.
  __device__ __forceinline__ void to_modes() {
    part.forward();
    Part::barrier();
    GS_UNROLL
    for (int j = 0; j < 16; ++j) store(Part::shared() + Part::place(j), part.z[j]);
    barrier();
  }

  [[nodiscard]] __device__ __forceinline__ Mode mode(int m) const {
    const Mode turn = conjugate(root(m));
    Mode sum = load(shared_of(ways - 1) + (m & (part_length - 1)));
    GS_UNROLL
    for (int way = ways - 2; way >= 0; --way)
      sum = multiply_add(sum, turn, load(shared_of(way) + (m & (part_length - 1))));
    return sum;
  }

 private:
  using Aliases = std::array<Mode, ways>;

  __device__ static Mode* shared_of(int way) {
#if __CUDA_ARCH__ >= 900
    if constexpr (blocks > 1) return static_cast<Mode*>(__cluster_map_shared_rank(Part::shared(), way));
#endif
    return Part::shared() + ((way - static_cast<int>(threadIdx.x / Part::threads)) *
                             static_cast<int>(Part::padded(part_length)));
  }

  [[nodiscard]] __device__ Mode root(int m) const {
    const Mode positive = load_constant(part.twiddles + part_length + abs(m));
    return {positive.re, m < 0 ? -positive.im : positive.im};
  }

  /// These describe the modes that a part cannot tell from the thread's mode of one round.
  __device__ static constexpr int first_alias(int round, int k) {
    return (round * threads) + ((k - (ways / 2)) * part_length);
  }
  __device__ static int alias(int round, int k) { return first_alias(round, k) + static_cast<int>(thread()); }
  __device__ static constexpr bool may_keep(int round, int k) {
    return 3 * first_alias(round, k) < length && 3 * (first_alias(round, k) + threads) > -length;
  }

  /// Calls body(round, k, m) for each kept alias of the thread's modes below `end`.
  template <int rounds, class Body>
  __device__ __forceinline__ static void each_alias(int end, const Body& body) {
    GS_UNROLL
    for (int round = 0; round < rounds; ++round) {
      GS_UNROLL
      for (int k = 0; k < ways; ++k) {
        if (const int m = alias(round, k); may_keep(round, k) && place(round) < end && 3 * abs(m) < length)
          body(round, k, m);
      }
    }
  }

  /// Gives each part its mode, which is the sum of the aliases, each shifted to the part's own points. With a
  /// negative `sign`, they are the modes at −m.
  template <int sign>
  __device__ __forceinline__ void deal(int round, Aliases& aliases) const {
    GS_UNROLL
    for (int way = 0; way < ways; ++way) {
      Mode sum{};
      GS_UNROLL
      for (int k = 0; k < ways; ++k) {
        if (!may_keep(round, k)) continue;
        const Mode turn = root(max(min(alias(round, k), length / 3), -length / 3));
        if (way > 0) aliases[k] = aliases[k] * (sign > 0 ? turn : conjugate(turn));
        sum = sum + aliases[k];
      }
      store(shared_of(way) + (sign > 0 ? place(round) : part_length - place(round)), sum);
    }
  }

  __device__ __forceinline__ void finish_dealing() {
    barrier();
    GS_UNROLL
    for (int j = 0; j < 16; ++j) part.z[j] = load(Part::shared() + Part::place(j));
    part.inverse();
  }
};

}  // namespace gridstride::flow
