/// Convolves integers exactly. Each array is cut into digits that are small enough for a transform's error to
/// stay under a half. Every pair of digits is convolved in f64 and rounded, and the results add up in 128
/// bits.
#include <cmath>

#include "core/views.hpp"
#include "grid/convolution.hpp"
#include "gridstride/device/for_each.hpp"
#include "gridstride/parallel.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::grid {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// An array of i64 or u64.
struct Integers {
  const std::uint64_t* words;
  bool is_signed;

  explicit Integers(const ConstView& view)
      : words(static_cast<const std::uint64_t*>(view.data)), is_signed(view.element == Element::i64) {}

  [[nodiscard]] GS_INLINE bool is_negative(std::int64_t k) const { return is_signed && words[k] >> 63U != 0; }
  [[nodiscard]] GS_INLINE std::uint64_t magnitude(std::int64_t k) const {
    return is_negative(k) ? 0 - words[k] : words[k];
  }
};

struct CountBits {
  Integers values;
  std::uint8_t* bits;

  GS_INLINE void operator()(std::int64_t k) const {
    const auto magnitude = static_cast<double>(values.magnitude(k) | 1U);
    bits[k] = static_cast<std::uint8_t>(ilogb(magnitude) + 1);
  }
};

/// Returns a number of bits that holds every magnitude.
int bits_of(Context& context, const ConstView& values) {
  constexpr int most = 64;
  runtime::Workspace work(context);
  const View bits = work.take(Element::u8, values.shape);
  for_each(context, values.size(), CountBits{Integers(values), bits.as<std::uint8_t>()});
  std::vector<std::int64_t> counts(most + 2);
  histogram(context, bits, 0, most + 2, counts);
  while (counts.back() == 0) counts.pop_back();
  return std::min(static_cast<int>(counts.size()) - 1, most);
}

/// A digit has the sign of its number.
struct TakeDigit {
  Integers values;
  unsigned shift;
  unsigned bits;
  double* digits;

  GS_INLINE void operator()(std::int64_t k) const {
    const auto digit = static_cast<double>((values.magnitude(k) >> shift) & ((std::uint64_t{1} << bits) - 1));
    digits[k] = values.is_negative(k) ? -digit : digit;
  }
};

/// A sum that is too large for 128 bits wraps, and `rough` then stands in for it.
struct Total {
  Uint128 exact;
  double rough;
};

/// Adds one pair's convolution to the totals. The last pair writes the result, and a lone pair has no totals.
template <class Real>
struct AddDigits {
  const double* convolved;
  int shift;
  Total* totals;
  Real* result;

  GS_INLINE void operator()(std::int64_t k) const {
    const double whole = rint(convolved[k]);
    Total total = shift == 0 ? Total{} : totals[k];
    total.exact += static_cast<Uint128>(static_cast<std::int64_t>(whole)) << static_cast<unsigned>(shift);
    total.rough += ldexp(whole, shift);
    if (result == nullptr) {
      totals[k] = total;
    } else {
      result[k] = fabs(total.rough) < 0x1p126 ? static_cast<Real>(static_cast<Int128>(total.exact))
                                              : static_cast<Real>(total.rough);
    }
  }
};

struct DigitSizes {
  int x;
  int h;
};

/// Returns the bits in each array's digits that give the fewest pairs.
///
/// A convolution by transforms of length n errs by under 13 log₂ n roundings of ‖x‖₂ ‖h‖₂ (Percival, 2003).
/// So that product may have 43 bits.
DigitSizes digit_sizes(int x_bits, int h_bits, double x_size, double h_size) {
  const int both = 43 - static_cast<int>(std::ceil(std::log2(x_size * h_size) / 2));
  const auto pairs = [&](int x) { return divide_up(x_bits, x) * divide_up(h_bits, both - x); };
  int best = 1;
  for (int x = 2; x < both; ++x) {
    if (pairs(x) < pairs(best)) best = x;
  }
  return {best, both - best};
}

}  // namespace

ConvolveMethod convolve_integers(Context& context, const ConstView& x, const ConstView& h, const View& y,
                                 ConvolveMethod wanted) {
  // The digits of a long signal stay in host memory, from which they can stream through a GPU.
  Context host = Context::cpu(context.resources().threads);
  Context& holder = x.on_gpu || h.on_gpu || y.on_gpu ? context : host;
  runtime::Workspace work(holder);
  const ConstView x_held = work.in(x);
  const ConstView h_held = work.in(h);
  const View result = work.out(y);
  const int x_bits = bits_of(holder, x_held);
  const int h_bits = bits_of(holder, h_held);
  const DigitSizes sizes =
      digit_sizes(x_bits, h_bits, static_cast<double>(x.size()), static_cast<double>(h.size()));
  const View x_digits = work.take(Element::f64, x.shape);
  const View h_digits = work.take(Element::f64, h.shape);
  const View convolved = work.take(Element::f64, y.shape);
  const bool is_lone_pair = x_bits <= sizes.x && h_bits <= sizes.h;
  auto* const totals =
      static_cast<Total*>(work.take(Element::u8, {is_lone_pair ? 0 : y.size(), sizeof(Total)}).data);
  const auto take = [&](const ConstView& values, unsigned shift, unsigned bits, const View& digits) {
    for_each(holder, values.size(), TakeDigit{Integers(values), shift, bits, digits.as<double>()});
  };
  ConvolveMethod method = wanted;
  for (int x_shift = 0; x_shift < x_bits; x_shift += sizes.x) {
    take(x_held, x_shift, sizes.x, x_digits);
    for (int h_shift = 0; h_shift < h_bits; h_shift += sizes.h) {
      take(h_held, h_shift, sizes.h, h_digits);
      method = convolve_floats(context, x_digits, h_digits, convolved, wanted);
      const bool is_last = x_shift + sizes.x >= x_bits && h_shift + sizes.h >= h_bits;
      with_real(y.element, [&]<class Real>() {
        for_each(holder, y.size(),
                 AddDigits<Real>{convolved.as<double>(), x_shift + h_shift, totals,
                                 is_last ? result.as<Real>() : nullptr});
      });
    }
  }
  work.finish();
  return method;
}

}  // namespace gridstride::grid
