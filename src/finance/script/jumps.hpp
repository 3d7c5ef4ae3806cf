/// The part of a derivative that comes from paths crossing a condition, by smoothed perturbation analysis
/// (Gong and Ho, 1987).
///
/// A condition is true where its margin is above zero. It adds to a derivative the mean of three things
/// multiplied: the size of the jump, the margin's own derivative, and a kernel that stands for the margin's
/// density at zero. The size is found by valuing the path again with the condition turned over, so it is
/// right whatever the script does with the condition. A path does that for just one of the conditions that it
/// comes near, which it picks at random. Prices are never smoothed.
#pragma once

#include "finance/script/graph/replay.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride::finance::script {

struct Jump {
  /// A margin that can stick at zero has a density on one side only, so its kernel keeps to that side.
  /// Otherwise it takes each side by itself, or if nothing in the payoff can bend just there, takes the two
  /// `across` zero.
  enum class Side : std::uint8_t { across, both, below, above };

  Value margin;
  Value truth;
  double time;
  Side side;
};

/// Returns the half-width of a kernel, in standard deviations of its margin. It shrinks as the fifth root of
/// the paths, so that the bias, which goes as its square, stays at about a third of the noise. Sobol's points
/// can leave far less noise, so they take a narrower kernel.
double bandwidth_for(const Simulation& simulation, std::int64_t paths);

/// Returns each kernel's half-width. A jump's size changes over as short a distance as the margin moves
/// between one condition and the next, so conditions on close dates have narrow kernels.
std::vector<double> half_widths(std::span<const Jump> jumps, std::span<const double> scales,
                                double bandwidth);

/// Returns the scale on which a margin's density changes, from a pilot's samples, or zero if they hardly
/// vary.
double margin_scale(std::vector<float> samples, Jump::Side side);

/// The condition that a path has picked, and what the adjoint of its margin gains.
struct PickedJump {
  Value number;
  Value seed;
};

/// The `blocks` compute `value`, and the jumps are in the order of their nodes. `uniform` is a uniform draw.
PickedJump pick_jump(Replay& replay, Blocks blocks, const Value& value, std::span<const Jump> jumps,
                     std::span<const double> scales, std::span<const double> widths, const Value& uniform);

}  // namespace gridstride::finance::script
