/// Each solver on several ranks, against itself on one.
#include "gridstride/device/integrate.hpp"
#include "support/arrays.hpp"
#include "support/checks.hpp"
#include "support/flows.hpp"
#include "support/teams.hpp"

namespace gridstride {
namespace {

using RanksSolve = testing::OnRanks;

template <class Result>
std::vector<double> numbers_of(const Result& result, const std::vector<Estimate>& greeks) {
  std::vector<Estimate> all = greeks;
  for (const auto& trade : result.trades) all.push_back(trade.price);
  std::vector numbers{static_cast<double>(result.run.paths)};
  for (const Estimate& estimate : all)
    numbers.insert(numbers.end(), {estimate.value, estimate.error.value_or(-1)});
  return numbers;
}

TEST_P(RanksSolve, RatesWithBermudansHaveTheSameBits) {
  const LiborMarketModel model{.periods = 8, .accrual = {0.5}, .forwards = {0.05}, .volatility = {0.2}};
  const std::vector<Trade> book{{.type = TradeType::bermudan, .expiry = 0.5, .tenor = 3.0, .strike = 0.05},
                                {.expiry = 1.0, .tenor = 2.0, .strike = 0.04},
                                {.type = TradeType::bermudan, .expiry = 2.0, .tenor = 1.5, .strike = 0.055},
                                {.type = TradeType::bermudan, .expiry = 1.0, .tenor = 1.0, .strike = 0.045}};
  for (const std::int64_t paths : {2, 20'011}) {
    const auto run = [&](Context& where) {
      const PriceResult result = price(where, model, book, {.paths = paths, .training_paths = 1});
      EXPECT_EQ(result.run.ranks, where.ranks());
      return numbers_of(result, result.greeks.forwards);
    };
    const std::vector expected = run(context());
    for (Context& team : teams()) EXPECT_TRUE(testing::same_bits(run(team), expected)) << team.ranks();
  }
}

TEST_P(RanksSolve, RanksThatShareBatchesHaveTheSameBits) {
  const EquityModel model = BlackScholes{.spot = 100, .rate = 0.03, .volatility = 0.2};
  const std::vector<Option> book{{.type = OptionType::digital, .expiry = 1, .strike = 100}};
  // The run goes past the first chunk of each batch, and is long enough for GPUs to share one.
  const Simulation simulation{.paths = is_gpu() ? 200'000'077 : 8'500'077, .greeks = Greeks::none};
  const auto run = [&](Context& where) { return numbers_of(price(where, model, book, simulation), {}); };
  for (Context& team : teams({is_gpu() ? 60 : 300}))
    EXPECT_TRUE(testing::same_bits(run(team), run(context())));
}

TEST_P(RanksSolve, ARunThatOneRankStopsIsThatOfFewerPaths) {
  const EquityModel model = BlackScholes{.spot = 100, .rate = 0.03, .volatility = 0.2};
  const std::vector<Option> book{{.expiry = 1, .strike = 100}};
  for (Context& team : teams({3})) {
    const auto stop = [&](std::int64_t, std::int64_t) {
      return team.rank() != (runtime::launched() ? 1 : 0);
    };
    const EquityResult part =
        price(team, model, book, {.paths = std::int64_t{1} << 38U, .greeks = Greeks::none, .progress = stop});
    EXPECT_TRUE(part.run.partial);
    const EquityResult whole =
        price(context(), model, book, {.paths = part.run.paths, .greeks = Greeks::none});
    EXPECT_TRUE(testing::same_bits(numbers_of(part, {}), numbers_of(whole, {})));
  }
}

TEST_P(RanksSolve, IntegralsAndSumsHaveTheSameBits) {
  const std::vector values = testing::noise<double>(100'003);
  const auto run = [&](Context& where) {
    const Integral mean =
        integrate<Uniform<2>>(where, [](auto u) { return u[0] * u[1]; }, {.target_error = 5e-4});
    return std::vector{mean.value, static_cast<double>(mean.run.paths), sum(where, values),
                       dot(where, values, values)};
  };
  const std::vector expected = run(context());
  for (Context& team : teams()) EXPECT_TRUE(testing::same_bits(run(team), expected));
}

TEST_P(RanksSolve, PicturesHaveTheSameBits) {
  Scene scene{.materials = {{}}, .spheres = {{.radius = 1}}};
  add_default_sky(scene);
  for (const int height : {2, 13}) {
    const RenderOptions options{.width = 9, .height = height, .samples = 5, .passes = {RenderPass::depth}};
    const RenderResult expected = render(context(), scene, options);
    for (Context& team : teams()) {
      const RenderResult found = render(team, scene, options);
      EXPECT_EQ(found.noise, expected.noise);
      EXPECT_EQ(found.rays, expected.rays);
      if (team.rank() > 0) continue;
      EXPECT_TRUE(testing::same_bits(found.radiance, expected.radiance));
      EXPECT_EQ(found.passes, expected.passes);
    }
  }
}

/// Half of it runs on `first`, and the rest on `second` from its state.
std::vector<double> flow_on(Context& first, Context& second, const FlowProblem& problem,
                            const FlowStart& start) {
  Flow before(first, problem, start);
  before.advance(0.1);
  Flow after = Flow::resume(second, problem, before.state());
  after.advance(0.2);
  std::vector numbers = testing::field_of(after, problem);
  for (const FlowDiagnostics& member : after.diagnostics()) {
    numbers.insert(numbers.end(),
                   {static_cast<double>(member.steps), member.courant, member.energy.budget.forcing});
    numbers.insert(numbers.end(), member.energy.flux.begin(), member.energy.flux.end());
  }
  if (!problem.scalar) return numbers;
  for (const double value : testing::field_of(after, problem, FlowField::scalar)) numbers.push_back(value);
  return numbers;
}

void check_flow(Context& alone, std::vector<Context> teams, const FlowProblem& problem,
                const FlowStart& start) {
  const std::vector expected = flow_on(alone, alone, problem, start);
  for (std::size_t k = 0; k < teams.size(); ++k) {
    const std::vector found = flow_on(teams[k], teams[(k + 1) % teams.size()], problem, start);
    if (teams[k].rank() > 0) continue;
    EXPECT_LT(testing::largest_difference(found, expected),
              problem.precision == Precision::f64 ? 1e-12 : 1e-4);
  }
}

TEST_P(RanksSolve, FlowsAgreeToRoundingAndResumeOnOtherRanks) {
  FlowProblem problem = testing::stirred(22, 19);
  problem.members = 2;
  problem.precision = Precision::f32;
  check_flow(context(), teams(), problem, testing::eddies);

  problem.precision = Precision::f64;
  const std::vector values = testing::noise<double>(2 * 22 * 19);
  problem.forcing.field = testing::as_field(problem, values);
  check_flow(context(), teams(), problem,
             {.vorticity = {values.data(), {2, 22, 19}}, .scalar = problem.forcing.field});
  check_flow(context(), teams(), {.points = {64, 64}, .viscosity = 0.01, .step = 0.02}, testing::eddies);
  problem.deformation_radius = 0.4;
  problem.layers = TwoLayers{0.5, 1};
  problem.topography = {values.data(), {11, 9}};
  check_flow(context(), teams(), problem,
             {.u = {values.data(), {2, 8, 9}}, .v = {values.data() + 5, {2, 8, 9}}});
  // Some ranks have no columns, and of five one has no rows.
  check_flow(context(), teams(), {.points = {4, 4}, .step = 0.05}, {.vorticity = {values.data(), {4, 4}}});
}

TEST_P(RanksSolve, TheProbeTimesTheirMessages) {
  EXPECT_EQ(probe(context(), "ranks").outcome, Outcome::not_applicable);
  for (Context& team : teams({3})) {
    const Finding found = probe(team, "ranks", {.repeats = 3, .memory_bytes = 1 << 20});
    EXPECT_EQ(found.outcome, Outcome::measured) << found.sentence;
    EXPECT_GE(found.measurements.size(), 3U);
  }
}

ON_RANKS(RanksSolve);

}  // namespace
}  // namespace gridstride
