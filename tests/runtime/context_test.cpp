#include "support/backends.hpp"
#include "support/checks.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#include "runtime/resources.hpp"
#endif

namespace gridstride {
namespace {

using testing::Refuses;

TEST(Context, RefusesMalformedOptions) {
  for (const char* device :
       {"tpu", "gpu:", "gpu:-1", "gpu:1x", "gpu:0,", "gpu:0,cpu", "cpu,gpu:0", "cpu,0", "gpu,gpu", ""}) {
    EXPECT_THAT([&] { Context({.device = device}); }, Refuses(device));
  }
  EXPECT_THAT([] { Context::cpu(-1); }, Refuses("threads"));
  EXPECT_THAT([] { Context({.instruction_set = "altivec"}); }, Refuses("altivec"));
}

TEST(Context, AMissingGpuIsARunError) {
  EXPECT_THROW(Context::gpu(999), RunError);
}

TEST(Context, SaysWhereItRuns) {
  const Context context({.device = "cpu", .threads = 3, .instruction_set = GS_BASELINE_SET});
  EXPECT_EQ(context.device(), "cpu");
  EXPECT_EQ(context.description(), GS_BASELINE_SET ", 3 threads");
  const Context two({.device = "cpu,cpu", .threads = 6, .instruction_set = GS_BASELINE_SET});
  EXPECT_EQ(two.device(), "cpu,cpu");
  EXPECT_EQ(two.description(), GS_BASELINE_SET ", 2 ranks of 3 threads");
}

#if GRIDSTRIDE_CUDA
using Arena = testing::OnBackend;

TEST_P(Arena, ReusesStorageAndSurvivesRunningOut) {
  runtime::Gpu& gpu = *context().resources().gpu;
  const int* first = runtime::Scratch(gpu).take<int>(1000);
  runtime::Scratch scratch(gpu);
  const int* copy = scratch.upload(std::vector{1, 2, 3});
  EXPECT_EQ(copy, first);
  EXPECT_THROW(scratch.take<char>(std::size_t{1} << 50U), RunError);
  std::vector<int> back(3);
  gpu.download(copy, std::span(back));
  EXPECT_THAT(back, ::testing::ElementsAre(1, 2, 3));
}

INSTANTIATE_TEST_SUITE_P(, Arena, ::testing::Values("gpu"), testing::backend_name);
#endif

}  // namespace
}  // namespace gridstride
