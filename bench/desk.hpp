/// The market that gridstride and QuantLib both start from, for one ten-year Bermudan that is first callable
/// in a year: ten swap rates and its nine co-terminal swaptions.
#pragma once

#include <array>

namespace desk {

inline constexpr int years = 10;
inline constexpr int paths = 1 << 17;
inline constexpr int training_paths = 1 << 15;
inline constexpr double strike = 0.04;
inline constexpr double displacement = 0.03;
inline constexpr double correlation_decay = 0.05;
inline constexpr int factors = 3;
/// For 1 to 10 years.
inline constexpr std::array<double, years> swap_rates{0.042,  0.041,  0.0407, 0.0405, 0.0405,
                                                      0.0405, 0.0406, 0.0406, 0.0407, 0.0408};
/// For expiries of 1 to 9 years.
inline constexpr std::array<double, years - 1> volatilities{0.0099, 0.0100, 0.0100, 0.0099, 0.0098,
                                                            0.0098, 0.0097, 0.0095, 0.0095};

}  // namespace desk
