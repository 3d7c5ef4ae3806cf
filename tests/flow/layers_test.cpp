/// Quasi-geostrophic flow: against dispersion relations, Phillips' growth rates and its own invariants.
#include <complex>

#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/flows.hpp"

namespace gridstride::testing {
namespace {

using FlowLayers = OnBackend;

std::vector<double> hills(const FlowProblem& problem) {
  return on_grid(problem, [](double x, double y) { return (2 * std::cos(x + (2 * y))) + std::sin(3 * x); });
}

TEST_P(FlowLayers, ARossbyWaveFeelsTheDeformationRadiusAndDampingActsOnItsVorticity) {
  const FlowProblem problem{
      .points = {12, 16}, .viscosity = 0.01, .drag = 0.2, .beta = 3, .step = 0.25, .deformation_radius = 0.5};
  const auto wave = [&](double time, double size) {
    return on_grid(problem, [&](double x, double y) {
      return size * std::exp(-0.25 * 5 / 9 * time) * std::cos((2 * x) + y + (3.0 * 2 / 9 * time));
    });
  };
  const auto first = wave(0, 1);
  Flow flow(context(), problem, {.vorticity = as_field(problem, first)});
  flow.advance(2);
  EXPECT_LT(largest_difference(field_of(flow, problem), wave(2, 1)), 1e-13);
  EXPECT_LT(largest_difference(field_of(flow, problem, FlowField::streamfunction), wave(2, -0.2)), 1e-13);
  EXPECT_LT(largest_difference(field_of(flow, problem, FlowField::potential_vorticity), wave(2, 1.8)), 1e-13);
}

TEST_P(FlowLayers, BaroclinicWavesGrowAtPhillipsRates) {
  // Pedlosky's Geophysical Fluid Dynamics, section 7.11, gives the phase speed for any two depths.
  const auto growth = [](double k, double l, double beta, double ratio) {
    const double f1 = 25 / (1 + ratio);
    const double f2 = f1 * ratio;
    const double k2 = (k * k) + (l * l);
    const double discriminant =
        (beta * beta * 625) + (2 * beta * k2 * k2 * (f1 - f2)) - (k2 * k2 * ((4 * f1 * f2) - (k2 * k2)));
    return k * std::sqrt(std::max(-discriminant, 0.0)) / (2 * k2 * (k2 + 25));
  };
  for (const auto& [k, l, beta, ratio] :
       {std::array{3.0, 0.0, 0.0, 1.0}, {3, 2, 6, 1}, {4, 1, 2, 0.25}, {3, 1, 1, 3}}) {
    const FlowProblem problem{.points = {12, 16},
                              .beta = beta,
                              .step = 0.5,
                              .deformation_radius = 0.2,
                              .layers = TwoLayers{ratio, 1}};
    const auto seed = on_grid(
        problem, [&, kx = k, ky = l](double x, double y) { return 1e-30 * std::cos((kx * x) + (ky * y)); });
    Flow flow(context(), problem, {.vorticity = as_field(problem, seed)});
    flow.advance(30);
    const double before = flow.diagnostics()[0].energy.value;
    flow.advance(32);
    ASSERT_GT(growth(k, l, beta, ratio), 0.25);
    EXPECT_NEAR(std::log(flow.diagnostics()[0].energy.value / before) / 4, growth(k, l, beta, ratio), 1e-7);
  }
}

TEST_P(FlowLayers, TwoLayersOverHillsKeepTheirInvariants) {
  for (const std::int64_t n : {24, 64}) {
    FlowProblem problem{
        .points = {n, n}, .step = 0.002, .deformation_radius = 0.3, .layers = TwoLayers{0.25}};
    const auto bottom = hills(problem);
    problem.topography = as_field(problem, bottom);
    Flow flow(context(), problem, eddies);
    const FlowDiagnostics before = flow.diagnostics()[0];
    const auto first = field_of(flow, problem);
    flow.advance(0.1);
    const FlowDiagnostics after = flow.diagnostics()[0];
    EXPECT_NEAR(before.energy.value, 0.5, 1e-14);
    EXPECT_NEAR(after.energy.value, 0.5, 1e-10);
    EXPECT_NEAR(after.enstrophy.value / before.enstrophy.value, 1, 1e-9);
    EXPECT_NEAR(after.energy.flux.back(), 0, 1e-12);
    EXPECT_GT(largest_difference(field_of(flow, problem), first), 0.5);
  }
}

// With ψ = sin y in the upper layer and sin x in the lower, J(ψ₁, ψ₂) = −cos x cos y.
TEST_P(FlowLayers, EachLayerCarriesTheOthersStretchingAndTheLowerOneTheBottom) {
  FlowProblem problem{
      .points = {64, 64}, .step = 1e-6, .deformation_radius = 0.5, .layers = TwoLayers{1.0 / 3}};
  auto omega = on_grid(problem, [](double, double y) { return -std::sin(y); });
  std::ranges::copy(on_grid(problem, [](double x, double) { return -std::sin(x); }),
                    std::back_inserter(omega));
  const auto bottom = on_grid(problem, [](double, double y) { return 5 * std::sin(y); });
  problem.topography = as_field(problem, bottom);
  Flow flow(context(), problem, {.vorticity = {omega.data(), {2, 64, 64}}});
  const auto before = field_of(flow, problem, FlowField::potential_vorticity);
  flow.advance(1e-6);
  const auto after = field_of(flow, problem, FlowField::potential_vorticity);
  EXPECT_NEAR((after[0] - before[0]) / 1e-6, 3, 1e-4);
  EXPECT_NEAR((after[64 * 64] - before[64 * 64]) / 1e-6, -1 - 5, 1e-4);
}

TEST_P(FlowLayers, BudgetsCloseWithEveryTermAndARunResumes) {
  for (const bool layered : {false, true}) {
    FlowProblem problem = stirred(20, 24);
    problem.members = 2;
    problem.cfl.reset();
    problem.step = 0.002;
    problem.deformation_radius = 0.4;
    if (layered) problem.layers = TwoLayers{0.5, 0.8};
    const auto bottom = hills(problem);
    problem.topography = as_field(problem, bottom);
    Flow flow(context(), problem, eddies);
    flow.advance(0.2);
    Flow resumed = Flow::resume(context(), problem, flow.state());
    for (Flow* each : {&flow, &resumed}) each->advance(0.4);
    EXPECT_TRUE(same_bits(field_of(resumed, problem), field_of(flow, problem)));
    const FlowDiagnostics last = flow.diagnostics()[1];
    for (const FlowQuantity& quantity : {last.energy, last.enstrophy, last.variance}) {
      EXPECT_GT(std::abs(quantity.budget.forcing), 1e-2 * quantity.value);
      EXPECT_LT(std::abs(quantity.budget.residual), 2e-4 * quantity.value) << layered;
    }
  }
}

TEST_P(FlowLayers, TheRingAddsItsPowerToTwoLayers) {
  const FlowProblem problem{.points = {24, 24},
                            .forcing = {.ring = RingForcing{.wavenumber = 5, .power = 0.3}},
                            .step = 0.01,
                            .members = 100,
                            .deformation_radius = 0.2,
                            .layers = TwoLayers{0.25}};
  Flow flow(context(), problem, {});
  flow.advance(0.03);
  EXPECT_NEAR(ensemble_mean(flow.diagnostics()).energy.value / 0.009, 1, 0.06);
}

TEST_P(FlowLayers, FieldsComeAndGoOnOtherGridsAndAsVelocities) {
  const auto field = [](std::int64_t ny, std::int64_t nx, double a, double b, double c) {
    return on_grid({.points = {ny, nx}}, [&](double x, double y) {
      return (a * std::sin(x + (2 * y))) + (b * std::cos(x + (2 * y))) + (c * std::cos(5 * x));
    });
  };
  const FlowProblem problem{.points = {18, 24}};
  const auto coarse = field(5, 7, 1, 0, 0);
  EXPECT_LT(largest_difference(evolved(context(), problem, {.vorticity = {coarse.data(), {5, 7}}}, 0),
                               field(18, 24, 1, 0, 0)),
            1e-14);

  // The last part of u is all divergence.
  const auto u = field(40, 33, 0, 2, 1);
  const auto v = field(40, 33, 0, -1, 0);
  Flow moving(context(), problem, {.u = {u.data(), {40, 33}}, .v = {v.data(), {40, 33}}});
  EXPECT_LT(largest_difference(field_of(moving, problem), field(18, 24, 5, 0, 0)), 1e-13);
  EXPECT_THAT(moving.warnings(), ::testing::ElementsAre(::testing::HasSubstr("16.7%")));

  const auto detailed = field(18, 24, 1, 0, 3);
  Flow flow(context(), problem, {.vorticity = as_field(problem, detailed)});
  std::vector<float> small(6 * 10);
  flow.read(FlowField::vorticity, {small.data(), {6, 10}}, {{6, 10}});
  EXPECT_LT(largest_difference(small, field(6, 10, 1, 0, 0)), 1e-7);
}

ON_BOTH_DEVICES(FlowLayers);

}  // namespace
}  // namespace gridstride::testing
