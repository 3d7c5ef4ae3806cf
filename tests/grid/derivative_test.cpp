#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"
#include "support/grids.hpp"

namespace gridstride {
namespace {

using namespace testing;
using Derivatives = OnBackend;
using std::numbers::pi;
constexpr auto spectral = DerivativeMethod::spectral;

/// Over [0, 2π). A stretched axis has spacings that alternate too, which leaves even orders no symmetry to
/// gain from.
GridAxis axis_of(int points, bool stretched, bool periodic) {
  GridAxis axis{.spacing = 2 * pi / points, .periodic = periodic};
  for (int k = 0; stretched && k < points; ++k)
    axis.coordinates.push_back(((k + (0.2 * (k % 2))) * axis.spacing) + (0.2 * std::sin(k * axis.spacing)));
  if (stretched && periodic) axis.period = 2 * pi;
  return axis;
}

double place_of(const GridAxis& axis, std::int64_t k) {
  return axis.coordinates.empty() ? static_cast<double>(k) * axis.spacing : axis.coordinates[k];
}

/// The largest, relative to its size, for sin(wavenumber x + phase) with another phase in each line.
template <class Real>
double error_of(Context& context, const Shape& shape, int axis, const GridAxis& grid,
                const DerivativeOptions& options, double wavenumber = 1) {
  const auto wave = [&](double turn) {
    return [&, turn](const Shape& index) {
      double phase = 0.7 + turn;
      for (int k = 0; k < std::ssize(index); ++k)
        phase += k == axis ? wavenumber * place_of(grid, index[k]) : static_cast<double>(index[k] * (k + 1));
      return std::sin(phase);
    };
  };
  const auto f = sampled<Real>(shape, wave(0));
  std::vector<Real> found(f.size(), NAN);
  derivative(context, {f.data(), shape}, {found.data(), shape}, axis, grid, options);
  for (Real& value : found) value /= static_cast<Real>(std::pow(wavenumber, options.order));
  return largest_difference(found, sampled<double>(shape, wave(options.order * pi / 2)));
}

TEST_P(Derivatives, ConvergeAtTheStatedOrderUpToTheEnds) {
  for (int order = 1; order <= 4; ++order) {
    for (int accuracy = 2; accuracy <= 12; accuracy += 2) {
      for (const int kind : {0, 1, 2, 3}) {
        // A longer wave is a finer grid of the very same pattern. The high orders need short ones to stay
        // clear of rounding.
        const auto error = [&](double wavenumber) {
          return error_of<double>(context(), {64, 8}, 0, axis_of(64, kind % 2 == 1, kind >= 2),
                                  {order, accuracy}, accuracy < 8 ? wavenumber : 2 * wavenumber);
        };
        EXPECT_GT(std::log(error(3) / error(2)) / std::log(1.5), accuracy - 0.6)
            << order << " " << accuracy << " " << kind;
      }
    }
  }
}

TEST_P(Derivatives, TakeAnyAxisOfAnyShape) {
  for (const Shape& shape :
       {Shape{1100}, {5, 40}, {41, 3}, {37, 3, 36}, {2, 37, 64}, {35, 2052}, {43, 131}}) {
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const auto points = static_cast<int>(shape[axis]);
      for (int kind = 0; points > 30 && kind < 4; ++kind) {
        const GridAxis grid = axis_of(points, kind % 2 == 1, kind >= 2);
        SCOPED_TRACE(::testing::PrintToString(shape) + " axis " + std::to_string(axis) + " kind " +
                     std::to_string(kind));
        EXPECT_LT(error_of<float>(context(), shape, axis, grid, {}), 1e-6 * points);
        EXPECT_LT(error_of<double>(context(), shape, axis, grid, {.order = 2, .accuracy = 10}), 2e-5);
      }
      if (points > 2) {
        EXPECT_LT(error_of<double>(context(), shape, axis, axis_of(points, false, true),
                                   {.order = 2, .method = spectral}),
                  1e-7);
      }
    }
  }
}

TEST_P(Derivatives, AreExactForPolynomialsOnTheFewestPoints) {
  const std::vector x{5.0, 4.0, 2.5, 1.0, 0.5, -1.0};
  std::vector<std::complex<double>> f;
  std::vector<std::complex<double>> expected;
  for (const double place : x) {
    f.emplace_back(std::pow(place, 5), place * place);
    expected.emplace_back(20 * std::pow(place, 3), 2);
  }
  auto found = f;
  derivative(context(), f, found, 0, {.coordinates = x}, {.order = 2, .accuracy = 4});
  EXPECT_LT(largest_difference(found, expected), 1e-10);
}

TEST_P(Derivatives, DoNotMagnifyNoiseAtTheEnds) {
  constexpr double noise_size = 0.01;
  const Shape shape{200, 60, 3};
  const auto jitter = noise<double>(count_of(shape));
  for (const bool stretched : {false, true}) {
    const GridAxis grid = axis_of(60, stretched, false);
    const auto wave = [&](double turn) {
      return sampled<double>(shape, [&](const Shape& k) {
        return std::sin(place_of(grid, k[1]) + static_cast<double>(k[0] + k[2]) + turn);
      });
    };
    auto f = wave(0);
    for (std::size_t k = 0; k < f.size(); ++k) f[k] += noise_size * jitter[k];
    for (int order = 1; order <= 4; ++order) {
      const auto error = [&](int accuracy) {
        std::vector<double> found(f.size());
        derivative(context(), {f.data(), shape}, {found.data(), shape}, 1, grid, {order, accuracy});
        return largest_difference(found, wave(order * pi / 2));
      };
      EXPECT_LT(error(0), 4 * error(2)) << order << " " << stretched;
      EXPECT_GT(error(8), 3 * error(0)) << order << " " << stretched;
    }
  }
}

TEST_P(Derivatives, KeepTheFullAccuracyOfSmoothData) {
  for (int order = 1; order <= 4; ++order) {
    for (const int points : {order < 4 ? order + 8 : 14, 40}) {
      for (const bool stretched : {false, true}) {
        const auto error = [&](int accuracy) {
          return error_of<double>(context(), {50, points}, 1, axis_of(points, stretched, false),
                                  {order, accuracy}, points / 20.0);
        };
        EXPECT_EQ(error(0), error(8)) << order << " " << points << " " << stretched;
      }
    }
  }
}

TEST_P(Derivatives, AddUpToTheLaplacianOfNoise) {
  const Shape shape{23, 31};
  const auto f = noise<double>(count_of(shape));
  std::vector<double> down(f.size());
  std::vector<double> across(f.size());
  std::vector<double> total(f.size());
  derivative(context(), {f.data(), shape}, {down.data(), shape}, 0, {.spacing = 0.1}, {.order = 2});
  derivative(context(), {f.data(), shape}, {across.data(), shape}, 1, {.spacing = -3}, {.order = 2});
  laplacian(context(), {f.data(), shape}, {total.data(), shape}, {{.spacing = 0.1}, {.spacing = -3}});
  add(context(), down, across, down);
  EXPECT_LT(largest_difference(total, down), 1e-10);
}

TEST_P(Derivatives, WrapAPeriodicAxisShorterThanTheStencil) {
  const std::vector f{1.0, 4.0, -2.0};
  const std::vector repeated{1.0, 4.0, -2.0, 1.0, 4.0, -2.0, 1.0, 4.0, -2.0, 1.0, 4.0, -2.0};
  std::vector<double> found(3);
  std::vector<double> expected(12);
  derivative(context(), f, found, 0, {.periodic = true});
  derivative(context(), repeated, expected, 0, {.periodic = true});
  EXPECT_LT(largest_difference(found, std::vector(expected.begin() + 3, expected.begin() + 6)), 1e-14);
}

TEST_P(Derivatives, KeepConstantsNaNsAndTinySpacingsInHand) {
  std::vector<float> f(64, 1234.567F);
  std::vector<float> found(64);
  f[30] = NAN;
  derivative(context(), f, found, 0, {.spacing = 1e-12}, {.order = 4, .accuracy = 2});
  for (int k = 0; k < 64; ++k) EXPECT_TRUE(std::abs(k - 30) <= 2 ? std::isnan(found[k]) : found[k] == 0) << k;
}

TEST_P(Derivatives, TreatTheHighestModeRightly) {
  for (const int points : {8, 9}) {
    for (int order = 1; order <= 4; ++order) {
      const auto wave = [&](double turn, double size) {
        return sampled<double>({points}, [&](const Shape& k) {
          return size * std::cos((8 * pi * static_cast<double>(k[0]) / points) + turn);
        });
      };
      std::vector<double> found(points);
      derivative(context(), wave(0, 1), found, 0, {.spacing = 2 * pi / points},
                 {.order = order, .method = spectral});
      EXPECT_LT(largest_difference(found, wave(order * pi / 2, std::pow(4, order))), 1e-11);
    }
  }
}

TEST_P(Derivatives, GiveGradientsAndLaplacians) {
  const Shape shape{40, 36};
  const std::vector grid{axis_of(40, false, true), axis_of(36, false, true)};
  const auto wave = [&](const Shape& k, double y_turn, double x_turn) {
    return std::sin(place_of(grid[0], k.end()[-2]) + y_turn) *
           std::sin((2 * place_of(grid[1], k.back())) + x_turn);
  };
  const auto f = sampled<double>(shape, [&](const Shape& k) { return wave(k, 0, 0); });
  for (const auto method : {DerivativeMethod::stencil, spectral}) {
    std::vector<double> slopes(2 * f.size());
    std::vector<double> total(f.size());
    gradient(context(), {f.data(), shape}, {slopes.data(), {2, 40, 36}}, grid, 8, method);
    laplacian(context(), {f.data(), shape}, {total.data(), shape}, grid, 8, method);
    EXPECT_LT(largest_difference(slopes, sampled<double>({2, 40, 36},
                                                         [&](const Shape& k) {
                                                           return k[0] == 0 ? wave(k, pi / 2, 0)
                                                                            : 2 * wave(k, 0, pi / 2);
                                                         })),
              1e-6);
    EXPECT_LT(
        largest_difference(total, sampled<double>(shape, [&](const Shape& k) { return -5 * wave(k, 0, 0); })),
        1e-6);
  }
}

TEST_P(Derivatives, RefuseAGridThatCannotServe) {
  const std::vector<double> f(4);
  std::vector<double> found(4);
  const auto with = [&](const GridAxis& grid, DerivativeOptions options = {.accuracy = 2}) {
    return [&, grid, options] { derivative(context(), f, found, -1, grid, options); };
  };
  EXPECT_THAT(with({}, {}), Refuses("4 points", "needs 9"));
  EXPECT_THAT(with({.spacing = 0}), Refuses("spacing"));
  EXPECT_THAT(with({.coordinates = {0, 1, 1, 2}}), Refuses("strictly"));
  EXPECT_THAT(with({.coordinates = {0, 1, 2, 4}, .periodic = true}), Refuses("need a period"));
  EXPECT_THAT(with({.coordinates = {0, 1, 2, 4}}, {.method = spectral}), Refuses("evenly spaced"));
}

ON_EVERY_BACKEND(Derivatives);

}  // namespace
}  // namespace gridstride
