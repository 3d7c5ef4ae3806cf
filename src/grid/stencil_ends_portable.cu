/// Lowers the accuracy of a derivative near an end of a line, where the line's values cannot support it.
///
/// A one-sided stencil of nine points multiplies noise by 33. A stencil of w points errs by the data's
/// divided difference of order w, times a factor of its geometry. Those differences shrink with w in smooth
/// data and grow in noise, so each point takes the stencil for which that product is least.
#include <cmath>

#include "core/views.hpp"
#include "grid/stencil_weights.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::grid {
namespace {

/// The stencils have the accuracies 2, 4, 6 and 8. The last is the one that the main pass has applied.
constexpr int choices = usual_accuracy / 2;
constexpr int widest_choice = most_order + usual_accuracy;
/// One difference can vanish by chance, so the largest of this many neighbours counts.
constexpr int windows = 4;

/// In these tables, points count inward from the end.
template <class Real>
struct EndTables {
  /// These turn the differences of one order into those of the next.
  std::array<std::array<Real, widest_choice + windows>, widest_choice> per_distance;
  /// These are by point and choice.
  std::array<std::array<Real, choices>, widest_choice / 2> error_factors;
  std::array<std::array<std::array<Real, widest_choice>, choices - 1>, widest_choice / 2> weights;
};

GS_INLINE int width_of(int order, int choice) {
  return order + (2 * (choice + 1));
}

/// A stencil is as nearly centred as the end allows.
GS_INLINE int start_of(int point, int width) {
  return std::max(point - ((width - 1) / 2), 0);
}

template <class Real>
struct FillEndTables {
  LagrangeBasis basis;
  EndTables<Real>* tables;

  /// It fills one entry of each of an end's tables.
  GS_INLINE void operator()(std::int64_t end, std::int64_t entry) const {
    const std::int64_t points = basis.stencil.points;
    const auto place = [&](std::int64_t inward) { return end == 0 ? inward : points - 1 - inward; };
    // A unit of the local spacing keeps high differences in the range of f32.
    const double unit = fabs(basis.distance(place(0), place(usual_accuracy))) / usual_accuracy;
    const auto distance = [&](std::int64_t from, std::int64_t to) {
      return fabs(basis.distance(place(from), place(to))) / unit;
    };
    EndTables<Real>& own = tables[end];
    for (int k = 0; k < widest_choice + windows; ++k)
      own.per_distance[entry][k] =
          k + entry + 1 < points ? static_cast<Real>(1 / distance(k, k + entry + 1)) : 0;
    for (int choice = 0; choice < choices && entry < basis.stencil.reach; ++choice) {
      const int width = width_of(basis.order, choice);
      const int start = start_of(static_cast<int>(entry), width);
      // With all the roots on one side, no factor can vanish by chance either.
      LagrangeBasis::Derivatives remainder{1};
      for (int tap = 0; tap < width; ++tap) LagrangeBasis::add_root(remainder, -distance(entry, start + tap));
      own.error_factors[entry][choice] = static_cast<Real>(remainder[basis.order]);
      const std::int64_t first = std::min(place(start), place(start + width - 1));
      for (int tap = 0; tap < width && choice < choices - 1; ++tap)
        own.weights[entry][choice][tap] =
            static_cast<Real>(basis.weight(place(entry), first, width, place(start + tap) - first));
    }
  }
};

template <class Real, int order>
struct RefitEnds {
  Stencil stencil;
  const EndTables<Real>* tables;
  const Real* f;
  Real* result;

  /// Returns the size of the divided differences that each choice's error goes by.
  [[nodiscard]] GS_INLINE std::array<Real, choices> roughness(const EndTables<Real>& own, const Real* first,
                                                              std::int64_t step) const {
    constexpr int count = order + usual_accuracy + windows;
    std::array<Real, count> differences{};
    GS_UNROLL
    for (int k = 0; k < count; ++k) differences[k] = k < stencil.points ? first[k * step] : 0;
    std::array<Real, choices> sizes{};
    Real size = 0;
    GS_UNROLL
    for (int level = 1; level <= order + usual_accuracy; ++level) {
      // On the shortest axis, half of the last difference that there is stands in for the next.
      size = level < stencil.points ? 0 : size / static_cast<Real>(2 * level);
      GS_UNROLL
      for (int k = 0; k + level < count; ++k) {
        differences[k] = (differences[k + 1] - differences[k]) * own.per_distance[level - 1][k];
        if (k < windows) size = std::max(size, std::abs(differences[k]));
      }
      if (level > order && (level - order) % 2 == 0) sizes[((level - order) / 2) - 1] = size;
      if (std::isnan(differences[0])) return {};  // a NaN leaves the main pass's results
    }
    return sizes;
  }

  GS_INLINE void operator()(std::int64_t end, std::int64_t line) const {
    const std::int64_t inner = stencil.inner;
    const std::int64_t step = end == 0 ? inner : -inner;
    const std::int64_t first =
        (((line / inner * stencil.points) + (end * (stencil.points - 1))) * inner) + (line % inner);
    const EndTables<Real>& own = tables[end];
    const std::array<Real, choices> sizes = roughness(own, f + first, step);
    for (int point = 0; point < stencil.reach; ++point) {
      int best = choices - 1;
      Real least = sizes[choices - 1] * own.error_factors[point][choices - 1];
      GS_UNROLL
      for (int choice = choices - 2; choice >= 0; --choice) {
        if (const Real error = sizes[choice] * own.error_factors[point][choice]; error < least) {
          best = choice;
          least = error;
        }
      }
      if (best < choices - 1)
        refit(own.weights[point][best].data(), width_of(order, best), first, step, point);
    }
  }

  GS_INLINE void refit(const Real* weights, int width, std::int64_t first, std::int64_t step,
                       int point) const {
    const std::int64_t place = first + (point * step);
    const auto difference = [&](int inward) { return f[first + (inward * step)] - f[place]; };
    Real sum = 0;
    for (int tap = 0; tap < width; ++tap) sum += weights[tap] * difference(start_of(point, width) + tap);
    // A sum over axes already has the main pass's term, which must come out again.
    const Real* applied = static_cast<const Real*>(stencil.end_weights) +
                          ((step > 0 ? point : (2 * stencil.reach) - 1 - point) * most_width);
    for (int tap = 0; stencil.accumulate && tap < stencil.end_width; ++tap)
      sum -= applied[tap] * difference(step > 0 ? tap : stencil.end_width - 1 - tap);
    const auto scale = static_cast<Real>(stencil.root_scale);
    result[place] = (sum * scale * scale) + (stencil.accumulate ? result[place] : 0);
  }
};

}  // namespace

std::int64_t end_table_size() {
  return 2 * sizeof(EndTables<float>) / sizeof(float);
}

void compute_end_tables(Context& context, const Stencil& stencil, const Abscissas& abscissas, int order,
                        void* tables) {
  with_real(stencil.element, [&]<class Real>() {
    for_each(context, 2, widest_choice,
             FillEndTables<Real>{{stencil, abscissas, order}, static_cast<EndTables<Real>*>(tables)});
  });
}

void refit_ends(Context& context, const Stencil& stencil, int order, const void* tables, const void* f,
                void* result) {
  with_real(stencil.element, [&]<class Real>() {
    const auto refit = [&]<int fixed_order>() {
      for_each(context, 2, stencil.outer * stencil.inner,
               RefitEnds<Real, fixed_order>{stencil, static_cast<const EndTables<Real>*>(tables),
                                            static_cast<const Real*>(f), static_cast<Real*>(result)});
    };
    if (order == 1) refit.template operator()<1>();
    if (order == 2) refit.template operator()<2>();
    if (order == 3) refit.template operator()<3>();
    if (order == 4) refit.template operator()<4>();
  });
}

}  // namespace gridstride::grid
