#include "gridstride/poisson.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "core/views.hpp"
#include "grid/multigrid.hpp"
#include "gridstride/exact_sum.hpp"

namespace gridstride {
namespace {

using grid::Misfit;
using grid::PoissonProblem;

constexpr double default_tolerance = 1e-10;
/// Without a tolerance, a source may be out of balance by this much, as one that was rounded to f32 is.
constexpr double default_imbalance = 1e-6;

void check(const ConstView& fixed, const ConstView& source, const View& u, const PoissonOptions& options) {
  require_real("fixed", fixed);
  require(fixed.rank() >= 1 && fixed.rank() <= 3 && fixed.size() > 1,
          "the grid must have 1 to 3 axes and more than one node, but its shape is {}",
          shape_text(fixed.shape));
  require(std::ranges::max(fixed.shape) <= 1 << 28 && fixed.size() / fixed.shape.back() < INT32_MAX,
          "the grid {} is past the limit of 2^28 nodes along an axis, or 2^31 rows", shape_text(fixed.shape));
  if (source.shape != ConstView().shape) require_array("the source", source, fixed.element, fixed.shape);
  require_array("u", u, fixed.element, fixed.shape);
  require_apart("u", u, fixed);
  require_apart("u", u, source);
  for (const auto& [what, count] :
       {std::pair{"spacing", options.spacing.size()}, {"sides", options.sides.size()}})
    require(count == 1 || count == fixed.shape.size(), "{} has {} entries, and the grid {} axes", what, count,
            fixed.rank());
  for (const double spacing : options.spacing)
    require(spacing >= 1e-100 && spacing <= 1e100, "a spacing must be positive, from 1e-100 to 1e100, not {}",
            spacing);
  require(std::ranges::max(options.spacing) <= 1e9 * std::ranges::min(options.spacing),
          "spacings may differ by a factor of 1e9 at most");
  require(options.tolerance.value_or(0.5) > 0 && options.tolerance.value_or(0.5) < 1,
          "the tolerance must be between 0 and 1, not {}", options.tolerance.value_or(0));
  require(options.max_iterations >= 1, "the limit on iterations must be at least 1, not {}",
          options.max_iterations);
}

class Solver {
 public:
  Solver(Context& context, const ConstView& fixed, const ConstView& source, const View& u,
         const PoissonOptions& options)
      : context_(context), options_(options), work_(context), result_view_(work_.out(u)) {
    lay_out(fixed.shape);
    const auto vector = [&] { return work_.take(Element::f64, fixed.shape).as<double>(); };
    problem_.free = work_.take(Element::u8, fixed.shape).as<std::uint8_t>();
    problem_.u = u.element == Element::f64 ? result_view_.as<double>() : vector();
    problem_.source = source.size() > 0 ? vector() : nullptr;
    problem_.residual = vector();
    find_sides(fixed);

    runtime::Workspace inputs(context);
    const grid::Survey survey =
        load(context, problem_, inputs.in(fixed), inputs.in(source), -1 / diagonal_, sides_);
    require(std::isfinite(survey.fixed_size), "a fixed value is infinite, or too large");
    require(std::isfinite(survey.source_size), "the source is not finite at a free node, or is too large");
    problem_.scale =
        std::ldexp(1, -std::clamp(std::ilogb(std::max(survey.fixed_size, survey.source_size)), -900, 900));
    require(survey.strays == 0 || options.method != PoissonMethod::transforms,
            "transforms need a plain box, whose fixed nodes are just whole sides");
    result_.method = survey.strays == 0 && options.method != PoissonMethod::multigrid
                         ? PoissonMethod::transforms
                         : PoissonMethod::multigrid;
    result_.singular = survey.fixed_nodes == 0;
  }

  PoissonResult solve() {
    Misfit misfit = measure(context_, problem_, 0);
    const double given = misfit.norm;
    if (result_.singular) misfit = balance(misfit);
    const double reference = options_.balance ? misfit.norm : given;
    const double goal = options_.tolerance.value_or(default_tolerance) * reference;
    const auto met = [&] {
      return misfit.norm <= (options_.tolerance ? goal : std::max(goal, 0x1p-50 * misfit.solution_norm));
    };

    // Rounding parts a running residual from the true one, so each round ends by measuring that.
    for (double before = HUGE_VAL;
         !met() && misfit.norm < before / 2 && result_.iterations < options_.max_iterations;) {
      before = misfit.norm;
      correct(misfit.norm, std::max(std::min(0.9 * goal, misfit.norm / 8), 1e-14 * misfit.norm));
      misfit = measure(context_, problem_, shift_);
      if (result_.singular) misfit = without_mean(misfit);
    }
    const bool solved = met();

    if (result_.singular || result_view_.element == Element::f32) {
      const std::int64_t size = problem_.lattice.size();
      store(context_, problem_,
            result_.singular ? sum(context_, {problem_.u, {size}}) / static_cast<double>(size) : 0,
            result_view_);
      misfit = measure(context_, problem_, options_.balance ? shift_ : 0);
    }
    if (!std::isfinite(misfit.norm))
      throw RunError(fmt::format("the solution is too large for {}", name(result_view_.element)));
    result_.residual = reference > 0 ? misfit.norm / reference : 0;
    if (!solved || result_.residual > options_.tolerance.value_or(HUGE_VAL)) give_up();
    work_.finish();
    return result_;
  }

 private:
  void lay_out(const Shape& shape) {
    int place = 3;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] == 1) continue;
      problem_.lattice.extents[--place] = shape[axis];
      problem_.lattice.periodic[place] = options_.sides[axis % options_.sides.size()] == Sides::periodic;
      problem_.spacing[place] = options_.spacing[axis % options_.spacing.size()];
      problem_.couplings[place] = 1 / (problem_.spacing[place] * problem_.spacing[place]);
      diagonal_ += 2 * problem_.couplings[place];
      volume_ *= static_cast<double>(shape[axis] - (problem_.lattice.periodic[place] ? 0 : 1));
    }
    for (double& coupling : problem_.couplings) coupling /= diagonal_;
  }

  /// By the middle of each side. load() then checks every node.
  void find_sides(const ConstView& fixed) {
    const grid::Lattice& lattice = problem_.lattice;
    for (int axis = 0; axis < 3; ++axis) {
      for (int side = 0; side < 2 && lattice.extents[axis] > 1 && !lattice.periodic[axis]; ++side) {
        std::int64_t index = 0;
        for (int k = 0; k < 3; ++k)
          index = (index * lattice.extents[k]) +
                  (k == axis ? side * (lattice.extents[k] - 1) : lattice.extents[k] / 2);
        with_real(fixed.element, [&]<class Real>() {
          std::array<Real, 1> value{};
          copy(context_, fixed.part(index, 1), value);
          sides_[axis][side] = !std::isnan(value[0]);
        });
      }
    }
  }

  /// No `u` changes the residual's mean when nothing is fixed, so the solvers must not see it.
  Misfit without_mean(const Misfit& misfit) {
    shift_ += misfit.total / volume_;
    return measure(context_, problem_, shift_);
  }

  Misfit balance(const Misfit& misfit) {
    const double mean = misfit.total / volume_;
    const double imbalance = std::abs(mean) * std::sqrt(static_cast<double>(problem_.lattice.size()));
    require(options_.balance ||
                imbalance <= std::max(options_.tolerance.value_or(default_imbalance), 1e-15) * misfit.norm,
            "no node is fixed, so the source must balance, but its mean is {:.3g} (a node on a Neumann side "
            "counts half); "
            "fix a node, or ask for the source to be balanced",
            -mean * diagonal_ / problem_.scale);
    return without_mean(without_mean(misfit));
  }

  void correct(double norm, double goal) {
    if (result_.method == PoissonMethod::transforms) {
      correct_by_transforms(context_, problem_, sides_);
      ++result_.iterations;
      return;
    }
    if (!iterate_) iterate_ = prepare_multigrid(context_, work_, problem_);
    result_.iterations += iterate_(norm, goal, options_.max_iterations - result_.iterations);
  }

  [[noreturn]] void give_up() const {
    const std::string cause =
        result_.iterations >= options_.max_iterations
            ? "that is the limit on iterations"
            : fmt::format("rounding in {} allows no less on this grid", name(result_view_.element));
    throw NotConverged(
        fmt::format(
            "no convergence: the residual is {:.3g} after {} iterations, against a tolerance of {:.3g}; {}",
            result_.residual, result_.iterations, options_.tolerance.value_or(default_tolerance), cause),
        result_);
  }

  Context& context_;
  const PoissonOptions& options_;
  runtime::Workspace work_;
  View result_view_;
  PoissonProblem problem_;
  grid::FixedSides sides_{};
  double diagonal_ = 0;
  double volume_ = 1;
  double shift_ = 0;
  grid::Iterate iterate_;
  PoissonResult result_;
};

}  // namespace

PoissonResult poisson(Context& context, const ConstView& fixed, const ConstView& source, const View& u,
                      const PoissonOptions& options) {
  check(fixed, source, u, options);
  return Solver(context, fixed, source, u, options).solve();
}

}  // namespace gridstride
