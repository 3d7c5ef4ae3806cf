/// With one accumulator, each term is rounded to the last place of all that came before it. Adding in pairs
/// keeps the operands alike in size, and Kahan's method carries what was lost on to the next term.
#include "gridstride/exact_sum.hpp"
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"

namespace gridstride::probing {
namespace {

enum class Problem { sum, dot, series };

struct Terms {
  Problem problem;

  GS_INLINE float operator()(std::int64_t k) const {
    if (problem != Problem::series) return problem == Problem::dot ? value_at(k) * value_at(k) : 0.1F;
    const auto n = static_cast<float>(k + 1);
    return 1 / (n * n);
  }
};

GS_INLINE float in_one_accumulator(const Terms& term, std::int64_t count) {
  float total = 0;
  for (std::int64_t k = 0; k < count; ++k) total += term(k);
  return total;
}

/// Pairwise summation of 2^n terms. As in a binary counter, two sums at one level carry into the next.
GS_INLINE float in_pairs(const Terms& term, std::int64_t count) {
  std::array<float, 32> waiting{};
  float total = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    total = term(k);
    int level = 0;
    for (; ((k >> level) & 1) != 0; ++level) total += waiting[level];
    waiting[level] = total;
  }
  return total;
}

template <class Real, class Term>
GS_INLINE Real compensated(const Term& term, std::int64_t count) {
  Real total = 0;
  Real excess = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    const Real wanted = term(k) - excess;
    const Real next = total + wanted;
    excess = (next - total) - wanted;
    total = next;
  }
  return total;
}

constexpr std::array methods{"one accumulator", "in pairs", "Kahan's", "exact"};
/// The sums are this many elements apart, so that each runs in a warp of its own.
constexpr int method_pitch = 32;

double exact_total(ExperimentContext& experiment, Problem problem, Array<float>& values) {
  if (problem == Problem::dot) {
    fill(experiment, values);
    return dot(experiment.context, values, values);
  }
  fill(experiment, values, Terms{problem});
  return sum(experiment.context, values);
}

}  // namespace

void accuracy(ExperimentContext& experiment) {
  const std::int64_t count = experiment.room_for(1, 16 * mib) / 4;
  Array<float> values(experiment.context, {count});
  Array<float> sums(experiment.context, {9 * method_pitch});
  // Element k is the sum of one problem by one method.
  const auto serial_sum = [count] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    if (k % method_pitch != 0) return 0.0F;
    const Terms terms{static_cast<Problem>(k / method_pitch / 3)};
    const std::int64_t method = k / method_pitch % 3;
    if (method == 0) return in_one_accumulator(terms, count);
    return method == 1 ? in_pairs(terms, count) : compensated<float>(terms, count);
  };
  fill(experiment, sums, serial_sum);
  const std::vector<float> serial = sums.to_vector(experiment.context);

  std::array<double, methods.size()> worst{};
  for (int p = 0; const char* name : {"Sum of tenths", "Dot product", "Series of 1/k^2"}) {
    const auto problem = static_cast<Problem>(p);
    const auto wide_term = [problem] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
      return problem == Problem::dot ? static_cast<double>(value_at(k)) * value_at(k) : Terms{problem}(k);
    };
    const auto truth = compensated<double>(wide_term, count);
    const double last_place = std::ldexp(1.0, std::ilogb(truth) - 23);
    // These are the classical error bounds for positive terms, in ulps.
    const std::array bounds{static_cast<double>(count), std::log2(count) + 2, 4.0, 0.5};
    for (int m = 0; m < std::ssize(methods); ++m) {
      const double total =
          m < 3 ? serial[((3 * p) + m) * method_pitch] : exact_total(experiment, problem, values);
      const std::string label = phrase("{}, {}", {name, methods[m]});
      const double error = std::abs(total - truth) / last_place;
      verify(error <= bounds[m], label);
      worst[m] = std::max(worst[m], experiment.record(label, {error}, {"ulp", 1, Better::neither}));
    }
    ++p;
  }
  experiment.conclude(
      "Over {} terms in f32, one accumulator is out by up to {} last places, pairs by {} and the exact sum "
      "by {}.",
      {static_cast<double>(count), worst[0], worst[1], worst[3]});
}

}  // namespace gridstride::probing
