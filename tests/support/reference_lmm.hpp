/// The market model as docs/reference/model.md writes it, sharing no code with the engine, and its Greeks by
/// complex step.
#pragma once

#include <cstdint>
#include <vector>

#include "gridstride/rates.hpp"

namespace gridstride::testing {

/// A model with every list at full length, a book with every strike given, and draws to replay.
struct Case {
  LiborMarketModel model;
  std::vector<Trade> book;
  Simulation simulation;
};

struct Shape {
  int periods;
  int factors;
  Scheme scheme;
  int trades = 12;
  int paths = 37;
  double volatility = 0.25;
  bool even_periods = false;
};

/// Uneven periods by default, some negative rates, and trades of every type.
Case random_case(const Shape& shape, std::uint64_t seed);

std::vector<double> reference_prices(const Case& test);
double reference_delta(const Case& test, int period);
double reference_vega(const Case& test, int slot);

}  // namespace gridstride::testing
