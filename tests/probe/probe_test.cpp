/// The experiments check their own output, so these test that checking, and the use of the figures.
#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "core/figures.hpp"
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"
#include "probe/plateaus.hpp"
#include "support/backends.hpp"

namespace gridstride {
namespace {

using probing::ExperimentContext;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const ProbeOptions brief{.repeats = 3, .memory_bytes = 4 << 20};

double figure_of(const Finding& finding, std::string_view label) {
  const auto found = std::ranges::find(finding.measurements, label, &Measurement::label);
  return found == finding.measurements.end() ? NAN : found->value;
}

class Experiments : public testing::OnBackend {};
ON_EVERY_BACKEND(Experiments);

TEST_P(Experiments, EachGivesRightAnswersInLittleMemory) {
  for (const Experiment& experiment : experiments()) {
    const Finding finding = probe(context(), experiment.name, brief);
    SCOPED_TRACE(finding.name + ": " + finding.sentence);
    ASSERT_NE(finding.outcome, Outcome::failed);
    const bool may_lack =
        std::set<std::string>{"fma", "async-copy", "managed", "peer", "ranks"}.contains(finding.name);
    EXPECT_TRUE(may_lack || (finding.outcome == Outcome::measured) == (is_gpu() || experiment.on_cpu));
    EXPECT_EQ(finding.measurements.empty(), finding.outcome == Outcome::not_applicable);
    EXPECT_THAT(finding.sentence, ::testing::Not(::testing::ContainsRegex("^$|\\{|nan|inf")));
    std::set<std::string> labels;
    for (const Measurement& m : finding.measurements) {
      EXPECT_TRUE(labels.insert(m.label).second) << m.label;
      EXPECT_EQ(m.series.empty(), finding.axis.empty());
      // A ceiling cannot be beaten, but by a cache. So no time is in the wrong unit.
      EXPECT_LE(m.value, (m.unit == "GB/s" ? 10 : 1.1) * m.theoretical.value_or(HUGE_VAL)) << m.label;
    }
  }
}

TEST_P(Experiments, RoundingErrorsAreThoseOfPlainLoops) {
  const Finding finding = probe(context(), "accuracy", brief);
  float total = 0;
  for (int k = 0; k < 1 << 20; ++k) total += 0.1F;
  constexpr double truth = 0.1F * (1 << 20);
  EXPECT_EQ(figure_of(finding, "Sum of tenths, one accumulator"), std::abs(total - truth) * 128);
  EXPECT_EQ(figure_of(finding, "Sum of tenths, exact"), 0);
  EXPECT_EQ(finding.halvings, 2);
}

class Harness : public testing::OnBackend {};
ON_BOTH_DEVICES(Harness);

TEST_P(Harness, EverySolverPassesItsCheckUnderSomeCeiling) {
  const BenchResult result = bench(context(), {}, brief);
  ASSERT_EQ(result.findings.size(), 1 + bench_solvers().size());
  for (const Finding& finding : result.findings)
    EXPECT_EQ(finding.outcome, Outcome::measured) << finding.sentence;
  for (const SolverSpeed& speed : result.speeds) {
    const Rates& top = result.ceilings;
    EXPECT_GE(speed.share * 1.0001, speed.bytes / speed.seconds / top.bandwidth) << speed.description;
    EXPECT_GE(speed.share * 2.0001, speed.flops / speed.seconds / std::max(top.fp32, top.fp64));
  }
  EXPECT_THROW(bench(context(), {"nothing"}), InputError);
}

TEST_P(Harness, AnErrorIsAFailedExperiment) {
  const Finding finding =
      ExperimentContext::run(context(), brief, "broken", [](ExperimentContext& experiment) {
        experiment.record("Before", {1}, probing::gigabytes);
        const Array<float> vast(experiment.context, {std::int64_t{1} << 55});
      });
  EXPECT_EQ(finding.outcome, Outcome::failed);
  EXPECT_TRUE(finding.measurements.empty());
  EXPECT_EQ(probe(context(), "bandwidth", brief).outcome, Outcome::measured);
}

#if GRIDSTRIDE_CUDA
TEST_P(Harness, CopiesBetweenCardsRunWithOneCardNamedTwice) {
  if (!is_gpu()) GTEST_SKIP() << "it needs a GPU";
  const Finding finding = ExperimentContext::run(
      context(), brief, "peer", [](ExperimentContext& experiment) { probing::peer_copies(experiment, 0); });
  EXPECT_GT(figure_of(finding, "To gpu:0 and back, without peer access"), 0) << finding.sentence;
}

TEST_P(Harness, ACardThatIsNearlyFullStillGivesFigures) {
  if (!is_gpu()) GTEST_SKIP() << "it needs a GPU";
  std::size_t free = 0;
  std::size_t total = 0;
  ASSERT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  const runtime::Buffer ballast(free - (std::size_t{200} << 20U));
  for (const Experiment& experiment : experiments()) {
    const Finding finding = probe(context(), experiment.name, {.repeats = 3});
    EXPECT_NE(finding.outcome, Outcome::failed) << finding.name << ": " << finding.sentence;
  }
}
#endif

TEST(ExperimentContext, AWrongOrUnwrittenElementOrANanFailsTheExperiment) {
  Context context = Context::cpu();
  const auto spoiled = [&](std::optional<float> last) {
    return ExperimentContext::run(context, brief, "spoiled", [&](ExperimentContext& experiment) {
      auto values = probing::patterned<float>(experiment, 1000);
      probing::checked_time(experiment, "the values", values, probing::Pattern<float>{}, [&] {
        for (int k = 0; k < 999; ++k) values.data()[k] = probing::value_at(k);
        if (last) values.data()[999] = *last;
      });
    });
  };
  EXPECT_EQ(spoiled(probing::value_at(999)).outcome, Outcome::measured);
  for (const auto last : {std::optional<float>(), {NAN}, {std::nextafter(probing::value_at(999), 1.0F)}}) {
    EXPECT_EQ(spoiled(last).outcome, Outcome::failed);
    EXPECT_EQ(spoiled(last).sentence, "wrong result: the values, at element 999");
  }
}

TEST(ExperimentContext, TimesAreInTheUnitThatIsNamed) {
  Context context = Context::cpu();
  const Finding finding = ExperimentContext::run(context, brief, "sleep", [](ExperimentContext& experiment) {
    const auto seconds = experiment.time([] { std::this_thread::sleep_for(std::chrono::milliseconds(3)); });
    experiment.record("Short", seconds, probing::microseconds);
    experiment.record("Rate", 3e6 / seconds, probing::gigabytes);
  });
  EXPECT_GE(figure_of(finding, "Short"), 3000);
  EXPECT_NEAR(figure_of(finding, "Rate") * figure_of(finding, "Short"), 3000, 1e-6);
}

TEST(ExperimentContext, TheMedianAndSpreadIgnoreAnOutlier) {
  const probing::Sample sample = probing::summarise({11, 1e6, 10, 9, 8});
  EXPECT_EQ(sample.median, 10);
  EXPECT_DOUBLE_EQ(sample.spread, 0.2);
}

TEST(ExperimentContext, BadOptionsAreRefused) {
  Context context = Context::cpu();
  EXPECT_THROW(probe(context, "nothing"), InputError);
  EXPECT_THROW(probe(context, "sort", {.repeats = 2}), InputError);
  EXPECT_THROW(probe(context, "sort", {.memory_bytes = 1000}), InputError);
}

TEST(Plateaus, SlopesBetweenLevelsAreLeftOut) {
  std::vector<std::array<double, 2>> curve;
  for (const double y : {16, 16, 17, 42, 97, 130, 135, 139, 141, 200, 300, 320, 330, 395})
    curve.push_back({static_cast<double>(curve.size()), y});
  EXPECT_THAT(probing::plateaus(curve),
              ElementsAre(ElementsAre(2, 16), ElementsAre(8, 139), ElementsAre(13, 395)));
}

TEST(Figures, HaveThreeDigitsOrAllTheWholeOnes) {
  for (const auto& [value, text] : std::map<double, std::string>{{0, "0"},
                                                                 {0.01234, "0.0123"},
                                                                 {7.6, "7.60"},
                                                                 {9.9999, "10.0"},
                                                                 {99.99, "100"},
                                                                 {2978.4, "2,978"},
                                                                 {-1e6, "-1,000,000"}})
    EXPECT_EQ(figure(value), text);
  EXPECT_EQ(size_text(1536), "1.5 KiB");
}

TEST(Devices, SayWhyThereIsNoGpuOrAgreeWithTheContext) {
  const Devices found = devices();
  EXPECT_GE(found.cpu.cores, 1);
  EXPECT_THAT(Context::cpu().description(), HasSubstr(found.cpu.instruction_set));
  ASSERT_EQ(found.gpus.empty(), found.no_gpu.has_value());
  if (found.no_gpu) {
    EXPECT_THROW(Context::gpu(), RunError);
  } else {
    EXPECT_EQ(Context::gpu().description(), found.gpus[0].name);
    const GpuInfo& card = found.gpus[0];
    EXPECT_THAT(card.pci_id, ::testing::ContainsRegex("^[0-9A-Fa-f]+:[0-9A-Fa-f]+:[0-9A-Fa-f]+\\.[0-9]$"));
    if (card.name != "NVIDIA H100 80GB HBM3") return;
    EXPECT_NEAR(card.theoretical.bandwidth, 3.35e12, 1e10);  // its data sheet's
    EXPECT_NEAR(static_cast<double>(card.memory_bytes), 85e9, 1e9);
    EXPECT_NEAR(card.theoretical.fp32, 67e12, 0.5e12);
  }
}

}  // namespace
}  // namespace gridstride
