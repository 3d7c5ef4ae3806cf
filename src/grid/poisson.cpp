#include "gridstride/poisson.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "core/views.hpp"
#include "grid/poisson_problem.hpp"
#include "gridstride/exact_sum.hpp"

namespace gridstride {
namespace {

using grid::Misfit;
using grid::PoissonProblem;

constexpr double default_tolerance = 1e-10;
/// The relative imbalance allowed in a source when no tolerance is given. It covers rounding to f32.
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
    double reference = misfit.norm;
    misfit = result_.singular ? balance(misfit) : start_from_a_constant(misfit);
    if (result_.singular && options_.balance) reference = misfit.norm;
    const bool solved = converge(misfit, reference);

    if (result_.singular || result_view_.element == Element::f32) {
      const std::int64_t size = problem_.lattice.size();
      store(context_, problem_,
            result_.singular ? sum(context_, {problem_.u, {size}}) / static_cast<double>(size) : 0,
            result_view_);
      misfit = measure(context_, problem_, options_.balance ? 0 : -removed_);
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

  bool is_fixed(const ConstView& fixed, std::int64_t index) {
    return with_real(fixed.element, [&]<class Real>() {
      std::array<Real, 1> value{};
      copy(context_, fixed.part(index, 1), value);
      return !std::isnan(value[0]);
    });
  }

  /// Guesses from its middle node whether each side is fixed. load() then checks every node.
  void find_sides(const ConstView& fixed) {
    const auto& extents = problem_.lattice.extents;
    for (int axis = 0; axis < 3; ++axis) {
      for (int side = 0; side < 2 && extents[axis] > 1 && !problem_.lattice.periodic[axis]; ++side) {
        // An even extent has two middle nodes. Both are tested, since at extent 2 each lies on another side.
        const auto fixed_at = [&](int upper) {
          std::int64_t index = 0;
          for (int k = 0; k < 3; ++k)
            index =
                (index * extents[k]) + (k == axis ? side * (extents[k] - 1) : (extents[k] - 1 + upper) / 2);
          return is_fixed(fixed, index);
        };
        sides_[axis][side] = fixed_at(0) && fixed_at(1);
      }
    }
  }

  /// Removes the residual's mean from the source, since with no fixed node no `u` can change that mean.
  Misfit balance(Misfit misfit) {
    const double imbalance =
        std::abs(misfit.total / volume_) * std::sqrt(static_cast<double>(problem_.lattice.size()));
    require(options_.balance ||
                imbalance <= std::max(options_.tolerance.value_or(default_imbalance), 1e-15) * misfit.norm,
            "no node is fixed, so the source must balance, but its mean is {:.3g} (a node on a Neumann side "
            "counts half); fix a node, or ask for the source to be balanced",
            -misfit.total / volume_ * diagonal_ / problem_.scale);
    problem_.to_null_mean = 1 / volume_;
    // The second pass removes what the first left by rounding.
    for (int turn = 0; turn < 2 && misfit.total != 0; ++turn) {
      removed_ += misfit.total / volume_;
      add_constant(context_, problem_, problem_.source, -misfit.total / volume_ / problem_.scale);
      misfit = measure(context_, problem_, 0);
    }
    return misfit;
  }

  /// Starts from the best constant, or an offset in the fixed values would use up the tolerance.
  Misfit start_from_a_constant(const Misfit& misfit) {
    if (result_.method == PoissonMethod::transforms || misfit.norm == 0) return misfit;
    if (const auto [constant, gain] = best_constant(context_, problem_); gain > 0.99 * misfit.norm) {
      add_constant(context_, problem_, problem_.u, constant);
      return measure(context_, problem_, 0);
    }
    return misfit;
  }

  /// Corrects `u` in rounds. The updated residual drifts from the true one, so each round recomputes it.
  bool converge(Misfit& misfit, double reference) {
    const double tolerance = options_.tolerance.value_or(default_tolerance);
    const double aim = 0.9 * tolerance * std::min(misfit.norm, reference);
    while (misfit.norm > 0) {
      const double before = misfit.norm;
      correct(before, std::max(std::min(aim, before / 8), 1e-14 * before));
      misfit = measure(context_, problem_, 0);
      if (result_.singular) misfit = measure(context_, problem_, misfit.total / volume_);
      if (misfit.norm <= tolerance * reference) break;
      if (result_.iterations >= options_.max_iterations) return false;
      if (!options_.tolerance && misfit.norm < reference && misfit.norm <= 0x1p-50 * misfit.solution_norm)
        break;
      if (misfit.norm > before / 2) return false;
    }
    return true;
  }

  void correct(double norm, double goal) {
    if (result_.method == PoissonMethod::transforms) {
      correct_by_transforms(context_, problem_, sides_);
      ++result_.iterations;
      return;
    }
    if (!iterate_) iterate_ = prepare_multigrid(context_, work_, problem_);
    result_.iterations +=
        iterate_(norm, goal, options_.max_iterations - result_.iterations, options_.on_iteration);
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
  /// The mean that was subtracted from the scaled source.
  double removed_ = 0;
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
