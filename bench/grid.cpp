/// Derivatives, Poisson and convolution. peers/grids.py does the same work, under the same names.
#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "gridstride/gridstride.hpp"
#include "race.hpp"

namespace gridstride::benchmarks {
namespace {

/// As the peers make it.
template <class Real>
std::vector<Real> sawtooth(const Shape& shape) {
  std::vector<Real> values(count_of(shape));
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = static_cast<Real>(k * 7919 % 1009) / 1009 - Real{0.25};
  return values;
}

template <class Real>
Array<Real> on_device(Race& race, const std::vector<Real>& values, const Shape& shape) {
  return Array<Real>::from(race.context, {values.data(), shape});
}

void note_answer(Race& race, const ConstView& result) {
  race.figures["answer"] = dot(race.context, result, result);
}

template <class Real>
void race_derivative(Race& race, const Shape& shape, int axis, const std::string& kind) {
  const auto f = on_device(race, sawtooth<Real>(shape), shape);
  Array<Real> result(race.context, shape);
  GridAxis grid{.periodic = kind == "periodic"};
  for (int k = 0; kind == "stretched" && k < shape[axis]; ++k) grid.coordinates.push_back(k + (1e-3 * k * k));
  race.time("gridstride", [&] { derivative(race.context, f, result, axis, grid, {.accuracy = 8}); });
  note_answer(race, result);
  if (race.context.stream() != nullptr) race.time("Copy", [&] { copy(race.context, f, result); });
}

/// A floating ball and a slab that touches a plate, each with a million times the coefficient around it.
std::vector<double> dielectrics(const Shape& shape) {
  const std::int64_t n = shape[0];
  std::vector<double> c(count_of(shape), 1);
  for (std::int64_t k = 0; k < std::ssize(c); ++k) {
    const auto place = [&](std::int64_t index) {
      return static_cast<double>(index % n) / static_cast<double>(n);
    };
    const double z = shape.size() == 3 ? place(k / n / n) - 0.5 : 0;
    if (std::hypot(place(k) - 0.62, place(k / n) - 0.23, z) < 0.13 ||
        (std::abs(place(k / n) - 0.53) < 0.08 && std::max(std::abs(place(k) - 0.5), std::abs(z)) < 0.3))
      c[k] = 1e6;
  }
  return c;
}

/// A grounded box. With `electrodes`, it holds two plates one node thick and a ball; otherwise a source.
void race_poisson(Race& race, int rank, std::int64_t n, bool electrodes, bool with_dielectrics = false) {
  const Shape shape(rank, n);
  std::vector<double> fixed(count_of(shape), NAN);
  for (std::int64_t k = 0; k < std::ssize(fixed); ++k) {
    const std::int64_t x = k % n;
    const std::int64_t y = k / n % n;
    const std::int64_t z = rank == 3 ? k / n / n : n / 2;
    const bool spanned = electrodes && std::max(std::abs(x - (n / 2)), std::abs(z - (n / 2))) < n / 4;
    if (spanned && y == (2 * (n / 5)) + 1) fixed[k] = 1;
    if (spanned && y == (2 * (3 * n / 10)) + 1) fixed[k] = -1;
    if (electrodes && std::hypot(x - (n / 3), y - (n / 5), z - (n / 2)) < static_cast<double>(n) / 16)
      fixed[k] = 0.5;
    if (std::min({x, y, z}) == 0 || std::max({x, y, z}) == n - 1) fixed[k] = 0;
  }
  const auto given = on_device(race, fixed, shape);
  const Shape source_shape = electrodes ? Shape{0} : shape;
  const auto source = on_device(race, sawtooth<double>(source_shape), source_shape);
  Array<double> u(race.context, shape);
  PoissonOptions options{.tolerance = electrodes ? std::optional(1e-10) : std::nullopt};
  std::optional<Array<double>> coefficient;
  if (with_dielectrics) {
    race.time("A constant coefficient", [&] { poisson(race.context, given, source, u, options); });
    options.coefficient = coefficient.emplace(on_device(race, dielectrics(shape), shape));
  }
  race.time("gridstride",
            [&] { race.figures["cycles"] = poisson(race.context, given, source, u, options).iterations; });
  note_answer(race, u);
}

void race_convolution(Race& race, const Shape& x_shape, const Shape& h_shape, bool from_host) {
  const auto signal = sawtooth<float>(x_shape);
  const auto x = on_device(race, signal, x_shape);
  const auto h = on_device(race, sawtooth<float>(h_shape), h_shape);
  Array<float> y(race.context, convolved_shape(x_shape, h_shape));
  if (from_host) {
    std::vector<float> result(y.size());
    race.context = Context::gpu();  // with every host thread
    race.time("gridstride", [&] { convolve(race.context, signal, h, result); });
    auto staged = on_device(race, signal, x_shape);
    race.time("Copies in and out", [&] {
      copy(race.context, signal, staged);
      copy(race.context, y, result);
    });
    return;
  }
  race.time("gridstride", [&] { convolve(race.context, x, h, y); });
  note_answer(race, y);
}

void add_device(const std::string& device, std::int64_t cube, std::int64_t square, int signal_bits) {
  const auto add_derivative = [&]<class Real>(Real, std::int64_t n, int axis, const std::string& kind) {
    add_race(device, fmt::format("Derivative, {}^3 {}, axis {}, {}", n, name(element_of<Real>), axis, kind),
             [=](Race& race) { race_derivative<Real>(race, {n, n, n}, axis, kind); });
  };
  for (int axis = 0; axis < 3; ++axis) {
    for (const std::string kind : {"even", "periodic", "stretched"}) add_derivative(0.0F, cube, axis, kind);
  }
  add_derivative(0.0, cube, 0, "even");
  add_derivative(0.0, cube, 2, "even");
  add_derivative(0.0F, cube + 1, 0, "even");
  add_derivative(0.0F, cube + 1, 2, "even");
  for (const auto& [rank, n] : {std::pair{2, std::int64_t{513}}, {2, square}, {3, (cube / 2) + 1}})
    add_race(device, fmt::format("Poisson with electrodes, {}^{} f64", n, rank),
             [=](Race& race) { race_poisson(race, rank, n, true); });
  for (const auto& [rank, n] : {std::pair{2, square}, {3, (cube / 2) + 1}})
    add_race(device, fmt::format("Poisson with dielectrics, {}^{} f64", n, rank),
             [=](Race& race) { race_poisson(race, rank, n, true, true); });
  add_race(device, fmt::format("Poisson on a box, {}^2 f64", square),
           [=](Race& race) { race_poisson(race, 2, square, false); });
  for (const int taps : {63, 1025, 16385})
    add_race(device, fmt::format("Convolution, 2^{} f32, {} taps", signal_bits, taps),
             [=](Race& race) { race_convolution(race, {1 << signal_bits}, {taps}, false); });
  for (const int taps : {7, 63})
    add_race(device, fmt::format("Convolution, {}^2 f32, {}^2 taps", square, taps),
             [=](Race& race) { race_convolution(race, {square, square}, {taps, taps}, false); });
}

const bool added = [] {
  add_device("gpu", 512, 4097, 26);
  add_device("cpu", 256, 1025, 23);
  add_race("gpu", "Convolution from host memory, 2^28 f32, 1025 taps",
           [](Race& race) { race_convolution(race, {1 << 28}, {1025}, true); });
  return true;
}();

}  // namespace
}  // namespace gridstride::benchmarks
