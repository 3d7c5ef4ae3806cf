/// FFTs held in registers: of a few points in one thread, and of a whole line across a block's threads.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/complex.hpp"

namespace gridstride::fourier {

template <class Real>
__device__ __forceinline__ void butterfly(Complex<Real>& a, Complex<Real>& b, Complex<Real>& c,
                                          Complex<Real>& d) {
  const Complex<Real> sum = a + c;
  const Complex<Real> difference = a - c;
  const Complex<Real> odd_sum = b + d;
  const Complex<Real> turned = times_i(d - b);
  a = sum + odd_sum;
  b = difference + turned;
  c = sum - odd_sum;
  d = difference - turned;
}

/// Transforms 2, 4, 8 or 16 points in place. The last two sizes are factored as 4 × 2 and 4 × 4.
template <class Real, std::size_t count>
__device__ __forceinline__ void transform(std::array<Complex<Real>, count>& z) {
  constexpr Real cosine = 0.92387953251128675613;
  constexpr Real sine = 0.38268343236508977173;
  constexpr Real root = std::numbers::sqrt2 / 2;
  constexpr int rest = count / 4;
  GS_UNROLL
  for (int k = 0; k < rest; ++k) butterfly(z[k], z[k + rest], z[k + (2 * rest)], z[k + (3 * rest)]);
  if constexpr (count == 2) z = {z[0] + z[1], z[0] - z[1]};
  if constexpr (count == 8) {
    const std::array odd{z[1], z[3] * Complex<Real>{root, -root}, Complex<Real>{z[5].im, -z[5].re},
                         z[7] * Complex<Real>{-root, -root}};
    z = {z[0] + odd[0], z[2] + odd[1], z[4] + odd[2], z[6] + odd[3],
         z[0] - odd[0], z[2] - odd[1], z[4] - odd[2], z[6] - odd[3]};
  }
  if constexpr (count == 16) {
    z[5] = z[5] * Complex<Real>{cosine, -sine};
    z[6] = z[6] * Complex<Real>{root, -root};
    z[7] = z[7] * Complex<Real>{sine, -cosine};
    z[9] = z[9] * Complex<Real>{root, -root};
    z[10] = {z[10].im, -z[10].re};
    z[11] = z[11] * Complex<Real>{-root, -root};
    z[13] = z[13] * Complex<Real>{sine, -cosine};
    z[14] = z[14] * Complex<Real>{-root, -root};
    z[15] = z[15] * Complex<Real>{-cosine, sine};
    GS_UNROLL
    for (int k = 0; k < 16; k += 4) butterfly(z[k], z[k + 1], z[k + 2], z[k + 3]);
    const auto turned = z;
    GS_UNROLL
    for (int k = 0; k < 16; ++k) z[k] = turned[(k % 4 * 4) + (k / 4)];
  }
}

/// Stockham's FFT for a power-of-two length, in radix-16 passes and a last pass for the remaining factor. On
/// entry and exit, thread t holds the points t + j · threads. Each threadIdx.y has `abreast` lines,
/// whose threads follow one another along x.
template <class Real, int length, int abreast = 1>
struct Line {
  static constexpr int threads = length / 16;

  std::array<Complex<Real>, 16> z;
  /// The twiddle factors, from line_twiddles().
  const Complex<Real>* twiddles;

  /// Returns an index with one element of padding after every 16, which avoids bank conflicts.
  __device__ static constexpr unsigned padded(unsigned place) { return place + (place / 16); }

  /// Returns padded(length) elements of shared memory. They are free between transforms, after a barrier().
  __device__ static Complex<Real>* shared() {
    extern __shared__ int4 memory[];  // NOLINT(*-avoid-c-arrays)
    return reinterpret_cast<Complex<Real>*>(memory) +
           (((threadIdx.y * abreast) + (abreast > 1 ? threadIdx.x / threads : 0)) * padded(length));
  }
  __device__ static void barrier() { threads > 32 ? __syncthreads() : __syncwarp(); }
  __device__ static unsigned thread() { return abreast > 1 ? threadIdx.x % threads : threadIdx.x; }
  __device__ static int place(int j) { return static_cast<int>(thread()) + (j * threads); }

  /// `done` is the product of the radices so far.
  template <int done = 1>
  __device__ __forceinline__ void forward() {
    constexpr int radix = length / done < 16 ? length / done : 16;
    GS_UNROLL
    for (int first = 0; first < 16 / radix; ++first) pass<done, radix>(first);
    if constexpr (done * radix < length) {
      Complex<Real>* const to = shared() + padded((thread() / done * done * 16) + (thread() % done));
      const Complex<Real>* const from = shared() + padded(thread());
      barrier();
      GS_UNROLL
      for (int j = 0; j < 16; ++j) store(to + padded(j * done), z[j]);
      barrier();
      GS_UNROLL
      for (int j = 0; j < 16; ++j) z[j] = load(from + padded(j * threads));
      forward<done * radix>();
    }
  }

  /// Computes the unscaled inverse, by swapping real and imaginary parts around a forward transform.
  __device__ __forceinline__ void inverse() {
    for (Complex<Real>& point : z) point = {point.im, point.re};
    forward();
    for (Complex<Real>& point : z) point = {point.im, point.re};
  }

 private:
  template <int done, int radix>
  __device__ __forceinline__ void pass(int first) {
    std::array<Complex<Real>, radix> points;
    const Complex<Real>* const powers = twiddles + (static_cast<unsigned>(place(first)) % done);
    GS_UNROLL
    for (int r = 0; r < radix; ++r) {
      points[r] = z[first + (r * 16 / radix)];
      // Six loads give all fifteen twiddle factors, because arithmetic is cheaper here than the L1 cache.
      if (done > 1 && r % 4 != 0) points[r] = points[r] * load_constant(powers + (r % 4 * done));
      if (done > 1 && r >= 4) points[r] = points[r] * load_constant(powers + (r / 4 * 4 * done));
    }
    transform(points);
    GS_UNROLL
    for (int r = 0; r < radix; ++r) z[first + (r * 16 / radix)] = points[r];
  }
};

/// Returns the twiddle factors. For each pass, entry r · done + k is its root of unity to the power r · k.
template <class Real>
std::vector<Complex<Real>> line_twiddles(int length) {
  std::vector<Complex<Real>> table(length);
  for (int done = 16; done < length; done *= 16) {
    const int order = std::min(16 * done, length);
    for (int place = done; place < order; ++place) {
      const int power = place / done * (place % done);
      const long double angle = -2 * std::numbers::pi_v<long double> * power / order;
      table[place] = {static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
    }
  }
  return table;
}

}  // namespace gridstride::fourier
