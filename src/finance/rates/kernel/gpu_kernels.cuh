/// What the launch of the rates kernel knows of it.
#pragma once

#include "finance/rates/kernel/program.hpp"
#include "montecarlo/gpu_tiles.hpp"

namespace gridstride::finance::rates {

template <class Real>
struct Workspace {
  /// [warp][value][lane]
  Real* history;
  /// The same, or null if the state is in shared memory.
  Real* state;
  Recording<Real> samples;
};

/// The price has its own kernel, which needs fewer registers. State that is off chip has one for both,
/// because code that knows its state to be in shared memory is a fifth faster.
enum class Kernel { price, greeks, off_chip };

/// The most warps in a block, which sets the registers a thread may have: 96 at 20 warps, 128 at 16 and 168
/// at 12.
template <class Real>
constexpr int max_warps(Kernel kernel, int compiled_factors, bool smile) {
  if (sizeof(Real) == 8) return kernel == Kernel::price ? 12 : 8;
  if (compiled_factors == 1) return 20;
  return kernel == Kernel::price || (compiled_factors == 3 && !smile) ? 16 : 12;
}

/// Shared memory starts with this many values for each thread, through which a warp's lanes exchange theirs.
inline constexpr int exchanged_values = 4;

/// Copies of Program::constants and Program::panel_constants among a kernel's parameters.
///
/// The register file supplies two operands a cycle, so a multiply-add on three registers takes two cycles.
/// One that takes an operand from a parameter, through a uniform register, takes one. In f64 it has two
/// anyway.
struct Constants {
  /// Before CUDA 12.1, parameters could take only 4 kB in all.
  static constexpr bool roomy = CUDART_VERSION >= 12010;
  std::array<Quad<float>, roomy ? 384 : 128> quads;
  std::array<PanelConstants, roomy ? 1280 : 160> panels;
};

template <class Real>
constexpr bool copies_constants(Kernel kernel, int compiled_factors) {
  return sizeof(Real) == 4 && kernel != Kernel::off_chip && (compiled_factors == 1 || compiled_factors == 3);
}

template <class Real>
using KernelFunction = void (*)(Program<Real>, montecarlo::Round<Real>, Workspace<Real>, Constants);

template <class Real, int factors, bool smile>
KernelFunction<Real> kernel_of(bool predictor_corrector, Kernel kernel);

}  // namespace gridstride::finance::rates
