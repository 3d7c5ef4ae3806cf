/// The solver against closed forms, and against the truncated equations summed triad by triad.
#include <complex>

#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/flows.hpp"

namespace gridstride::testing {
namespace {

using std::numbers::pi;
using FlowEquations = OnBackend;

/// Fields as sums of waves, stepped by the classical Runge–Kutta rule on the whole right-hand side.
class Galerkin {
 public:
  using Number = std::complex<double>;
  /// Vorticity, and then the scalar.
  using Waves = std::vector<Number>;

  explicit Galerkin(const FlowProblem& problem)
      : problem_(problem),
        reach_y_(static_cast<int>(problem.points[0] - 1) / 3),
        reach_x_(static_cast<int>(problem.points[1] - 1) / 3) {
    for (int my = -reach_y_; my <= reach_y_; ++my) {
      for (int mx = -reach_x_; mx <= reach_x_; ++mx)
        modes_.push_back({mx, my, 2 * pi * mx / problem.size[1], 2 * pi * my / problem.size[0]});
    }
  }

  [[nodiscard]] Waves random_waves(unsigned seed) const {
    const std::size_t count = modes_.size();
    Waves waves = noise<Number>(2 * static_cast<std::int64_t>(count), seed);
    for (const std::size_t first : {std::size_t{0}, count}) {
      for (std::size_t k = 0; k < count / 2; ++k)
        waves[first + count - 1 - k] = std::conj(waves[first + k] *= 0.3);
    }
    waves[count / 2] = 0;
    waves[count + (count / 2)] = 0.7;
    return waves;
  }

  [[nodiscard]] std::vector<double> values(const Waves& waves, int field) const {
    return on_grid(problem_, [&](double x, double y) {
      Number sum = 0;
      for (std::size_t k = 0; k < modes_.size(); ++k)
        sum += waves[(field * modes_.size()) + k] * std::polar(1.0, (modes_[k].kx * x) + (modes_[k].ky * y));
      return sum.real();
    });
  }

  [[nodiscard]] Waves advanced(Waves waves, const Waves& force, double step, int steps) const {
    const auto plus = [](Waves a, double factor, const Waves& b) {
      for (std::size_t k = 0; k < a.size(); ++k) a[k] += factor * b[k];
      return a;
    };
    while (steps-- > 0) {
      const Waves a = slope(waves, force);
      const Waves b = slope(plus(waves, step / 2, a), force);
      const Waves c = slope(plus(waves, step / 2, b), force);
      const Waves d = slope(plus(waves, step, c), force);
      waves = plus(waves, step / 6, plus(plus(a, 1, d), 2, plus(b, 1, c)));
    }
    return waves;
  }

 private:
  [[nodiscard]] Waves slope(const Waves& waves, const Waves& force) const {
    const std::size_t count = modes_.size();
    const PassiveScalar scalar = problem_.scalar.value_or(PassiveScalar{});
    const Number i(0, 1);
    Waves slopes(2 * count);
    for (std::size_t p = 0; p < count; ++p) {
      const auto [mx, my, kx, ky] = modes_[p];
      const double k2 = (kx * kx) + (ky * ky);
      if (k2 == 0) continue;
      const Number psi = -waves[p] / k2;
      const Number u = -i * ky * psi;
      const Number v = i * kx * psi;
      const double high = std::pow(k2, problem_.hyperviscosity_order);
      slopes[p] +=
          force[p] - (problem_.beta * v) -
          (((problem_.viscosity * k2) + problem_.drag + (problem_.hyperviscosity * high)) * waves[p]);
      slopes[count + p] -=
          (u * scalar.gradient_x) + (v * scalar.gradient_y) +
          (((scalar.diffusivity * k2) + (scalar.hyperdiffusivity * high)) * waves[count + p]);
      for (std::size_t q = 0; q < count; ++q) {
        if (std::abs(mx + modes_[q].mx) > reach_x_ || std::abs(my + modes_[q].my) > reach_y_) continue;
        const Number carried = i * ((u * modes_[q].kx) + (v * modes_[q].ky));
        for (const std::size_t first : {std::size_t{0}, count})
          slopes[first + p + q - (count / 2)] -= carried * waves[first + q];
      }
    }
    return slopes;
  }

  struct Mode {
    int mx;
    int my;
    double kx;
    double ky;
  };
  FlowProblem problem_;
  int reach_y_;
  int reach_x_;
  std::vector<Mode> modes_;
};

TEST_P(FlowEquations, EveryTermMatchesTheTriadSums) {
  for (const auto& points : {std::array<std::int64_t, 2>{9, 11}, {12, 7}, {4, 16}}) {
    FlowProblem problem{.points = points,
                        .size = {5, 7},
                        .viscosity = 0.02,
                        .hyperviscosity = 1e-4,
                        .hyperviscosity_order = 3,
                        .drag = 0.3,
                        .beta = 1.5,
                        .scalar = PassiveScalar{0.03, 2e-4, 0.4, -0.9},
                        .step = 0.004};
    const Galerkin reference(problem);
    const auto first = reference.random_waves(1);
    const auto force = reference.random_waves(2);
    const auto last = reference.advanced(first, force, 0.004, 25);
    const auto check = [&]<class Real>(Real tolerance) {
      const auto given = [&](const auto& waves, int field) {
        const std::vector<double> values = reference.values(waves, field);
        return std::vector<Real>(values.begin(), values.end());
      };
      const std::array fields{given(first, 0), given(first, 1), given(force, 0)};
      problem.precision = sizeof(Real) == 4 ? Precision::f32 : Precision::f64;
      problem.forcing.field = as_field(problem, fields[2]);
      Flow flow(context(), problem,
                {.vorticity = as_field(problem, fields[0]), .scalar = as_field(problem, fields[1])});
      EXPECT_TRUE(flow.advance(0.1));
      EXPECT_LT(largest_difference(field_of(flow, problem), reference.values(last, 0)), tolerance);
      EXPECT_LT(largest_difference(field_of(flow, problem, FlowField::scalar), reference.values(last, 1)),
                tolerance);
      EXPECT_TRUE(flow.warnings().empty());
    };
    check(2e-9);
    check(5e-6F);
  }
}

TEST_P(FlowEquations, TaylorGreenCellsDecayExactly) {
  const FlowProblem problem{.points = {64, 128},
                            .size = {pi, 4 * pi},
                            .viscosity = 0.01,
                            .hyperviscosity = 1e-4,
                            .drag = 0.2,
                            .step = 0.013};
  Flow flow(context(), problem, {.taylor_green = TaylorGreen{.speed = 0.5, .mode = 2}});
  flow.advance(1);
  const double speed = 0.5 * std::exp(-(0.01 * 17) - (1e-4 * 17 * 17) - 0.2);  // k = (1, 4)
  const auto expect = [&](FlowField field, const auto& formula) {
    EXPECT_LT(largest_difference(field_of(flow, problem, field), on_grid(problem, formula)), 1e-13);
  };
  expect(FlowField::u, [&](double x, double y) { return speed * std::sin(x) * std::cos(4 * y); });
  expect(FlowField::v, [&](double x, double y) { return -speed / 4 * std::cos(x) * std::sin(4 * y); });
  expect(FlowField::vorticity,
         [&](double x, double y) { return speed * 17 / 4 * std::sin(x) * std::sin(4 * y); });
  const FlowDiagnostics found = flow.diagnostics()[0];
  EXPECT_NEAR(found.energy.value, speed * speed * 17 / 128, 1e-15);
  EXPECT_NEAR(found.energy.spectrum[2], found.energy.value, 1e-15);  // shells are 2 wide
  EXPECT_EQ(found.time, 1);
  EXPECT_EQ(found.steps, 77);
}

TEST_P(FlowEquations, ARossbyWaveTravelsWest) {
  const FlowProblem problem{.points = {15, 21}, .beta = 3};
  const auto wave = [&](double time) {
    return on_grid(problem, [&](double x, double y) { return std::cos((2 * (x + (3.0 / 5 * time))) - y); });
  };
  EXPECT_LT(
      largest_difference(evolved(context(), problem, {.vorticity = as_field(problem, wave(0))}, 2), wave(2)),
      1e-13);
}

TEST_P(FlowEquations, KolmogorovShearSpinsUpExactlyHoweverLongTheStep) {
  const FlowProblem problem{
      .points = {16, 8}, .viscosity = 2, .forcing = {.kolmogorov = KolmogorovForcing{3, 2}}, .step = 0.25};
  const auto shear = [](double, double y) { return 3.0 / 8 * -std::expm1(-8 * 0.6) * std::sin(2 * y); };
  EXPECT_LT(largest_difference(evolved(context(), problem, {}, 0.6, FlowField::u), on_grid(problem, shear)),
            1e-14);
}

TEST_P(FlowEquations, VorticesAreGaussiansLessTheirMean) {
  const FlowProblem problem{.points = {96, 120}, .size = {4, 5}};
  const auto blob = [](double x, double y) {
    const double squared = std::pow(std::remainder(x - 0.1, 5), 2) + std::pow(y - 2.5, 2);
    return (2 / (pi * 0.0625) * std::exp(-squared / 0.0625)) - 0.1;
  };
  EXPECT_LT(largest_difference(evolved(context(), problem, {.vortices = {{0.1, 2.5, 2, 0.25}}}, 0),
                               on_grid(problem, blob)),
            1e-11);
}

TEST_P(FlowEquations, TheErrorFallsWithTheFourthPowerOfTheStep) {
  FlowProblem problem = stirred(32, 24);
  problem.forcing.ring.reset();
  problem.cfl.reset();
  const auto with = [&](double step) {
    problem.step = step;
    return evolved(context(), problem, eddies, 0.32);
  };
  const auto exact = with(0.001);
  EXPECT_NEAR(std::log2(largest_difference(with(0.02), exact) / largest_difference(with(0.01), exact)), 4,
              0.15);
}

TEST_P(FlowEquations, AnInviscidFlowKeepsItsInvariantsAndIsUnderResolved) {
  const FlowProblem problem{.points = {64, 64}, .beta = 1, .scalar = PassiveScalar{}, .step = 0.002};
  const auto stripes = on_grid(problem, [](double x, double) { return std::sin(x); });
  Flow flow(context(), problem, {.random = RandomSpectrum{5, 0.25}, .scalar = as_field(problem, stripes)});
  const FlowDiagnostics first = flow.diagnostics()[0];
  EXPECT_NEAR(first.energy.value, 0.25, 1e-14);
  EXPECT_GT(first.energy.spectrum[5], 1.5 * std::max(first.energy.spectrum[2], first.energy.spectrum[8]));
  EXPECT_FALSE(first.under_resolved());
  flow.advance(1);
  const FlowDiagnostics last = flow.diagnostics()[0];
  EXPECT_NEAR(last.energy.value, 0.25, 1e-10);
  EXPECT_NEAR(last.enstrophy.value / first.enstrophy.value, 1, 1e-8);
  EXPECT_NEAR(last.variance.value, 0.25, 1e-8);
  EXPECT_TRUE(last.under_resolved());
}

TEST_P(FlowEquations, SpectraSumToTheTotalsAndFluxesAreTheirRatesOfChange) {
  const FlowProblem problem{.points = {40, 27}, .size = {2 * pi, 5}, .scalar = PassiveScalar{}, .step = 1e-4};
  const auto stripes = on_grid(problem, [](double, double y) { return 1 + std::sin(y); });
  Flow flow(context(), problem, {.random = RandomSpectrum{4}, .scalar = as_field(problem, stripes)});
  std::vector<FlowDiagnostics> at;
  for (const double time : {0.0199, 0.02, 0.0201}) {
    flow.advance(time);
    at.push_back(flow.diagnostics()[0]);
  }
  const auto u = field_of(flow, problem, FlowField::u);
  const auto v = field_of(flow, problem, FlowField::v);
  EXPECT_NEAR(at[2].energy.value, (dot(context(), u, u) + dot(context(), v, v)) / (2 * 40 * 27), 1e-14);
  for (const auto quantity :
       {&FlowDiagnostics::energy, &FlowDiagnostics::enstrophy, &FlowDiagnostics::variance}) {
    const FlowQuantity& middle = at[1].*quantity;
    EXPECT_NEAR(sum(context(), middle.spectrum) / middle.value, 1, 1e-14);
    double gain = 0;
    for (std::size_t shell = 0; shell < flow.wavenumbers().size(); ++shell) {
      gain += ((at[2].*quantity).spectrum[shell] - (at[0].*quantity).spectrum[shell]) / 2e-4;
      EXPECT_NEAR(middle.flux[shell], -gain, 1e-6 * middle.value);
    }
    EXPECT_GT(std::ranges::max(middle.flux), 1e-3 * middle.value);
  }
}

TEST_P(FlowEquations, BudgetsClose) {
  FlowProblem problem = stirred(32, 32);
  problem.cfl = 0.1;
  problem.forcing.ring.reset();
  Flow flow(context(), problem, eddies);
  flow.advance(1);
  const FlowDiagnostics found = flow.diagnostics()[0];
  for (const FlowQuantity& quantity : {found.energy, found.enstrophy, found.variance}) {
    EXPECT_LT(std::max(quantity.budget.viscosity, quantity.budget.hyperviscosity), -0.01 * quantity.value);
    EXPECT_GT(std::abs(quantity.budget.forcing), 0.01 * quantity.value);
    EXPECT_LT(std::abs(quantity.budget.residual), 1e-4 * quantity.value);
  }
}

TEST_P(FlowEquations, TheRingAddsItsPowerOnAverage) {
  const FlowProblem problem{
      .points = {20, 24}, .forcing = {.ring = RingForcing{4, 2, 0.3}}, .step = 0.01, .members = 400};
  Flow flow(context(), problem, {});
  flow.advance(0.1);
  const FlowQuantity energy = ensemble_mean(flow.diagnostics()).energy;
  EXPECT_NEAR(energy.value, 0.03, 4 * 0.03 / std::sqrt(400 * 28.0));  // 56 modes, in conjugate pairs
  EXPECT_NEAR(energy.budget.forcing, energy.value, 1e-10);
  EXPECT_NEAR((energy.spectrum[3] + energy.spectrum[4] + energy.spectrum[5]) / energy.value, 1, 1e-3);
  const auto omega = field_of(flow, problem);
  EXPECT_NEAR(dot(context(), omega, omega) / (2 * 400 * 480),
              ensemble_mean(flow.diagnostics()).enstrophy.value, 1e-12);
}

TEST_P(FlowEquations, TheRingBalancesDragAtAnyStep) {
  for (const double step : {0.1, 2.0}) {
    const FlowProblem problem{.points = {20, 24},
                              .drag = 1,
                              .forcing = {.ring = RingForcing{4, 2, 1e-4}},
                              .step = step,
                              .members = 100};
    Flow flow(context(), problem, {});
    flow.advance(4);
    const FlowQuantity energy = ensemble_mean(flow.diagnostics()).energy;
    EXPECT_NEAR(energy.value, 1e-4 / 2, 4 * 1e-4 / 2 / std::sqrt(100 * 28.0));
    EXPECT_NEAR(energy.budget.forcing, 4e-4, 0.03 * 4e-4);
  }
}

ON_BOTH_DEVICES(FlowEquations);

}  // namespace
}  // namespace gridstride::testing
