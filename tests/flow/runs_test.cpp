/// What a run promises however it is split, stopped or batched.
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/flows.hpp"

namespace gridstride::testing {
namespace {

using FlowRuns = OnBackend;
/// On a GPU the first takes the fused kernels, and the second cuFFT.
constexpr std::array<std::array<std::int64_t, 2>, 2> grids{{{64, 128}, {45, 30}}};

TEST_P(FlowRuns, AResumedRunHasTheSameBits) {
  for (const auto& [ny, nx] : grids) {
    for (const Precision precision : {Precision::f32, Precision::f64}) {
      FlowProblem problem = stirred(ny, nx);
      problem.precision = precision;
      problem.members = 3;
      Flow whole(context(), problem, eddies);
      whole.advance(0.4);
      Flow broken(context(), problem, eddies);
      Context other = split(3);
      int stops = 0;
      while (!broken.advance(0.4, {.steps = ++stops})) {
        EXPECT_GT(broken.diagnostics()[0].energy.value, 0);  // looking changes nothing
        broken = Flow::resume(stops % 2 == 0 ? context() : other, problem, broken.state());
      }
      EXPECT_GT(stops, 3);
      EXPECT_TRUE(broken.state().modes == whole.state().modes);
      EXPECT_TRUE(same_bits(broken.state().ledgers, whole.state().ledgers));
    }
  }
}

TEST_P(FlowRuns, AMemberDoesNotDependOnTheBatch) {
  for (const auto& [ny, nx] : grids) {
    FlowProblem problem = stirred(ny, nx);
    problem.members = 5;
    const auto batch = evolved(context(), problem, eddies, 0.5);
    const auto member = [&, size = ny * nx](std::int64_t k) {
      return std::vector(&batch[k * size], &batch[k * size] + size);
    };
    problem.members = 1;
    problem.first_member = 3;
    const auto alone = evolved(context(), problem, eddies, 0.5);
    EXPECT_LT(largest_difference(alone, member(3)), 1e-12);
    EXPECT_GT(largest_difference(alone, member(2)), 1);
    problem.seed = 2;
    EXPECT_GT(largest_difference(alone, evolved(context(), problem, eddies, 0.5)), 1);
  }
}

TEST_P(FlowRuns, TheScalarIsPassive) {
  for (const auto& [ny, nx] : grids) {
    FlowProblem problem = stirred(ny, nx);
    problem.step = 0.01;
    problem.cfl.reset();
    const auto with = evolved(context(), problem, eddies, 0.3);
    problem.scalar.reset();
    EXPECT_LT(largest_difference(evolved(context(), problem, eddies, 0.3), with), 1e-12);
  }
}

/// The CPU's engine is held to the triad sums, and every length of the GPU's to the CPU's.
TEST_P(FlowRuns, EveryLengthAgreesWithOneCpuThreadInF64) {
  Context cpu = Context::cpu(1);
  for (const std::int64_t length :
       {64, 128, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 32768}) {
    if (length > 128 && !is_gpu()) break;
    for (const bool tall : {false, true}) {
      FlowProblem problem = stirred(tall ? length : 64, tall ? 64 : length);
      problem.size[tall ? 0 : 1] *= static_cast<double>(length) / 64;
      if (length == 1536 || length == 12288) {
        problem.deformation_radius = 0.2;
        problem.layers = TwoLayers{0.5, 1};
      }
      const FlowStart rough{.random = RandomSpectrum{.peak = 15}};
      const auto both_fields = [&](Context& where, Precision precision) {
        problem.precision = precision;
        Flow flow(where, problem, rough);
        flow.advance(0.01);
        auto values = field_of(flow, problem);
        std::ranges::copy(field_of(flow, problem, FlowField::scalar), std::back_inserter(values));
        return values;
      };
      const auto expected = both_fields(cpu, Precision::f64);
      EXPECT_LT(largest_difference(both_fields(context(), Precision::f64), expected), 1e-11) << length;
      EXPECT_LT(largest_difference(both_fields(context(), Precision::f32), expected), 1e-4) << length;
    }
  }
}

TEST_P(FlowRuns, AFinerGridOfOneSeedHasTheSameLargeScales) {
  const auto coarse = evolved(context(), {.points = {48, 48}}, eddies, 0);
  const auto fine = evolved(context(), {.points = {96, 96}}, eddies, 0);
  for (int k = 0; k < 48 * 48; ++k) ASSERT_NEAR(coarse[k], fine[(k / 48 * 192) + (k % 48 * 2)], 1e-8);
}

TEST_P(FlowRuns, StepsKeepToTheCourantNumberAndLandOnTheirTimes) {
  for (const auto& [ny, nx] : grids) {
    FlowProblem problem{.points = {ny, nx}, .cfl = 0.6};
    Flow flow(context(), problem, eddies);
    const auto u = field_of(flow, problem, FlowField::u);
    const auto v = field_of(flow, problem, FlowField::v);
    double cells = 0;
    for (std::size_t k = 0; k < u.size(); ++k)
      cells = std::max(
          cells, ((std::abs(u[k]) * static_cast<double>(nx)) + (std::abs(v[k]) * static_cast<double>(ny))) /
                     problem.size[0]);
    EXPECT_FALSE(flow.advance(1, {.steps = 1}));
    EXPECT_NEAR(flow.time() * cells, 0.6, 1e-13);
  }
  const FlowProblem fixed{.points = {16, 16}, .viscosity = 0.1, .step = 0.01};
  Flow flow(context(), fixed, eddies);
  for (const double time : {0.07, 0.29, 0.3, 3.3}) {
    EXPECT_TRUE(flow.advance(time));
    EXPECT_EQ(flow.time(), time);
  }
  EXPECT_EQ(flow.diagnostics()[0].steps, 330);
  EXPECT_TRUE(same_bits(field_of(flow, fixed), evolved(context(), fixed, eddies, 3.3)));
}

TEST_P(FlowRuns, CflControlResolvesAStartFromRest) {
  FlowProblem problem{.points = {32, 32}, .viscosity = 0.05};
  const auto push =
      on_grid(problem, [](double x, double y) { return (9 * std::sin(x)) + (6 * std::cos(2 * y + x)); });
  problem.forcing.field = as_field(problem, push);
  const auto controlled = evolved(context(), problem, {}, 1);
  problem.step = 0.002;
  EXPECT_LT(largest_difference(controlled, evolved(context(), problem, {}, 1)), 1e-3);
}

TEST_P(FlowRuns, CflControlResolvesADiffusiveScalarAndDoesNotCrawlThroughTreacle) {
  Flow cells(context(), {.points = {16, 16}, .scalar = PassiveScalar{.diffusivity = 1, .gradient_y = 1}},
             {.taylor_green = TaylorGreen{0.001, 2}});
  cells.advance(10);
  EXPECT_NEAR(cells.diagnostics()[0].variance.value / (1e-6 / 64 / 8), 1, 1e-3);  // θ = −v / 8
  Flow thick(context(),
             {.points = {32, 32}, .viscosity = 1000, .forcing = {.kolmogorov = KolmogorovForcing{}}}, {});
  EXPECT_TRUE(thick.advance(100, {.steps = 2000}));
}

TEST_P(FlowRuns, AScalarsMeanHidesNothing) {
  const FlowProblem problem{.points = {32, 32}, .scalar = PassiveScalar{}};
  const auto kelvin = on_grid(problem, [](double x, double) { return 300 + std::sin(x); });
  Flow flow(context(), problem, {.taylor_green = TaylorGreen{}, .scalar = as_field(problem, kelvin)});
  flow.advance(10);
  EXPECT_NEAR(flow.diagnostics()[0].variance.value, 0.25, 1e-3);
  EXPECT_TRUE(flow.diagnostics()[0].under_resolved());
  EXPECT_NEAR(sum(context(), field_of(flow, problem, FlowField::scalar)), 300 * 1024, 1e-8);
}

TEST_P(FlowRuns, ABlowUpIsSeenBeforeAnythingOverflows) {
  Flow flow(context(), {.points = {64, 64}, .step = 0.1}, eddies);
  const double first = flow.diagnostics()[0].enstrophy.value;
  const auto go_on = [&] {
    while (!flow.advance(100, {.steps = 1})) ASSERT_LT(flow.diagnostics()[0].enstrophy.value, 1.2 * first);
  };
  EXPECT_THAT(go_on,
              ::testing::ThrowsMessage<RunError>(::testing::ContainsRegex("blew up at step [0-9]+, ")));
  EXPECT_THROW(static_cast<void>(flow.state()), RunError);
}

TEST_P(FlowRuns, BadInputIsRefusedAndLossesAreNamed) {
  const auto make = [&](const FlowProblem& problem, const FlowStart& start = {}) {
    return [=, this] { const Flow flow(context(), problem, start); };
  };
  EXPECT_THAT(make({.points = {3, 8}}), Refuses("points"));
  EXPECT_THAT(make({.points = {8, 8}, .viscosity = NAN}), Refuses("viscosity"));
  EXPECT_THAT(make({.points = {8, 8}, .cfl = 2}), Refuses("cfl", "stability"));
  EXPECT_THAT(make({.points = {16, 16}, .forcing = {.ring = RingForcing{5, 2, 1}}}),
              Refuses("ring", "add points"));
  EXPECT_THAT(make({.points = {16, 16}, .forcing = {.ring = RingForcing{1.2, 0.1, 1}}}), Refuses("no mode"));
  const FlowProblem problem{.points = {8, 8}};
  auto values = on_grid(problem, [](double x, double) { return std::sin(x) + std::sin(3 * x); });
  Flow flow(context(), problem, {.vorticity = as_field(problem, values)});
  EXPECT_THAT(flow.warnings(), ::testing::ElementsAre(::testing::HasSubstr("loses 50%")));
  EXPECT_THAT([&] { flow.advance(-1); }, Refuses("cannot go to -1"));
  EXPECT_THAT([&] { Flow::resume(context(), {.points = {8, 12}}, flow.state()); }, Refuses("another grid"));
  values[5] = NAN;
  EXPECT_THAT(make(problem, {.vorticity = as_field(problem, values)}), Refuses("not finite"));
}

ON_BOTH_DEVICES(FlowRuns);

}  // namespace
}  // namespace gridstride::testing
