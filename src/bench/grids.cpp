#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "bench/problems.hpp"
#include "gridstride/convolve.hpp"
#include "gridstride/derivative.hpp"
#include "gridstride/exact_sum.hpp"
#include "gridstride/flow.hpp"
#include "gridstride/parallel.hpp"
#include "gridstride/poisson.hpp"

namespace gridstride::standard {
namespace {

using probing::mib;
using probing::verify;

/// Returns the largest power of two n for which n × n elements fit in `bytes`.
std::int64_t side_within(std::int64_t bytes, int element_bytes) {
  return std::int64_t{1} << (std::ilogb(bytes / element_bytes) / 2);
}

template <class Real>
std::vector<Real> random_values(std::int64_t count) {
  std::minstd_rand random(count);
  std::vector<Real> values(count);
  for (Real& value : values) value = std::uniform_real_distribution<Real>(-1, 1)(random);
  return values;
}

template <class Real>
Array<Real> repeated(Context& context, const std::vector<Real>& row, std::int64_t rows) {
  Array<Real> array(context, {rows, std::ssize(row)});
  copy_strided(context, row, {0, 1}, array);
  return array;
}

std::vector<float> last_of(Context& context, const Array<float>& array, std::int64_t count) {
  std::vector<float> values(count);
  copy(context, array.view().part(array.size() - count, count), values);
  return values;
}

}  // namespace

void nine_point_derivative(Trial& trial) {
  Context& context = trial.experiment.context;
  constexpr int n = 512;
  constexpr double spacing = 2 * std::numbers::pi / n;
  std::vector<float> wave(n);
  for (int k = 0; k < n; ++k) wave[k] = static_cast<float>(std::sin(k * spacing));
  const auto f = repeated(context, wave, trial.experiment.room_beyond_caches(2) / 4 / n);
  Array<float> slope(context, f.shape());
  trial.units = f.size();
  trial.description = fmt::format("Nine points along {} rows of {}, in f32", f.shape()[0], n);
  trial.time([&] { derivative(context, f, slope, -1, {.spacing = spacing, .periodic = true}); });
  for (int k = 0; const float value : last_of(context, slope, n))
    verify(std::abs(value - std::cos(k++ * spacing)) < 1e-4, "the slope of a sine");
}

void electrodes(Trial& trial) {
  Context& context = trial.experiment.context;
  const std::int64_t n =
      side_within(trial.experiment.room_for(16, trial.experiment.card ? 128 * mib : 8 * mib), 8) + 1;
  std::vector<double> given(n * n, NAN);
  for (std::int64_t k = 0; k < n; ++k)
    given[k] = given[k * n] = given[(k * n) + n - 1] = given[((n - 1) * n) + k] = 0;
  for (std::int64_t k = n / 4; k < n - (n / 4); ++k) {
    given[(n / 3 * n) + k] = 1;
    given[((n - 1 - (n / 3)) * n) + k] = -1;
  }
  const auto fixed = Array<double>::from(context, ConstView(given.data(), {n, n}));
  Array<double> u(context, {n, n});
  trial.units = u.size();
  trial.description = fmt::format("Two plates in a box of {0} x {0}, to 1e-10 in f64", n);
  trial.time([&] { poisson(context, fixed, {}, u, {.tolerance = 1e-10}); });
  // Midway between the plates the field is nearly uniform.
  const std::int64_t row = (n / 3) + (n / 12);
  const std::int64_t middle = n / 2;
  const std::int64_t plate = n / 3;
  const double even = static_cast<double>(middle - row) / static_cast<double>(middle - plate);
  verify(std::abs(sum(context, u.view().part((row * n) + (n / 2), 1)) - even) < 0.01,
         "the potential between the plates");
}

void long_filter(Trial& trial) {
  Context& context = trial.experiment.context;
  constexpr int taps = 1025;
  constexpr int period = 4096;
  const auto row = random_values<float>(period);
  const auto weights = random_values<float>(taps);
  const auto x = repeated(
      context, row, trial.experiment.room_for(4, trial.experiment.card ? 512 * mib : 32 * mib) / 4 / period);
  const auto h = Array<float>::from(context, weights);
  Array<float> y(context, {x.size() - taps + 1});
  trial.units = y.size();
  trial.description = fmt::format("{} samples through {} taps, in f32", x.size(), taps);
  trial.time([&] { convolve(context, x.view().reshaped({x.size()}), h, y, {.mode = ConvolveMode::valid}); });
  for (int last = period - 256; const float value : last_of(context, y, 256)) {
    double direct = 0;
    for (int k = 0; k < taps; ++k) direct += static_cast<double>(weights[k]) * row[last - k];
    verify(std::abs(value - direct) < 1e-3, "a filtered sample");
    ++last;
  }
}

void merging_vortices(Trial& trial) {
  const std::int64_t n =
      side_within(trial.experiment.room_for(12, trial.experiment.card ? 128 * mib : 8 * mib), 8);
  const int steps = trial.experiment.card ? 10 : 1;
  const double step = 0.5 / static_cast<double>(n);
  Flow flow(trial.experiment.context, {.points = {n, n}, .viscosity = 1e-3, .step = step},
            {.vortices = {{2.5, 3, 2, 0.4}, {3.7, 3.2, 2, 0.4}}});
  trial.units = steps * n * n;
  trial.description = fmt::format("Fourth-order steps of two vortices on {0} x {0}, in f64", n);
  trial.time([&] { flow.advance(flow.time() + (steps * step)); });
  const FlowBudget budget = flow.diagnostics()[0].enstrophy.budget;
  verify(std::abs(budget.residual) < -1e-3 * budget.viscosity, "the budget of enstrophy");
}

void exact_total(Trial& trial) {
  const auto row = random_values<double>(4096);
  const auto values =
      repeated(trial.experiment.context, row, trial.experiment.room_beyond_caches(1) / 8 / std::ssize(row));
  trial.units = values.size();
  trial.description = fmt::format("{} terms in f64, exactly", values.size());
  double total = 0;
  trial.time([&] { total = sum(trial.experiment.context, values); });
  ExactSum one_row;
  for (const double value : row) one_row.add(value);
  verify(total == one_row.to_double() * static_cast<double>(values.shape()[0]), "the sum");  // rows = 2^n
}

}  // namespace gridstride::standard
