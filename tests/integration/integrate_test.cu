#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "gridstride/device/integrate.hpp"
#include "support/backends.hpp"
#include "support/estimates.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Integrate = OnBackend;
constexpr double pi = std::numbers::pi;

struct Circle {
  GRIDSTRIDE_HOST_DEVICE double operator()(Uniform<2> p) const {
    return (double{p[0]} * p[0]) + (double{p[1]} * p[1]) < 1 ? 4 : 0;
  }
};

/// Its mean is exp(scale² / 2) for independent normals.
template <class Point>
struct Exponential {
  double scale;

  GRIDSTRIDE_HOST_DEVICE double operator()(const Point& z) const {
    double sum = 0;
    for (const double each : z) sum += each;
    return std::exp(scale * sum / std::sqrt(static_cast<double>(z.size())));
  }
};

struct Root {
  double offset;

  GRIDSTRIDE_HOST_DEVICE double operator()(Uniform<1, double> u) const { return std::sqrt(u[0] + offset); }
};

template <class Point>
void expect_lognormal_mean(Context& context, Sampler sampler) {
  EXPECT_TRUE(
      agrees(integrate<Point>(context, Exponential<Point>{0.5}, {.samples = 20'001, .sampler = sampler}),
             std::exp(0.125), 0.005));
}

TEST_P(Integrate, FindsKnownMeansInAnyDimension) {
  for (const Sampler sampler : {Sampler::philox, Sampler::sobol}) {
    const Integral circle =
        integrate<Uniform<2>>(context(), Circle{}, {.samples = 1 << 20, .sampler = sampler});
    EXPECT_TRUE(agrees(circle, pi, sampler == Sampler::sobol ? 4e-4 : 2e-3));
    EXPECT_EQ(circle.run.device, context().device());
    EXPECT_TRUE(
        agrees(integrate<Uniform<1, double>>(context(), Root{0}, {.sampler = sampler}), 2.0 / 3, 1e-3));
    expect_lognormal_mean<Normal<3, double>>(context(), sampler);
    expect_lognormal_mean<Normal<41>>(context(), sampler);
  }
}

TEST_P(Integrate, TakesEachSampleOnce) {
  // This far out the root does not see its draw.
  for (const int samples : {1, 255, 257, 1023, 32'769, 2'097'409}) {
    const Integral constant = integrate<Uniform<1, double>>(context(), Root{0x1p60}, {.samples = samples});
    EXPECT_EQ(constant.value, 0x1p30) << samples;
    EXPECT_EQ(constant.run.paths, samples);
    EXPECT_EQ(constant.error.has_value(), samples > 1);
  }
}

TEST_P(Integrate, GivesTheSameBitsOnEveryBackendAndSplit) {
  Context plain({.device = "cpu", .threads = 1, .instruction_set = GS_BASELINE_SET});
  Context other = split(3);
  for (const Sampler sampler : {Sampler::philox, Sampler::sobol}) {
    const Integration integration{.samples = 1'300'003, .seed = 9, .sampler = sampler};
    EXPECT_EQ(Estimate(integrate<Uniform<2>>(other, Circle{}, integration)),
              Estimate(integrate<Uniform<2>>(plain, Circle{}, integration)));
  }
}

TEST_P(Integrate, RunsToATargetError) {
  const Integral reached = integrate<Uniform<2>>(context(), Circle{}, {.target_error = 1e-3});
  EXPECT_TRUE(agrees(reached, pi, 1e-3));
  EXPECT_EQ(Estimate(integrate<Uniform<2>>(context(), Circle{}, {.samples = reached.run.paths})),
            Estimate(reached));
}

TEST_P(Integrate, IntervalsHoldTheExactValueNineteenTimesInTwenty) {
  for (const Sampler sampler : {Sampler::philox, Sampler::sobol}) {
    int held = 0;
    for (std::uint64_t seed = 1; seed <= 200; ++seed)
      held += holds(integrate<Uniform<2>>(context(), Circle{},
                                          {.samples = 8192, .seed = seed, .sampler = sampler}),
                    pi)
                  ? 1
                  : 0;
    EXPECT_GE(held, 180);
    EXPECT_LE(held, 198);
  }
}

TEST_P(Integrate, ReportsWhatItCannotDo) {
  using Point = Uniform<1, double>;
  EXPECT_THROW(integrate<Point>(context(), Root{-0.5}), RunError);
  EXPECT_THROW(integrate<Point>(context(), Root{0}, {.samples = 0}), InputError);
}

ON_EVERY_BACKEND(Integrate);

}  // namespace
}  // namespace gridstride
