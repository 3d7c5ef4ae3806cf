/// Giles' benchmark: fifteen ten-year payer swaptions on a flat curve of 80 quarterly forwards.
#pragma once

#include <array>

#include "report.hpp"

namespace giles {

inline constexpr int periods = 80;
inline constexpr int steps = 40;
inline constexpr double accrual = 0.25;
inline constexpr double forward = 0.05;
inline constexpr double volatility = 0.2;
inline constexpr double notional = 100;
/// The book has a swaption for each pair of these.
inline constexpr std::array<int, 5> tenor_periods{4, 8, 20, 28, 40};
inline constexpr std::array<double, 3> strikes{0.045, 0.05, 0.055};

}  // namespace giles
