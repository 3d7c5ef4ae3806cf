#include <numeric>

#include "core/views.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/grids.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Poisson = OnBackend;
using std::numbers::pi;
constexpr auto multigrid = PoissonMethod::multigrid;

struct Problem {
  Shape shape;
  PoissonOptions options;
  std::vector<double> fixed = std::vector<double>(count_of(shape), NAN);
  std::vector<double> source = std::vector<double>(fixed.size());
  std::vector<double> u = source;

  PoissonResult solve(Context& context) {
    return poisson(context, {fixed.data(), shape}, {source.data(), shape}, {u.data(), shape}, options);
  }

  [[nodiscard]] bool periodic(std::size_t axis) const {
    return options.sides[axis % options.sides.size()] == Sides::periodic;
  }

  [[nodiscard]] std::vector<double> laplacian_of(const std::vector<double>& v) const {
    const Shape strides = strides_of(shape);
    std::vector<double> result(v.size());
    for_indices(shape, [&](std::int64_t flat, const Shape& index) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const std::int64_t n = shape[axis];
        const double spacing = options.spacing[axis % options.spacing.size()];
        for (std::int64_t other : {index[axis] - 1, index[axis] + 1}) {
          if (other < 0 || other == n)
            other = periodic(axis) || n == 1 ? (other + n) % n : (2 * index[axis]) - other;
          result[flat] += (v[flat + ((other - index[axis]) * strides[axis])] - v[flat]) / (spacing * spacing);
        }
      }
    });
    return result;
  }

  /// Makes noise the solution, with the nodes that `is_fixed` picks. Returns it.
  template <class IsFixed>
  std::vector<double> plant(const IsFixed& is_fixed) {
    auto exact = noise<double>(std::ssize(u));
    const double mean = std::reduce(exact.begin(), exact.end()) / static_cast<double>(exact.size());
    for (double& value : exact) value -= mean;
    source = laplacian_of(exact);
    for_indices(shape, [&](std::int64_t flat, const Shape& index) {
      fixed[flat] = is_fixed(index) ? exact[flat] : NAN;
    });
    return exact;
  }

  /// Two plates one node thick in a grounded box, on no coarse grid's lines.
  static Problem capacitor(const Shape& shape, const PoissonOptions& options = {}) {
    Problem problem{shape, options};
    problem.fixed = sampled<double>(shape, [&](const Shape& index) -> double {
      bool inside = true;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {  // NOLINT(modernize-loop-convert): two lists
        if (index[axis] == 0 || index[axis] == shape[axis] - 1) return 0;
        inside = inside && std::abs((2 * index[axis]) - shape[axis]) < shape[axis] / 2;
      }
      if (inside && index[0] == (2 * (shape[0] / 5)) + 1) return 1;
      return inside && index[0] == (2 * (3 * shape[0] / 10)) + 1 ? -1 : NAN;
    });
    return problem;
  }
};

TEST_P(Poisson, BothMethodsSolveABoxWithAnySides) {
  // Along each axis: fixed low and high by bits, or 4 for periodic.
  for (const Shape& kinds :
       {Shape{3, 3}, {0, 0}, {1, 2}, {4, 3}, {4, 4}, {2, 4}, {3, 4, 0}, {4, 1, 3}, {0, 4, 0}, {2}}) {
    for (const std::int64_t odd : {0, 1}) {
      Problem problem{{}, {.spacing = {}, .sides = {}, .tolerance = 1e-13}};
      Shape shape;
      for (const std::int64_t kind : kinds) {
        shape.push_back(14 - (4 * std::ssize(shape)) + odd);
        problem.options.spacing.push_back(0.1 * static_cast<double>(shape.size()));
        problem.options.sides.push_back(kind == 4 ? Sides::periodic : Sides::neumann);
      }
      problem = {shape, problem.options};
      const auto exact = problem.plant([&](const Shape& index) {
        bool on_side = false;
        for (std::size_t k = 0; k < kinds.size(); ++k)
          on_side = on_side || (kinds[k] % 2 == 1 && index[k] == 0) ||
                    (kinds[k] % 4 >= 2 && index[k] == shape[k] - 1);
        return on_side;
      });
      SCOPED_TRACE(::testing::PrintToString(kinds) + ::testing::PrintToString(shape));
      const PoissonResult direct = problem.solve(context());
      EXPECT_EQ(direct.method, PoissonMethod::transforms);
      EXPECT_EQ(direct.iterations, 1);
      EXPECT_LT(largest_difference(problem.u, exact), 1e-12);
      problem.options.method = multigrid;
      EXPECT_LE(problem.solve(context()).iterations, 16);
      EXPECT_LT(largest_difference(problem.u, exact), 1e-10);
    }
  }
}

TEST_P(Poisson, FixedNodesMayLieAnywhere) {
  for (int trial = 0; trial < 40; ++trial) {
    std::mt19937 bits(trial);
    Shape shape;
    PoissonOptions options{.spacing = {}, .sides = {}, .tolerance = 1e-13};
    for (int axis = 0; axis < 2 + (trial % 2); ++axis) {
      shape.push_back(static_cast<std::int64_t>(bits() % (trial % 2 == 0 ? 40 : 12)) + (axis == 1 ? 2 : 1));
      options.spacing.push_back(std::pow(2, bits() % 4));
      options.sides.push_back(bits() % 2 == 0 ? Sides::periodic : Sides::neumann);
    }
    Problem problem{shape, options};
    const unsigned rarity = 1U << (trial % 8);
    const auto exact = problem.plant([&](const Shape&) { return bits() % rarity == 0; });
    EXPECT_LE(problem.solve(context()).iterations, 24) << trial;
    EXPECT_LT(largest_difference(problem.u, exact), 1e-8) << trial;
  }
}

TEST_P(Poisson, ConvergesAtSecondOrder) {
  // Fixed at y = 0 and on a disc, and with zero slope on the other three sides.
  const auto error = [&](std::int64_t n) {
    const double h = 1 / static_cast<double>(n - 1);
    Problem problem{{n, n}, {.spacing = {h}}};
    std::vector<double> exact(n * n);
    for_indices(problem.shape, [&](std::int64_t flat, const Shape& index) {
      const double y = static_cast<double>(index[0]) * h;
      const double x = static_cast<double>(index[1]) * h;
      exact[flat] = std::cos(pi * x) * std::sin(pi * y / 2);
      problem.source[flat] = -1.25 * pi * pi * exact[flat];
      if (y == 0 || std::hypot(x - 0.4, y - 0.5) < 0.2) problem.fixed[flat] = exact[flat];
    });
    problem.solve(context());
    return largest_difference(problem.u, exact);
  };
  EXPECT_NEAR(std::log2(error(41) / error(81)), 2, 0.1);
}

TEST_P(Poisson, IterationsHardlyGrowWithTheGridOrItsStretch) {
  for (const Problem& given :
       {Problem::capacitor({33, 33}), Problem::capacitor({200, 257}), Problem::capacitor({30, 33, 31}),
        Problem::capacitor({90, 70}, {.spacing = {1, 300}}),
        Problem::capacitor({90, 70}, {.spacing = {1e6, 1}})})
    EXPECT_LE(Problem(given).solve(context()).iterations, 11);
}

TEST_P(Poisson, ReportsTheTrueResidualWithTheSameBitsOnAnySplit) {
  Problem problem = Problem::capacitor({150, 530}, {.spacing = {0.5, 0.7}, .tolerance = 1e-5});
  const PoissonResult result = problem.solve(context());
  auto given = problem.fixed;
  std::ranges::replace_if(given, [](double value) { return std::isnan(value); }, 0);
  const auto norm = [&](const std::vector<double>& v) {
    const auto curved = problem.laplacian_of(v);
    double total = 0;
    for (std::size_t k = 0; k < v.size(); ++k)
      total += std::isnan(problem.fixed[k]) ? curved[k] * curved[k] : 0;
    return std::sqrt(total);
  };
  EXPECT_NEAR(result.residual / (norm(problem.u) / norm(given)), 1, 1e-8);
  EXPECT_LE(result.residual, 1e-5);
  Problem again = problem;
  Context other = split(3);
  again.solve(other);
  EXPECT_TRUE(same_bits(again.u, problem.u));
}

TEST_P(Poisson, TakesAnyScaleAndF32) {
  Problem problem = Problem::capacitor({20, 21});
  problem.solve(context());
  for (const double scale : {0x1p-700, 0x1p700}) {
    Problem scaled = problem;
    for (double& value : scaled.fixed) value *= scale;
    scaled.solve(context());
    for (double& value : scaled.u) value /= scale;
    EXPECT_LT(largest_difference(scaled.u, problem.u), 1e-12);
  }
  const std::vector<float> fixed(problem.fixed.begin(), problem.fixed.end());
  std::vector<float> u(fixed.size());
  const auto solve = [&](const PoissonOptions& options) {
    return poisson(context(), {fixed.data(), problem.shape}, {}, {u.data(), problem.shape}, options);
  };
  EXPECT_GT(solve({}).residual, 1e-9);
  EXPECT_LT(largest_difference(u, problem.u), 4e-8);
  EXPECT_THAT([&] { solve({.tolerance = 1e-10}); },
              ::testing::ThrowsMessage<NotConverged>(::testing::HasSubstr("rounding in f32")));
}

TEST_P(Poisson, OffsetsCostNoAccuracy) {
  Problem plain = Problem::capacitor({40, 41});
  Problem raised = plain;
  for (double& value : raised.fixed) value += 1e6;
  plain.solve(context());
  raised.solve(context());
  for (double& value : raised.u) value -= 1e6;
  EXPECT_LT(largest_difference(raised.u, plain.u), 1e-8);

  for (const auto method : {multigrid, PoissonMethod::transforms}) {
    Problem singular{{3, 500}, {.tolerance = 1e-13, .method = method, .balance = true}};
    const auto exact = singular.plant([](const Shape&) { return false; });
    for (double& value : singular.source) value += 1e8;
    singular.solve(context());
    EXPECT_LT(largest_difference(singular.u, exact), 1e-4);  // the source keeps eight digits
  }
}

TEST_P(Poisson, ATinyRightSideIsNotRounding) {
  Problem problem{{5, 9}, {.spacing = {3e7, 1}}};
  std::fill_n(problem.fixed.begin(), 9, 1);
  std::fill_n(problem.fixed.rbegin(), 9, 2);
  problem.solve(context());
  EXPECT_NEAR(problem.u[22], 1.5, 1e-9);
}

TEST_P(Poisson, SaysWhyItCannotSolve) {
  using ::testing::HasSubstr;
  using ::testing::ThrowsMessage;
  EXPECT_THAT([&] { Problem::capacitor({30, 30}, {.max_iterations = 2}).solve(context()); },
              ThrowsMessage<NotConverged>(HasSubstr("after 2 iterations")));
  EXPECT_THAT([&] { Problem::capacitor({30, 30}, {.tolerance = 1e-30}).solve(context()); },
              ThrowsMessage<NotConverged>(HasSubstr("rounding")));
  EXPECT_THAT([&] { Problem::capacitor({30, 30}, {.method = PoissonMethod::transforms}).solve(context()); },
              Refuses("plain box"));

  Problem problem{{6, 7}, {}};
  const auto exact = problem.plant([](const Shape&) { return false; });
  for (double& value : problem.source) value += 0.25;
  EXPECT_THAT([&] { problem.solve(context()); }, Refuses("must balance", "0.25"));
  problem.options.balance = true;
  EXPECT_TRUE(problem.solve(context()).singular);
  EXPECT_LT(largest_difference(problem.u, exact), 1e-13);
  problem.source[3] = NAN;
  EXPECT_THAT([&] { problem.solve(context()); }, Refuses("not finite"));
}

ON_BOTH_DEVICES(Poisson);

}  // namespace
}  // namespace gridstride
