/// Exact sums in SIMD. Terms are cut into slices of bits that add in f64 without rounding (the extraction of
/// Rump, Ogita and Oishi, 2008). A block that needs too many slices is binned by exponent (Neal, 2015).
#include <cmath>
#include <vector>
#include <xsimd/xsimd.hpp>

#include "parallel/sum_backends.hpp"

namespace gridstride::parallel {
namespace {

using Batch = xsimd::batch<double>;
constexpr int ways = 4;  // independent chains, to hide the adder's latency
constexpr int row = ways * Batch::size;
constexpr int block_bits = 10;
constexpr int block_size = 1 << block_bits;
constexpr int slice_bits = 53 - block_bits;
/// Beyond this many slices, counting by exponent is quicker.
constexpr int most_slices = Batch::size + 2;

class Block {
 public:
  explicit Block(ExactSum& sum) : sum_(sum) {}

  double* terms() { return terms_.data(); }

  /// Adds the first `count` terms, which have at most `digits` significant bits, and overwrites them.
  /// Meanwhile it prefetches as many elements from `next`.
  template <class Real>
  void add(int count, int digits, const Real* next) {
    size_ = round_up(count, row);
    std::fill(terms() + count, terms() + size_, -0.0);
    const auto [least, most] = extremes(next);
    // Each term is a multiple of 2^bottom, and at most 2^top.
    const int bottom = std::max(detail::Unpacked(least).power + 53 - digits, -1074);
    int top = detail::Unpacked(most).power + 53;
    if (top - bottom > most_slices * slice_bits || top + block_bits > 1023) {
      count_by_exponent(count);
      return;
    }
    for (; top - bottom > slice_bits; top -= slice_bits + 1) {
      // Adding this rounds a term to a multiple of 2^(top − slice_bits).
      const Batch rounder(std::ldexp(1.5, top - slice_bits + 52));
      add_up([&](double* place) {
        const Batch term = Batch::load_aligned(place);
        const Batch slice = (term + rounder) - rounder;
        (term - slice).store_aligned(place);
        return slice;
      });
    }
    add_up([](const double* place) { return Batch::load_aligned(place); });
  }

  void finish() {
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
      if (bins_[bin] != 0) detail::deposit(sum_, bin >= 2048, bins_[bin], power_of(bin));
    }
  }

 private:
  static int power_of(std::size_t bin) { return static_cast<int>(bin % 2048) - 1075; }

  /// Returns the least and greatest nonzero magnitudes. A NaN may spoil them, but the sum is then NaN anyway.
  template <class Real>
  std::pair<double, double> extremes(const Real* next) {
    const Batch none(std::numeric_limits<double>::infinity());
    std::array<Batch, ways> least{none, none, none, none};
    std::array<Batch, ways> most{0.0, 0.0, 0.0, 0.0};
    for (int first = 0; first < size_; first += row) {
      for (int k = 0; k < row; k += 64 / sizeof(Real)) __builtin_prefetch(next + first + k, 0, 2);
      for (int way = 0; way < ways; ++way) {
        const Batch size = xsimd::abs(Batch::load_aligned(&terms_[first + (way * Batch::size)]));
        least[way] = xsimd::min(least[way], xsimd::select(size == 0.0, none, size));
        most[way] = xsimd::max(most[way], size);
      }
    }
    std::array<double, 2 * Batch::size> lanes;
    xsimd::min(xsimd::min(least[0], least[1]), xsimd::min(least[2], least[3])).store_unaligned(lanes.data());
    xsimd::max(xsimd::max(most[0], most[1]), xsimd::max(most[2], most[3]))
        .store_unaligned(&lanes[Batch::size]);
    return {*std::min_element(lanes.begin(), lanes.begin() + Batch::size),
            *std::max_element(lanes.begin() + Batch::size, lanes.end())};
  }

  template <class Slice>
  void add_up(const Slice& slice_at) {
    std::array<Batch, ways> sums{-0.0, -0.0, -0.0, -0.0};
    for (double *first = terms(), *end = first + size_; first < end; first += row) {
      for (int way = 0; way < ways; ++way) sums[way] += slice_at(first + (way * Batch::size));
    }
    std::array<double, Batch::size> lanes;
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).store_unaligned(lanes.data());
    double total = -0.0;
    for (const double lane : lanes) total += lane;
    detail::deposit(sum_, total);
  }

  void count_by_exponent(int count) {
    if (count == block_size) bins_.resize(4096);
    constexpr std::uint64_t hidden = std::uint64_t{1} << 52U;
    std::uint64_t* const bins = bins_.empty() ? nullptr : bins_.data();
    for (int k = 0; k < count; ++k) {
      const auto bits = std::bit_cast<std::uint64_t>(terms_[k]);
      const std::size_t bin = bits >> 52U;
      if (bins == nullptr || ((bin + 1) & 2046U) == 0) [[unlikely]] {  // zero, subnormal or not finite
        sum_.add(terms_[k]);
      } else if (__builtin_add_overflow(bins[bin], (bits & (hidden - 1)) | hidden, &bins[bin])) [[unlikely]] {
        detail::deposit(sum_, bin >= 2048, 1, power_of(bin) + 64);
      }
    }
  }

  alignas(64) std::array<double, block_size> terms_;
  int size_ = 0;
  ExactSum& sum_;
  /// The sums of significands, indexed by sign and exponent.
  std::vector<std::uint64_t> bins_;
};

template <class Real>
void add_values(Block& block, const Real* x, int count) {
  std::copy_n(x, count, block.terms());
  block.add(count, std::numeric_limits<Real>::digits, x + count);
}

void add_products(Block& block, const float* x, const float* y, int count, ExactSum& /*sum*/) {
  for (int k = 0; k < count; ++k) block.terms()[k] = static_cast<double>(x[k]) * y[k];
  block.add(count, 48, x + count);
}

void add_products([[maybe_unused]] Block& block, const double* x, const double* y, int count, ExactSum& sum) {
#ifdef __FMA__
  std::int64_t unsplittable = 0;
  for (int k = 0; k < count; ++k) {
    const double size = std::abs(block.terms()[k] = x[k] * y[k]);
    unsplittable +=
        (size <= std::numeric_limits<double>::max() ? 0 : 1) +
        ((size < detail::least_splittable_product ? 1 : 0) & (x[k] != 0 ? 1 : 0) & (y[k] != 0 ? 1 : 0));
  }
  if (unsplittable == 0) {
    block.add(count, 53, x + count);
    for (int k = 0; k < count; ++k) {
      const double error = std::fma(x[k], y[k], -(x[k] * y[k]));
      block.terms()[k] = error != 0 ? error : -0.0;  // only −0 leaves the sign of a zero sum alone
    }
    block.add(count, 53, y + count);
    return;
  }
#endif
  for (int k = 0; k < count; ++k) detail::deposit(sum, detail::Product{x[k], y[k]});
}

template <class Real>
void add_elements(Block& block, const Terms& terms, std::int64_t first, int count, ExactSum& sum) {
  const Real* x = static_cast<const Real*>(terms.x) + first;
  if (terms.y != nullptr) {
    add_products(block, x, static_cast<const Real*>(terms.y) + first, count, sum);
  } else {
    add_values(block, x, count);
  }
}

}  // namespace

template <>
void simd_entry_sum<runtime::InstructionSet::GRIDSTRIDE_INSTRUCTION_SET>(const Terms& terms,
                                                                         const TermRange& range,
                                                                         ExactSum& sum) {
  Block block(sum);
  for (std::int64_t first = range.begin; first < range.end; first += block_size) {
    const auto count = static_cast<int>(std::min<std::int64_t>(block_size, range.end - first));
    if (terms.fill != nullptr) {
      (*terms.fill)(range.segment, first, count, block.terms());
      block.add(count, 53, block.terms());
    } else if (terms.element == Element::f32) {
      add_elements<float>(block, terms, range.offset + first, count, sum);
    } else {
      add_elements<double>(block, terms, range.offset + first, count, sum);
    }
  }
  block.finish();
}

}  // namespace gridstride::parallel
