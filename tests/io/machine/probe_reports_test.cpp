#include <gmock/gmock.h>

#include "io/machine/baseline.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

io::ProbeRun run_with(double copy, double spread, double latency) {
  io::ProbeRun run{{"gpu:0", "A <b>card", Precision::f32, 1}, {}, {}};
  GpuInfo& card = run.devices.gpus.emplace_back();
  card.name = run.run.machine;
  card.memory_bytes = std::int64_t{80} << 30;
  run.findings = {
      {.name = "bandwidth", .measurements = {{"Copy", copy, spread, "GB/s", Better::higher, 3000}}},
      {.name = "launch", .measurements = {{"Wait", latency, 0, "us", Better::lower}}},
      {.name = "accuracy", .measurements = {{"Error", copy, 0, "ulp", Better::neither}}}};
  return run;
}

TEST(Baselines, FlagOnlyWhatMovesBeyondTheNoiseOfBothRuns) {
  const testing::Folder folder;
  io::save_baseline(folder.path() / "b.json", io::baseline_of(run_with(2700, 0.01, 10)));
  const io::Baseline baseline = io::load_baseline(folder.path() / "b.json");
  const auto counts = [&](double copy, double spread, double latency) {
    const io::Comparison comparison = io::compare(baseline, run_with(copy, spread, latency).findings);
    EXPECT_EQ(comparison.compared, 2);
    return std::pair<int, int>(comparison.slower.size(), comparison.faster.size());
  };
  EXPECT_EQ(counts(2600, 0.01, 10.5), std::pair(0, 0));
  EXPECT_EQ(counts(2000, 0.01, 10), std::pair(1, 0));
  EXPECT_EQ(counts(2000, 0.30, 10), std::pair(0, 0));
  EXPECT_EQ(counts(2700, 0.01, 20), std::pair(1, 0));
  EXPECT_EQ(counts(5000, 0.01, 5), std::pair(0, 2));
}

TEST(Verdicts, DoubtASlowCardAFailureAndMemoryErrors) {
  io::ProbeRun run = run_with(2700, 0, 1);
  EXPECT_TRUE(io::verdict_on(run).doubts.empty());
  EXPECT_THAT(io::verdict_on(run).summary, HasSubstr("Copy reaches 90%"));

  run = run_with(1500, 0, 1);
  run.findings[1] = {.name = "launch", .outcome = Outcome::failed, .sentence = "wrong result"};
  run.findings[0].throttled = true;
  run.devices.gpus[0].condition.uncorrected_errors = 2;
  EXPECT_THAT(
      io::verdict_on(run).doubts,
      ::testing::ElementsAre(HasSubstr("50%"), "launch failed: wrong result", HasSubstr("2 uncorrected")));
  EXPECT_THAT(io::verdict_on(run).summary, HasSubstr("throttled in bandwidth"));
  EXPECT_THAT(io::probe_report(io::Format::table, run), HasSubstr("FAILED: wrong result"));

  run.findings[0].halvings = 8;
  EXPECT_EQ(io::verdict_on(run).doubts.size(), 2);
}

TEST(MachineReports, KeepSizesPastFourGigabytesAndTextAsText) {
  const io::ProbeRun run = run_with(2700, 0, 1);
  EXPECT_THAT(io::devices_report(io::Format::table, run.devices), HasSubstr("80 GiB"));
  EXPECT_THAT(io::devices_report(io::Format::json, run.devices), HasSubstr("85899345920"));
  EXPECT_THAT(io::html_report(run),
              ::testing::AllOf(HasSubstr("A &#60;b&#62;card"), Not(HasSubstr("<b>card"))));
}

}  // namespace
}  // namespace gridstride
