#include "random/draws.hpp"

#include <Random123/philox.h>

#include <deque>
#include <set>

#include "random/draw_tables.hpp"
#include "random/normal_stream.hpp"
#include "support/checks.hpp"

namespace gridstride::random {
namespace {

using testing::normal_cdf;

TEST(Philox, GivesThePublishedAnswerForAZeroCounterAndKey) {
  EXPECT_EQ(philox(PhiloxKey(0), Stream::draws, 0, 0),
            (std::array<std::uint32_t, 4>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST(Philox, UsesTheHighBitsOfTheSeedAndThePath) {
  constexpr std::uint64_t high = std::uint64_t{1} << 40U;
  EXPECT_NE(philox(PhiloxKey(high), Stream::draws, 0, 0), philox(PhiloxKey(0), Stream::draws, 0, 0));
  EXPECT_NE(philox(PhiloxKey(0), Stream::draws, high, 0), philox(PhiloxKey(0), Stream::draws, 0, 0));
}

TEST(Philox, IsRandom123s) {
  testing::check_property([](std::uint64_t seed, std::uint64_t index, std::uint32_t block) {
    const auto low = [](std::uint64_t both) { return static_cast<std::uint32_t>(both); };
    const auto expected =
        philox4x32_R(10, {{block, 1, low(index), low(index >> 32U)}}, {{low(seed), low(seed >> 32U)}});
    RC_ASSERT(std::ranges::equal(philox(PhiloxKey(seed), Stream::scrambles, index, block), expected.v));
  });
}

TEST(Normal, InvertsTheDistributionOutToTheLastWord) {
  std::vector<std::uint32_t> words{0x7FFFFFFF};
  for (std::uint32_t word = 0; word < 0x7F000000; word += 1 + (word / 200)) words.push_back(word);
  for (const std::uint32_t word : words) {
    const double z = normal_from_tail(signed_tail<double>(word));
    ASSERT_NEAR(normal_cdf(z) / ((word + 0.5) * 0x1p-32), 1, 1e-9) << word;
    ASSERT_EQ(normal_from_tail(signed_tail<double>(~word)), -z);
    ASSERT_NEAR(normal_from_tail(signed_tail<float>(word)), z, 3e-6) << word;
    ASSERT_NEAR(normal_from_tail(signed_tail<float>(~word)), -z, 3e-6) << word;
  }
}

TEST(Sobol, StartsWithTheKnownPoints) {
  const auto dimensions = sobol_dimensions(3);
  const std::array<std::array<double, 3>, 5> known{
      {{0, 0, 0}, {0.5, 0.5, 0.5}, {0.25, 0.75, 0.75}, {0.75, 0.25, 0.25}, {0.125, 0.625, 0.375}}};
  for (unsigned point = 0; point < known.size(); ++point) {
    for (int d = 0; d < 3; ++d)
      EXPECT_EQ(reverse_bits(dimensions[d].reversed_coordinate(point)) * 0x1p-32, known[point][d]);
  }
}

TEST(Sobol, AnyScrambleLeavesOnePointInEachBox) {
  const auto dimensions = sobol_dimensions(2);
  testing::check_property([&](std::uint64_t seed) {
    const Scramble first{philox(PhiloxKey(seed), Stream::scrambles, 0, 0)};
    const Scramble second{philox(PhiloxKey(seed), Stream::scrambles, 0, 1)};
    const unsigned bits = *rc::gen::inRange(1U, 8U);
    std::set<std::pair<std::uint32_t, std::uint32_t>> boxes;
    for (unsigned point = 0; point < 256; ++point) {
      boxes.emplace(first.coordinate(dimensions[0].reversed_coordinate(point)) >> (32 - bits),
                    second.coordinate(dimensions[1].reversed_coordinate(point)) >> (24 + bits));
    }
    RC_ASSERT(boxes.size() == 256U);
  });
}

/// Returns one factor's draws from the textbook bridge, which fills in a Brownian motion level by level. The
/// two factors take Sobol's dimensions in turn.
std::vector<double> textbook_bridge(std::span<const double> times, std::uint64_t seed, std::uint64_t index,
                                    int factor) {
  const int steps = static_cast<int>(times.size()) - 1;
  const auto dimensions = sobol_dimensions(2 * steps);
  const auto scrambles = sobol_scrambles(seed, 2 * steps);
  int dimension = factor - 2;
  const auto next_normal = [&] {
    dimension += 2;
    const std::uint32_t reversed =
        dimensions[dimension].reversed_coordinate(static_cast<std::uint32_t>(index / 32));
    return normal_from_tail(
        signed_tail<double>(scrambles[(32 * dimension) + (index % 32)].coordinate(reversed)));
  };
  std::vector<double> motion(steps + 1);
  motion[steps] = std::sqrt(times[steps]) * next_normal();
  for (std::deque<std::pair<int, int>> gaps{{0, steps}}; !gaps.empty(); gaps.pop_front()) {
    const auto [left, right] = gaps.front();
    const int middle = (left + right) / 2;
    if (middle == left) continue;
    const double share = (times[middle] - times[left]) / (times[right] - times[left]);
    motion[middle] = std::lerp(motion[left], motion[right], share) +
                     (std::sqrt(share * (times[right] - times[middle])) * next_normal());
    gaps.insert(gaps.end(), {{left, middle}, {middle, right}});
  }
  std::vector<double> draws(steps);
  for (int step = 0; step < steps; ++step)
    draws[step] = (motion[step + 1] - motion[step]) / std::sqrt(times[step + 1] - times[step]);
  return draws;
}

TEST(Sobol, StoredAndStreamedDrawsAreThoseOfTheTextbookBridge) {
  testing::check_property([](std::uint64_t seed, bool antithetic) {
    const int steps = *rc::gen::inRange(1, 40);
    const auto path = *rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, std::int64_t{1} << 37U));
    std::vector<double> lengths(steps);
    std::vector<double> times{0};
    for (int step = 0; step < steps; ++step)
      times.push_back(times.back() + (lengths[step] = 0.1 + (step % 3)));
    const DrawTables<double> tables({.seed = seed, .sampler = Sampler::sobol, .antithetic = antithetic},
                                    path + 1, lengths, std::array{1.0, 1.0});
    const Draws<double> draws = tables.view([](const auto& table) { return table.data(); });

    std::vector<double> memory(std::size_t{warp_size} * tables.stored());
    const Column<double> stored{memory.data()};
    fill_normals(draws, {.first = path, .spacing = 0}, stored);
    std::vector<double> stack(std::size_t{warp_size} * tables.stack_size());
    std::vector<double> streamed;
    NormalStream<double, 2> stream(draws, {.first = path, .spacing = 0}, {stack.data()}, {nullptr});
    stream.take(steps, [&](const double* normals) { streamed.insert(streamed.end(), normals, normals + 2); });
    for (const int factor : {0, 1}) {
      const std::vector<double> expected = textbook_bridge(times, seed, draws.index(path), factor);
      for (int step = 0; step < steps; ++step) {
        RC_ASSERT(std::abs(stored[(2 * step) + factor] - (draws.sign(path) * expected[step])) < 1e-12);
        RC_ASSERT(streamed[(2 * step) + factor] == stored[(2 * step) + factor]);
      }
    }
  });
}

/// The largest miss of E[z_i z_j] from the identity, over draws `count` apart.
double worst_covariance(Sampler sampler, int steps, int factors, int paths) {
  std::vector<double> lengths(steps);
  for (int step = 0; step < steps; ++step) lengths[step] = 0.1 + (0.3 * (step % 3));
  const DrawTables<double> tables({.sampler = sampler}, paths, lengths, std::vector<double>(factors, 1));
  const Draws<double> draws = tables.view([](const auto& table) { return table.data(); });
  constexpr int count = 12;
  std::vector<double> memory(std::size_t{warp_size} * ((steps * factors) + 4));
  const Column<double> normals{memory.data()};
  const int spacing = steps * factors / count;
  std::array<std::array<double, count>, count> sums{};
  for (int path = 0; path < paths; ++path) {
    fill_normals(draws, {.first = path, .spacing = 0}, normals);
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < count; ++j) sums[i][j] += normals[i * spacing] * normals[j * spacing];
    }
  }
  double worst = 0;
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < count; ++j)
      worst = std::max(worst, std::abs((sums[i][j] / paths) - (i == j ? 1 : 0)));
  }
  return worst;
}

TEST(Draws, AreIndependentWithUnitVariance) {
  EXPECT_LT(worst_covariance(Sampler::philox, 6, 2, 1 << 15), 0.03);
  EXPECT_LT(worst_covariance(Sampler::sobol, 6, 2, 1 << 15), 0.01);
}

TEST(Draws, GoOnPastTheEndOfTheSobolTable) {
  EXPECT_LT(worst_covariance(Sampler::sobol, 64, 64, 1 << 10), 0.18);
}

}  // namespace
}  // namespace gridstride::random
