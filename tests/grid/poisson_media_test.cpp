/// Coefficients, the Helmholtz term, axisymmetry, slopes and charges, against closed forms and planted
/// solutions.
#include <numeric>

#include "core/views.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/grids.hpp"

namespace gridstride {
namespace {

using namespace testing;
using PoissonMedia = OnBackend;
using std::numbers::pi;

struct Medium {
  Shape shape;
  PoissonOptions options{};
  std::vector<double> fixed = std::vector<double>(count_of(shape), NAN);
  std::vector<double> c = std::vector<double>(fixed.size(), 1);
  std::vector<double> source = std::vector<double>(fixed.size());
  std::vector<double> u = source;

  template <class Formula>
  [[nodiscard]] std::vector<double> on_nodes(const Formula& formula) const {
    return sampled<double>(shape, [&](const Shape& at) {
      return formula(static_cast<double>(at[0]), static_cast<double>(at.back()));
    });
  }

  PoissonResult solve(Context& context) {
    PoissonOptions own = options;
    if (std::ranges::min(c) < std::ranges::max(c)) own.coefficient = ConstView(c.data(), shape);
    return poisson(context, {fixed.data(), shape}, {source.data(), shape}, {u.data(), shape}, own);
  }

  /// Sets the source that makes `exact` the solution on a Cartesian grid.
  void plant(const std::vector<double>& exact, const std::vector<double>& helmholtz = {}) {
    const Shape strides = strides_of(shape);
    for_indices(shape, [&](std::int64_t node, const Shape& index) {
      source[node] = (helmholtz.empty() ? options.helmholtz.uniform : helmholtz[node]) * exact[node];
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t n = shape[axis];
        const bool wraps = n == 1 || options.sides[axis % options.sides.size()] == Sides::periodic;
        for (std::int64_t place : {index[axis] - 1, index[axis] + 1}) {
          if (place < 0 || place == n) place = wraps ? (place + n) % n : (2 * index[axis]) - place;
          const std::int64_t other = node + ((place - index[axis]) * strides[axis]);
          source[node] += 2 / ((1 / c[node]) + (1 / c[other])) * (exact[other] - exact[node]) /
                          std::pow(options.spacing[axis % options.spacing.size()], 2);
        }
      }
    });
  }
};

TEST_P(PoissonMedia, FindsAPlantedSolutionOnAnyGrid) {
  for (int trial = 0; trial < 48; ++trial) {
    std::mt19937 bits(trial);
    Shape shape;
    PoissonOptions options{.spacing = {}, .sides = {}, .tolerance = 1e-13};
    const int rank = 1 + (trial % 3);
    for (int axis = 0; axis < rank; ++axis) {
      shape.push_back(static_cast<std::int64_t>(bits() % (rank < 3 ? 30 : 9)) + (axis == 0 ? 2 : 1));
      options.spacing.push_back(std::pow(2, bits() % 3));
      options.sides.push_back(bits() % 2 == 0 ? Sides::periodic : Sides::neumann);
    }
    Medium medium{shape, options};
    auto exact = noise<double>(count_of(shape), trial);
    const double mean = std::reduce(exact.begin(), exact.end()) / static_cast<double>(exact.size());
    std::vector<double> helmholtz(exact.size());
    for (std::size_t node = 0; node < exact.size(); ++node) {
      exact[node] -= mean;
      medium.c[node] = 1 + static_cast<double>(bits() % 8);
      if (trial % 4 > 1 && bits() % 16 == 0) medium.fixed[node] = exact[node];
      if (trial % 2 == 1) helmholtz[node] = -0.01 * static_cast<double>(1 + (bits() % 4));
    }
    medium.options.helmholtz = ConstView(helmholtz.data(), shape);
    medium.plant(exact, helmholtz);
    EXPECT_LE(medium.solve(context()).iterations, 24) << trial;
    EXPECT_LT(largest_difference(medium.u, exact), 1e-8) << trial;
  }
}

TEST_P(PoissonMedia, LayersAddUpAsCapacitorsInSeries) {
  for (const double contrast : {1e6, 1e-6, 1e12}) {
    Medium medium{{70, 9}, {.spacing = {0.1, 0.3}, .report = ElectrodeReport::capacitance}};
    medium.c =
        medium.on_nodes([&](double y, double) { return static_cast<int>(y / 6.5) % 2 == 1 ? contrast : 1; });
    std::fill_n(medium.fixed.begin(), 9, 0);
    std::fill_n(medium.fixed.rbegin(), 9, 2);
    std::vector<double> resistance{0};
    for (int row = 1; row < 70; ++row)
      resistance.push_back(resistance.back() +
                           (0.05 * ((1 / medium.c[9 * row]) + (1 / medium.c[9 * (row - 1)]))));
    const PoissonResult result = medium.solve(context());
    const auto exact = medium.on_nodes(
        [&](double y, double) { return 2 * resistance[static_cast<int>(y)] / resistance.back(); });
    EXPECT_LT(largest_difference(medium.u, exact), 1e-8) << contrast;
    const double capacitance = 8 * 0.3 / resistance.back();
    ASSERT_EQ(result.electrodes.size(), 2);
    EXPECT_NEAR(result.electrodes[0].charge / capacitance, -2, 1e-6);
    EXPECT_NEAR(result.electrodes[1].charge / capacitance, 2, 1e-6);
    EXPECT_NEAR(result.capacitance[0][1] / capacitance, -1, 1e-6);
    EXPECT_NEAR(result.capacitance[1][1] / capacitance, 1, 1e-6);
  }
}

TEST_P(PoissonMedia, AGoodConductorCarriesItsChargeAtAnyOffset) {
  Medium medium{{41, 5}, {.report = ElectrodeReport::charges}};
  medium.c = medium.on_nodes([](double y, double) { return std::abs(y - 20) < 10 ? 1 : 1e12; });
  std::fill_n(medium.fixed.begin(), 5, 301);
  std::fill_n(medium.fixed.rbegin(), 5, 300);
  const auto electrodes = medium.solve(context()).electrodes;
  EXPECT_NEAR(electrodes[0].charge, 4.0 / 19, 1e-7);
  EXPECT_NEAR(electrodes[1].charge, -4.0 / 19, 1e-7);

  // This limit lets u be found, and leaves one iteration for the rest that the charges need.
  medium.options.report = ElectrodeReport::none;
  medium.options.max_iterations = medium.solve(context()).iterations + 1;
  medium.options.report = ElectrodeReport::charges;
  EXPECT_THAT([&] { medium.solve(context()); },
              ::testing::ThrowsMessage<NotConverged>(::testing::HasSubstr("limit on iterations")));
}

TEST_P(PoissonMedia, ARingWithNoFixedNodeSharesACurrentBetweenItsInsulators) {
  Medium medium{{200}, {.sides = {Sides::periodic}}};
  medium.c[50] = 1e-12;
  medium.c[150] = 3e-12;
  medium.source[0] = 1;
  medium.source[100] = -1;
  medium.solve(context());
  EXPECT_NEAR((medium.u[100] - medium.u[0]) * 4e-12, 1, 1e-8);
}

TEST_P(PoissonMedia, JumpsOfAMillionCostFewIterationsAndNoBits) {
  for (const double contrast : {1e6, 1e-6}) {
    Medium medium{{150, 131}};
    medium.c = medium.on_nodes([&](double y, double x) {
      return std::hypot(y - 40.3, x - 81) < 21 || y + (0.3 * x) > 130 ? contrast : 1;
    });
    std::fill_n(medium.fixed.begin(), 131, 1);
    std::fill_n(medium.fixed.rbegin(), 60, -1);
    EXPECT_LE(medium.solve(context()).iterations, 17);
    Medium again = medium;
    Context other = split(3);
    again.solve(other);
    EXPECT_TRUE(same_bits(again.u, medium.u));
  }
}

// No coarse grid can follow these, and an error in an island's level hardly shows in the residual.
TEST_P(PoissonMedia, IslandsOfSingleNodesGetTheirLevels) {
  for (const Shape& shape : {Shape{60, 61}, {14, 15, 16}}) {
    Medium medium{shape};
    const auto draws = noise<double>(count_of(shape));
    std::ranges::transform(draws, medium.c.begin(),
                           [&](double draw) { return draw > (shape.size() == 2 ? 0 : 0.5) ? 1e6 : 1; });
    const auto exact = medium.on_nodes([](double y, double x) { return 1 + std::sin(y / 9) + (x / 50); });
    std::copy_n(exact.begin(), shape.back(), medium.fixed.begin());
    medium.plant(exact);
    medium.solve(context());
    EXPECT_LT(largest_difference(medium.u, exact), 1e-6);
  }
}

TEST_P(PoissonMedia, SolvesWavesAndScreeningByBothMethods) {
  // At 2, a tridiagonal solver would meet a pivot of exactly zero.
  for (const double helmholtz : {-0.3, 0.043, 2.0}) {
    for (const Shape& shape : {Shape{39}, {23, 21}, {7, 7, 8}}) {
      Medium medium{shape, {.helmholtz = helmholtz}};
      const auto exact = noise<double>(count_of(shape));
      std::copy_n(exact.begin(), count_of(shape) / shape[0], medium.fixed.begin());
      medium.plant(exact);
      EXPECT_EQ(medium.solve(context()).method, PoissonMethod::transforms);
      EXPECT_LT(largest_difference(medium.u, exact), 1e-8) << helmholtz;
      if (helmholtz > 1) continue;
      medium.options.method = PoissonMethod::multigrid;
      medium.solve(context());
      EXPECT_LT(largest_difference(medium.u, exact), 1e-6) << helmholtz;
    }
  }
  Medium resonant{{11}, {.helmholtz = 4 * std::pow(std::sin(pi / 20), 2)}};
  resonant.fixed.front() = 1;
  resonant.fixed.back() = 0;
  EXPECT_THAT([&] { resonant.solve(context()); },
              ::testing::ThrowsMessage<NotConverged>(::testing::HasSubstr("resonance")));
}

TEST_P(PoissonMedia, AnAxisymmetricBesselModeConvergesAtSecondOrder) {
  const auto error = [&](std::int64_t n) {
    const double h = 1 / static_cast<double>(n - 1);
    Medium medium{{n, n}, {.spacing = {h}, .axisymmetric = true}};
    const auto exact = medium.on_nodes(
        [&](double z, double r) { return std::cyl_bessel_j(0, 2 * h * r) * std::exp(-2 * h * z); });
    std::copy_n(exact.begin(), n, medium.fixed.begin());
    const auto on_top =
        sampled<double>({n}, [&](const Shape& at) { return -2 * exact[((n - 1) * n) + at[0]]; });
    const auto on_wall = sampled<double>(
        {n}, [&](const Shape& at) { return -2 * std::cyl_bessel_j(1, 2) * exact[at[0] * n]; });
    medium.options.slopes = {{0, true, on_top}, {-1, true, on_wall}};
    EXPECT_LE(medium.solve(context()).iterations, 12);
    return largest_difference(medium.u, exact);
  };
  EXPECT_NEAR(std::log2(error(31) / error(61)), 2, 0.1);
}

TEST_P(PoissonMedia, ACoaxialCableHasItsCapacitance) {
  Medium medium{{5, 201},
                {.spacing = {0.5, 0.01},
                 .coefficient = 8.85e-12,
                 .axisymmetric = true,
                 .inner_radius = 1,
                 .report = ElectrodeReport::charges}};
  medium.fixed =
      medium.on_nodes([](double, double r) -> double { return r == 0 || r == 200 ? 5 - (r / 40) : NAN; });
  const auto electrodes = medium.solve(context()).electrodes;
  EXPECT_NEAR(electrodes[0].charge / (5 * 2 * pi * 8.85e-12 * 2 / std::log(3)), 1, 1e-5);
  EXPECT_EQ(electrodes[1].first_node, (Shape{0, 200}));
  EXPECT_EQ(electrodes[1].nodes, 5);

  // The same charge, given as a slope on the inner wall, raises it to the same potential.
  for (int row = 0; row < 5; ++row) medium.fixed[201 * row] = NAN;
  medium.options.slopes = {{1, false, 5 / std::log(3)}};
  medium.solve(context());
  EXPECT_NEAR(medium.u[0], 5, 1e-4);
}

TEST_P(PoissonMedia, SlopesBalanceASourceWithNoFixedNode) {
  Medium medium{
      {9, 12},
      {.spacing = {0.25, 0.5}, .coefficient = 3, .slopes = {{0, true, 4}, {1, false, -1}, {1, true, 1}}}};
  auto exact = medium.on_nodes([](double y, double x) { return (y * y / 16) + (x / 2); });
  const double mean = std::reduce(exact.begin(), exact.end()) / static_cast<double>(exact.size());
  for (double& value : exact) value -= mean;
  std::ranges::fill(medium.source, 6);
  EXPECT_TRUE(medium.solve(context()).singular);
  EXPECT_LT(largest_difference(medium.u, exact), 1e-12);
  medium.options.slopes.pop_back();
  EXPECT_THAT([&] { medium.solve(context()); }, Refuses("must balance"));
}

TEST_P(PoissonMedia, TheCapacitanceMatrixIsSymmetricAndGivesTheCharges) {
  Medium medium{{30, 40},
                {.sides = {Sides::neumann, Sides::periodic}, .report = ElectrodeReport::capacitance}};
  medium.c = medium.on_nodes([](double y, double) { return y > 12 ? 4 : 1; });
  // The first plate crosses the periodic seam, and the second is a diagonal.
  medium.fixed = medium.on_nodes([](double y, double x) -> double {
    if (y == 5 && (x < 4 || x > 33)) return 2;
    if (y == x && y > 10 && y < 20) return -1;
    return y == 29 ? 0.5 : NAN;
  });
  const PoissonResult result = medium.solve(context());
  ASSERT_EQ(result.capacitance.size(), 3);
  for (int i = 0; i < 3; ++i) {
    double charge = 0;
    for (int j = 0; j < 3; ++j) {
      charge += result.capacitance[i][j] * result.electrodes[j].potential;
      EXPECT_NEAR(result.capacitance[i][j], result.capacitance[j][i], 1e-8);
    }
    EXPECT_NEAR(charge, result.electrodes[i].charge, 1e-8);
  }
  const auto labels = sampled<std::int32_t>(medium.shape, [&](const Shape& at) {
    return at[0] < 29 && !std::isnan(medium.fixed[(40 * at[0]) + at[1]]) ? 7 : 0;
  });
  medium.options.electrodes = {labels.data(), medium.shape};
  const PoissonResult joined = medium.solve(context());
  EXPECT_EQ(joined.electrodes[0].number, 7);
  EXPECT_NEAR(joined.capacitance[0][0], result.capacitance[2][2], 1e-8);
}

TEST_P(PoissonMedia, RefusesWhatHasNoMeaning) {
  const auto solving = [&](const PoissonOptions& options, double c = 1) {
    return [=, this] {
      Medium medium{{4, 5}, options};
      medium.fixed[0] = 1;
      medium.c[7] = c;
      medium.solve(context());
    };
  };
  EXPECT_THAT(solving({}, 0), Refuses("above zero"));
  EXPECT_THAT(solving({}, 1e20), Refuses("varies by a factor"));
  EXPECT_THAT(solving({.method = PoissonMethod::transforms}, 2), Refuses("plain box"));
  EXPECT_THAT(solving({.sides = {Sides::periodic}, .slopes = {{0, true, 1}}}), Refuses("periodic"));
  EXPECT_THAT(solving({.axisymmetric = true, .slopes = {{1, false, 1}}}), Refuses("symmetry"));
  EXPECT_THAT(solving({.slopes = {{1, true, 1}, {-1, true, 2}}}), Refuses("twice"));
  const std::vector<double> five(5);
  EXPECT_THAT(solving({.slopes = {{1, true, five}}}), Refuses("(4,)"));
}

ON_BOTH_DEVICES(PoissonMedia);

}  // namespace
}  // namespace gridstride
