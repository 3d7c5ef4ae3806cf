/// The market in which gridstride and its peers price one-year options struck at the spot.
#pragma once

namespace options {

inline constexpr double spot = 100;
inline constexpr double rate = 0.03;
inline constexpr double dividend = 0.01;
inline constexpr double volatility = 0.2;
inline constexpr double v0 = 0.04;
inline constexpr double kappa = 2;
inline constexpr double theta = 0.05;
inline constexpr double xi = 0.3;
inline constexpr double rho = -0.7;
/// Of the Asians and the barrier.
inline constexpr int dates = 252;
/// Down and out.
inline constexpr double barrier = 90;
/// Heston's European takes this many.
inline constexpr int steps = 50;

}  // namespace options
