#include "gridstride/poisson.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "core/views.hpp"
#include "grid/poisson/electrodes.hpp"
#include "grid/poisson/posed.hpp"
#include "gridstride/exact_sum.hpp"

namespace gridstride {
namespace {

using grid::Misfit;

constexpr double default_tolerance = 1e-10;
/// The relative imbalance allowed in a source when no tolerance is given. It covers rounding to f32.
constexpr double default_imbalance = 1e-6;

class Solver {
 public:
  Solver(Context& context, const ConstView& fixed, const ConstView& source, const View& u,
         const PoissonOptions& options)
      : context_(context),
        options_(options),
        work_(context),
        result_view_(work_.out(u)),
        posed_(context, work_, fixed, source, result_view_, options),
        problem_(posed_.problem) {
    result_.method = posed_.by_transforms ? PoissonMethod::transforms : PoissonMethod::multigrid;
    result_.singular = posed_.singular;
  }

  PoissonResult solve(const grid::Electrodes* electrodes) {
    Misfit misfit = measure(context_, problem_, 0);
    double reference = misfit.norm;
    misfit = result_.singular ? balance(misfit) : start_from_a_constant(misfit);
    if (result_.singular && options_.balance) reference = misfit.norm;
    if (result_.singular && !problem_.is_uniform()) misfit = pin_a_node();
    bool solved = converge(misfit, reference);
    // Charges are differences of `u`, so they are taken before it is rounded to f32.
    if (solved && electrodes != nullptr) solved = find_charges(*electrodes);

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
  /// Removes the residual's mean from the source, since with no fixed node no `u` can change that mean.
  Misfit balance(Misfit misfit) {
    const double imbalance =
        std::abs(misfit.total / posed_.volume) * std::sqrt(static_cast<double>(problem_.lattice.size()));
    require(options_.balance || imbalance <= std::max(options_.tolerance.value_or(default_imbalance), 1e-15) *
                                                 misfit.plain_norm,
            "no node is fixed, so the source must balance, but its mean is {:.3g} (a node on a Neumann side "
            "counts half, and given slopes count too); fix a node, or ask for the source to be balanced",
            -misfit.total / posed_.volume * posed_.diagonal / problem_.scale);
    problem_.to_null_mean = 1 / posed_.volume;
    // The second pass removes what the first left by rounding.
    for (int turn = 0; turn < 2 && misfit.total != 0; ++turn) {
      removed_ += misfit.total / posed_.volume;
      add_constant(context_, problem_, problem_.source, -misfit.total / posed_.volume / problem_.scale);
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
  ///
  /// The level of an island of high c hardly shows in its residual. So the iteration aims at the energy norm
  /// that the tolerance would mean where c is least.
  bool converge(Misfit& misfit, double reference) {
    const double tolerance = options_.tolerance.value_or(default_tolerance);
    const double strictness = 1 / std::sqrt(problem_.contrast);
    const double aim = 0.9 * tolerance * std::min(misfit.norm, reference) * strictness;
    // At a resonance, rounding would pass for a huge solution.
    const double most_rounding = problem_.indefinite ? 1e-4 * reference : reference;
    // The first round's large fluxes leave rounding errors that shift such a level by the contrast times as
    // much.
    int polishes = problem_.contrast > 0x1p24 ? 1 : 0;
    for (double fall = 1.0 / 8; misfit.norm > 0;) {
      const Misfit before = misfit;
      correct(before.energy_norm,
              std::max(std::min(aim, before.energy_norm * fall), 1e-14 * before.norm * strictness));
      misfit = measure(context_, problem_, 0);
      if (problem_.to_null_mean > 0) misfit = measure(context_, problem_, misfit.total / posed_.volume);
      const bool cut_short = result_.iterations >= options_.max_iterations;
      const bool is_small = misfit.norm <= tolerance * reference;
      if (cut_short) return is_small && problem_.contrast == 1;
      const bool is_rounding =
          !options_.tolerance && misfit.norm < most_rounding && misfit.norm <= 0x1p-50 * misfit.solution_norm;
      if (is_small || is_rounding) {
        if (polishes-- == 0) break;
        fall = strictness;
      } else if (!(misfit.norm <= before.norm / 2)) {
        return false;
      }
    }
    return true;
  }

  void correct(double norm, double goal) {
    if (result_.method == PoissonMethod::transforms) {
      correct_by_transforms(context_, problem_, posed_.sides);
      ++result_.iterations;
      return;
    }
    if (!iterate_) iterate_ = prepare_multigrid(context_, work_, problem_);
    result_.iterations +=
        iterate_(norm, goal, options_.max_iterations - result_.iterations, options_.on_iteration);
  }

  std::vector<double> outflows(const grid::Electrodes& electrodes) {
    find_outflow(context_, problem_);
    std::vector<double> outflow(problem_.lattice.size());
    copy(context_, {problem_.residual, {std::ssize(outflow)}}, outflow);
    return electrodes.totals(outflow);
  }

  /// Returns false if the limit on iterations cut it short.
  bool find_charges(const grid::Electrodes& electrodes) {
    result_.electrodes = electrodes.list();
    const auto add_charges = [&] {
      for (std::size_t k = 0; const double total : outflows(electrodes))
        result_.electrodes[k++].charge += total * posed_.diagonal * posed_.unit_volume;
    };
    add_charges();
    if (problem_.contrast < 1000) return true;
    // Where c is high, the differences of `u` are as small as its rounding. So the rest of the solution is
    // found in a vector of its own, and its flux is added.
    const Misfit left = measure(context_, problem_, 0);
    if (left.norm == 0) return true;
    const View rest = work_.take(Element::f64, {problem_.lattice.size()});
    work_.zero(rest);
    double* const solution = std::exchange(problem_.u, rest.as<double>());
    correct(left.energy_norm, 1e-3 / std::sqrt(problem_.contrast) * left.energy_norm);
    add_charges();
    problem_.u = solution;
    return result_.iterations < options_.max_iterations;
  }

  /// Fixes a node where c is greatest, once the source balances. That node then takes up the imbalance that
  /// is left by rounding, which would be magnified by the contrast wherever c is low.
  Misfit pin_a_node() {
    std::vector<double> resistivity(problem_.lattice.size());
    copy(context_, {problem_.resistivity, {std::ssize(resistivity)}}, resistivity);
    work_.zero({problem_.free + (std::ranges::min_element(resistivity) - resistivity.begin()), {1}});
    problem_.to_null_mean = 0;
    return measure(context_, problem_, 0);
  }

  [[noreturn]] void give_up() const {
    std::string cause =
        result_.iterations >= options_.max_iterations
            ? "that is the limit on iterations"
            : fmt::format("rounding in {} allows no less on this grid", name(result_view_.element));
    if (problem_.indefinite)
      cause += ". A positive Helmholtz term is slow with many waves, and fails at a resonance";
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
  grid::PosedProblem posed_;
  grid::PoissonProblem& problem_;
  /// The mean that was subtracted from the scaled source.
  double removed_ = 0;
  grid::Iterate iterate_;
  PoissonResult result_;
};

std::vector<std::vector<double>> capacitance_of(Context& context, const Shape& shape,
                                                const grid::Electrodes& electrodes, PoissonOptions options) {
  options.slopes.clear();
  runtime::Workspace work(context);
  for (NodeValues* values : {&options.coefficient, &options.helmholtz})
    values->array = work.in(values->array);
  const View u = work.take(Element::f64, shape);
  const std::size_t count = electrodes.list().size();
  std::vector matrix(count, std::vector<double>(count));
  for (std::size_t raised = 0; raised < count; ++raised) {
    const std::vector<double> fixed = electrodes.raising(raised);
    const PoissonResult result = Solver(context, {fixed.data(), shape}, {}, u, options).solve(&electrodes);
    for (std::size_t k = 0; k < count; ++k) matrix[k][raised] = result.electrodes[k].charge;
  }
  return matrix;
}

}  // namespace

PoissonResult poisson(Context& context, const ConstView& fixed, const ConstView& source, const View& u,
                      const PoissonOptions& options) {
  grid::check_poisson(fixed, source, u, options);
  std::optional<grid::Electrodes> electrodes;
  if (options.report != ElectrodeReport::none || options.electrodes.size() > 0)
    electrodes.emplace(context, fixed, options);
  const grid::Electrodes* const reported = electrodes ? &*electrodes : nullptr;
  PoissonResult result = Solver(context, fixed, source, u, options).solve(reported);
  if (reported != nullptr && options.report == ElectrodeReport::capacitance)
    result.capacitance = capacitance_of(context, fixed.shape, *reported, options);
  return result;
}

}  // namespace gridstride
