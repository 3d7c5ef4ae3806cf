/// integrate() from a file that nvcc does not compile.
#include <stdexcept>

#include "gridstride/device/integrate.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace gridstride {
namespace {

using HostIntegrand = testing::OnBackend;

TEST_P(HostIntegrand, RunsOnTheCpuAndSaysSo) {
  const std::vector<double> table{1, 2, 6};
  const Integral mean =
      integrate<Uniform<1>>(context(), [&](auto u) { return table.at(static_cast<int>(3 * double{u[0]})); });
  EXPECT_TRUE(testing::agrees(mean, 3, 0.01));
  EXPECT_EQ(mean.run.device, "cpu");
  EXPECT_THROW(integrate<Uniform<1>>(context(), [&](auto u) { return table.at(static_cast<int>(4 * u[0])); }),
               std::out_of_range);
}

TEST(Integrands, CanBeStoppedAfterItsFirstTiles) {
  Context one = Context::cpu(1);
  const auto stop = [](std::int64_t, std::int64_t) { return false; };
  const Integral mean =
      integrate<Uniform<1>>(one, [](auto u) { return u[0]; }, {.samples = 1 << 22, .progress = stop});
  EXPECT_TRUE(mean.run.partial);
  EXPECT_LE(mean.run.paths, 8192);
}

ON_BOTH_DEVICES(HostIntegrand);

TEST(Uniforms, StayInsideTheCube) {
  EXPECT_GT(detail::uniform_from<float>(0), 0);
  EXPECT_EQ(detail::uniform_from<float>(~0U), 1 - detail::uniform_from<float>(0));
  EXPECT_EQ(detail::uniform_from<double>(~0U), 1 - 0x1p-33);
}

}  // namespace
}  // namespace gridstride
