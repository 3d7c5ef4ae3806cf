#include "grid/poisson/posed.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/require.hpp"
#include "core/views.hpp"

namespace gridstride::grid {
namespace {

constexpr double max_contrast = 1e13;
/// The limit on the Helmholtz term over the diagonal, which keeps it within the range of f32.
constexpr double max_shift = 1e25;

void check_values(std::string_view what, const NodeValues& values, const Shape& shape) {
  require(std::isfinite(values.uniform), "{} must be finite, not {}", what, values.uniform);
  if (!values.varies()) return;
  require_real(what, values.array);
  require_array(what, values.array, values.array.element, shape);
}

void check_medium(const Shape& shape, const PoissonOptions& options) {
  check_values("the coefficient", options.coefficient, shape);
  check_values("the Helmholtz term", options.helmholtz, shape);
  const double c = options.coefficient.uniform;
  require(options.coefficient.varies() || (c >= least_coefficient && c <= most_coefficient),
          "the coefficient must be above zero, from {} to {}, not {}", least_coefficient, most_coefficient,
          c);
  require(options.inner_radius >= 0 && std::isfinite(options.inner_radius),
          "the inner radius must be zero or more, not {}", options.inner_radius);
  require(options.axisymmetric || options.inner_radius == 0, "only an axisymmetric grid has an inner radius");
  if (!options.axisymmetric) return;
  require(shape.size() < 3 && shape.back() > 1, "an axisymmetric grid must be [z, r] or [r], not of shape {}",
          shape_text(shape));
  require(options.sides.back() != Sides::periodic, "the radius, which is the last axis, cannot be periodic");
}

void check_slopes(const Shape& shape, const PoissonOptions& options) {
  const auto rank = static_cast<int>(shape.size());
  FixedSides given{};
  for (const SideSlope& slope : options.slopes) {
    require(slope.axis >= -rank && slope.axis < rank, "a slope is given on axis {}, and the grid has {} axes",
            slope.axis, rank);
    const int axis = (slope.axis + rank) % rank;
    const std::string side =
        fmt::format("the slope at the {} of axis {}", slope.at_end ? "end" : "start", axis);
    require(!std::exchange(given[axis][slope.at_end ? 1 : 0], true), "{} is given twice", side);
    require(shape[axis] > 1 && options.sides[axis % options.sides.size()] != Sides::periodic,
            "{} cannot be given, since that axis {}", side, shape[axis] > 1 ? "is periodic" : "has one node");
    require(!options.axisymmetric || axis < rank - 1 || slope.at_end || options.inner_radius > 0,
            "{} cannot be given, since it is zero at r = 0 by symmetry", side);
    Shape face = shape;
    face.erase(face.begin() + axis);
    check_values(side, slope.outward, face);
  }
}

bool is_fixed(Context& context, const ConstView& fixed, std::int64_t index) {
  return with_real(fixed.element, [&]<class Real>() {
    std::array<Real, 1> value{};
    copy(context, fixed.part(index, 1), value);
    return !std::isnan(value[0]);
  });
}

}  // namespace

void check_poisson(const ConstView& fixed, const ConstView& source, const View& u,
                   const PoissonOptions& options) {
  require_real("fixed", fixed);
  require(fixed.rank() >= 1 && fixed.rank() <= 3 && fixed.size() > 1,
          "the grid must have 1 to 3 axes and more than one node, but its shape is {}",
          shape_text(fixed.shape));
  require(std::ranges::max(fixed.shape) <= 1 << 28 && fixed.size() / fixed.shape.back() < INT32_MAX,
          "the grid {} is past the limit of 2^28 nodes along an axis, or 2^31 rows", shape_text(fixed.shape));
  if (source.shape != ConstView().shape) require_array("the source", source, fixed.element, fixed.shape);
  require_array("u", u, fixed.element, fixed.shape);
  require_apart("u", u, fixed);
  for (const ConstView& input : {source, options.coefficient.array, options.helmholtz.array})
    require_apart("u", u, input);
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
  check_medium(fixed.shape, options);
  check_slopes(fixed.shape, options);
  for (const SideSlope& slope : options.slopes) require_apart("u", u, slope.outward.array);
  if (options.electrodes.shape != ConstView().shape) {
    require_number("the electrodes' numbers", options.electrodes);
    require_array("the electrodes' numbers", options.electrodes, options.electrodes.element, fixed.shape);
  }
}

PosedProblem::PosedProblem(Context& context, runtime::Workspace& work, const ConstView& fixed,
                           const ConstView& source, const View& u, const PoissonOptions& options)
    : context_(context), work_(work), options_(options), places_(fixed.rank()) {
  lay_out(fixed.shape);
  problem.free = work.take(Element::u8, fixed.shape).as<std::uint8_t>();
  problem.u = u.element == Element::f64 ? u.as<double>() : take_vector();
  problem.source = source.size() > 0 || !options.slopes.empty() ? take_vector() : nullptr;
  problem.residual = take_vector();
  if (options.coefficient.varies() || options.helmholtz.varies() || options.axisymmetric) load_medium();
  if (problem.is_uniform()) find_sides(fixed);

  const Survey survey = [&] {
    runtime::Workspace inputs(context);
    return load(context, problem, inputs.in(fixed), inputs.in(source), -1 / diagonal, sides);
  }();
  require(std::isfinite(survey.fixed_size), "a fixed value is infinite, or too large");
  require(std::isfinite(survey.source_size), "the source is not finite at a free node, or is too large");
  const double size = std::max({survey.fixed_size, survey.source_size, load_slopes()});
  problem.scale = std::ldexp(1, -std::clamp(std::ilogb(size), -900, 900));

  const bool is_box = survey.strays == 0 && problem.is_uniform();
  require(is_box || options.method != PoissonMethod::transforms, "transforms need a plain box, {}",
          problem.is_uniform()
              ? "whose fixed nodes are just whole sides"
              : "with no axisymmetry, and numbers for the coefficient and the Helmholtz term");
  by_transforms = is_box && options.method != PoissonMethod::multigrid;
  const bool has_helmholtz = load_helmholtz();
  // Only the hierarchy for operators that vary has room for a Helmholtz term.
  if (has_helmholtz && !by_transforms && problem.is_uniform()) load_medium();
  singular = survey.fixed_nodes == 0 && !has_helmholtz;
}

double* PosedProblem::take_vector() {
  return work_.take(Element::f64, {problem.lattice.size()}).as<double>();
}

void PosedProblem::lay_out(const Shape& shape) {
  int place = 3;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    places_[axis] = --place;
    problem.lattice.extents[place] = shape[axis];
    problem.lattice.periodic[place] = options_.sides[axis % options_.sides.size()] == Sides::periodic;
    problem.spacing[place] = options_.spacing[axis % options_.spacing.size()];
    problem.couplings[place] = 1 / (problem.spacing[place] * problem.spacing[place]);
    diagonal += 2 * problem.couplings[place];
    volume *= static_cast<double>(shape[axis] - (problem.lattice.periodic[place] ? 0 : 1));
    unit_volume *= problem.spacing[place];
  }
  for (double& coupling : problem.couplings) coupling /= diagonal;
  if (!options_.coefficient.varies()) diagonal *= options_.coefficient.uniform;
}

/// Guesses from its middle node whether each side is fixed. load() then checks every node.
void PosedProblem::find_sides(const ConstView& fixed) {
  const auto& extents = problem.lattice.extents;
  for (int axis = 0; axis < 3; ++axis) {
    for (int side = 0; side < 2 && extents[axis] > 1 && !problem.lattice.periodic[axis]; ++side) {
      // An even extent has two middle nodes. Both are tested, since at extent 2 each lies on another side.
      const auto fixed_at = [&](int upper) {
        std::int64_t index = 0;
        for (int k = 0; k < 3; ++k)
          index = (index * extents[k]) + (k == axis ? side * (extents[k] - 1) : (extents[k] - 1 + upper) / 2);
        return is_fixed(context_, fixed, index);
      };
      sides[axis][side] = fixed_at(0) && fixed_at(1);
    }
  }
}

void PosedProblem::load_medium() {
  problem.resistivity = take_vector();
  tabulate_radii();
  runtime::Workspace inputs(context_);
  const auto [least, most] = load_coefficient(context_, problem, inputs.in(options_.coefficient.array));
  require(
      least > 0,
      "the coefficient must be above zero at every node, from {} to {}; an insulator can have a millionth "
      "of the least value elsewhere",
      least_coefficient, most_coefficient);
  problem.contrast = most / least;
  require(problem.contrast <= max_contrast,
          "the coefficient varies by a factor of about {:.0e}, and the limit is {:.0e}; clip it to a "
          "narrower range",
          problem.contrast, max_contrast);
  diagonal *= most;
  for (double& coupling : problem.couplings) coupling /= most;
}

/// A cell reaches halfway to each neighbour. At a mirrored end, both of its faces are the inner one.
void PosedProblem::tabulate_radii() {
  const std::int64_t count = problem.lattice.extents[2];
  std::vector<double> factors(3 * count, 1);
  if (options_.axisymmetric) {
    const auto radius = [&](double place) { return options_.inner_radius + (place * problem.spacing[2]); };
    const auto last = static_cast<double>(count - 1);
    for (std::int64_t column = 0; column < count; ++column) {
      const auto place = static_cast<double>(column);
      const double mean = radius(std::clamp(place, 0.25, last - 0.25));
      factors[column] = radius(std::max(place - 0.5, 0.5)) / mean;
      factors[count + column] = radius(std::min(place + 0.5, last - 0.5)) / mean;
      factors[(2 * count) + column] = mean / radius(last);
    }
    volume *= radius(last / 2) / radius(last);
    unit_volume *= 2 * std::numbers::pi * radius(last);
  }
  const double* first = work_.keep(factors);
  problem.radial = {first, first + count, first + (2 * count)};
}

bool PosedProblem::load_helmholtz() {
  problem.shift = -options_.helmholtz.uniform / diagonal;
  std::array sizes{std::abs(problem.shift), -problem.shift};
  if (options_.helmholtz.varies()) {
    problem.shift = 0;
    problem.shifts = take_vector();
    runtime::Workspace inputs(context_);
    sizes = load_shifts(context_, problem, inputs.in(options_.helmholtz.array), -1 / diagonal);
  }
  require(sizes[0] <= max_shift, "the Helmholtz term is not finite at a free node, or is too large");
  problem.indefinite = sizes[1] > 0;
  return sizes[0] > 0;
}

double PosedProblem::load_slopes() {
  double size = 0;
  for (const auto& [given_axis, at_end, outward] : options_.slopes) {
    const int axis = places_[(given_axis + places_.size()) % places_.size()];
    const double spacing = problem.spacing[axis];
    // This is the side's area over the volume of the half cell beside it.
    double factor = 2 / spacing;
    if (options_.axisymmetric && axis == 2) {
      const double radius = options_.inner_radius +
                            (at_end ? spacing * static_cast<double>(problem.lattice.extents[2] - 1) : 0);
      factor *= radius / (radius + ((at_end ? -spacing : spacing) / 4));
    }
    if (!options_.coefficient.varies()) factor *= options_.coefficient.uniform;
    runtime::Workspace inputs(context_);
    size += add_slopes(context_, problem, axis, at_end, outward.uniform, inputs.in(outward.array),
                       factor / diagonal);
  }
  require(std::isfinite(size), "a slope is not finite at a free node, or is too large");
  return size;
}

}  // namespace gridstride::grid
