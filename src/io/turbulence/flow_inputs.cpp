#include "io/turbulence/flow_inputs.hpp"

#include <algorithm>
#include <cmath>

#include "core/views.hpp"
#include "gridstride/derivative.hpp"
#include "io/arrays/netcdf_input.hpp"

namespace gridstride::io {
namespace {

bool is_named(const Dimension& axis, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, normalized(axis.name)) > 0;
}

/// Returns the record at the `wanted` time, or else the last. A variable without a time has no records.
std::optional<std::size_t> record_at(const std::vector<Dimension>& dimensions, std::optional<double> wanted) {
  if (dimensions.empty() || !is_named(dimensions[0], {"time", "t"})) return std::nullopt;
  const std::vector<double>& times = dimensions[0].coordinates;
  require(!times.empty(), "it has no times");
  if (!wanted) return times.size() - 1;
  const auto nearest =
      std::ranges::min_element(times, {}, [&](double time) { return std::abs(time - *wanted); });
  require(std::abs(*nearest - *wanted) <= 1e-6 * std::abs(*wanted),
          "it has no output at time {}; the nearest is at {}", *wanted, *nearest);
  return nearest - times.begin();
}

}  // namespace

void FlowInputs::read_start(const TomlTable& section) {
  FlowStart& start = job_.start;
  require(section.has("u") == section.has("v"), "{}: u and v must both be given", section.place());
  require(!section.has("u") || !section.has("file"), "{}: give a file of vorticity or u and v, not both",
          section.place());
  bool has_only_velocity = false;
  if (const auto source = section.source("file", true); source && !source->array) {
    const ArrayName name(source->name);
    has_only_velocity = name.is_netcdf() && !name.variable && located(name.file.string(), [&] {
                          const NetcdfInput file(name.file);
                          return !file.has("vorticity") && file.has("u") && file.has("v");
                        });
  }
  if (!has_only_velocity) start.vorticity = read_state(section, "file", "vorticity");
  start.u = read_state(section, has_only_velocity ? "file" : "u", "u");
  start.v = read_state(section, has_only_velocity ? "file" : "v", "v");
}

ConstView FlowInputs::read_state(const TomlTable& section, std::string_view key,
                                 const std::string& variable) {
  require(!section.has("time") || section.has("file") || section.has("u"),
          "{}: time picks a record of a NetCDF file, and there is no file", section.place("time"));
  return read(section, key, variable);
}

ConstView FlowInputs::read_steady(const TomlTable& section, std::string_view key) {
  return read(section, key, std::nullopt);
}

ConstView FlowInputs::read(const TomlTable& section, std::string_view key,
                           const std::optional<std::string>& variable) {
  const auto source = section.source(key, true);
  if (!source) return {};
  require(!source->array || !variable || !section.has("time"), "{}: an array has no times to choose from",
          section.place("time"));
  const HostArray values =
      source->array ? HostArray(*source->array) : read_file(section, ArrayName(source->name), variable);
  return located(source->name.string(), [&]() -> ConstView {
    follow_dimensions(source->dimensions);
    ConstView field = job_.arrays.emplace_back(converted(values, job_.element()));
    follow_planes(field, variable.has_value());
    follow_points(field.shape);
    if (field.on_gpu || job_.shapes_only) return field;  // the solver or rank 0 checks it
    with_real(field.element, [&]<class Real>() {
      const std::span all(field.as<Real>(), field.size());
      require(std::ranges::all_of(all, [](Real value) { return std::isfinite(value); }),
              "it holds a value that is not finite");
    });
    return field;
  });
}

/// Only the shape is kept if the job asks for no more.
HostArray FlowInputs::read_file(const TomlTable& section, ArrayName name,
                                const std::optional<std::string>& variable) {
  job_.sources.push_back(name.file);
  const auto time = variable ? section.number("time") : std::nullopt;
  if (time) times_[name.file] = time;
  StoredArray stored;
  bool has_times = false;
  if (name.is_netcdf()) {
    located(name.file.string(), [&] {
      const NetcdfInput file(name.file);
      // A run's own file, which has an enstrophy, is asked for the variable even if it lacks it, to say so.
      if (!name.variable && variable && (file.has(*variable) || file.has("enstrophy")))
        name.variable = variable;
      const auto record =
          record_at(file.dimensions_of(file.variable_of(name)), variable ? times_[name.file] : std::nullopt);
      has_times = record.has_value();
      require(variable || record.value_or(0) == 0, "it has several times, and this field is steady");
      stored = file.read(name, record);
      follow_dimensions(stored.dimensions);
    });
  } else {
    stored = read_array(name, job_.shapes_only ? [](std::int64_t) { return Slab{}; } : Share());
  }
  require(!time || has_times, "{}: {} has no times to choose from", section.place("time"),
          name.file.string());
  return job_.shapes_only ? HostArray({nullptr, job_.element(), stored.shape}) : stored.values;
}

void FlowInputs::follow_dimensions(const std::vector<Dimension>& dimensions) {
  if (dimensions.size() < 2) return;
  const std::array<Dimension, 2> axes{dimensions.end()[-2], dimensions.back()};
  require(normalized(axes[0].name) != "x" && normalized(axes[1].name) != "y",
          "its last axes are ({}, {}), and must be (y, x)", excerpt(axes[0].name), excerpt(axes[1].name));
  for (const Dimension& axis : std::span(dimensions).first(dimensions.size() - 2)) {
    const bool is_layer = is_named(axis, {"layer", "lev", "level", "z"});
    // Unlabelled axes, which xarray numbers, go by their places.
    if (axis.name.starts_with("dim_") || axis.coordinates.size() == 1) continue;
    require(is_layer || is_named(axis, {"member", "ensemble", "realization", "sample"}),
            "its axis '{}' is neither 'member' nor 'layer'; rename it, or pick one place along it",
            excerpt(axis.name));
    require(!is_layer || job_.problem.layers, "it has layers, and the job has no [layers]");
    require(is_layer == (job_.problem.layers && &axis == &dimensions.end()[-3]),
            "its axes must be (member, layer, y, x) for two layers, where only the first may be left out");
  }
  if (axis_names_[0].empty()) axis_names_ = {axes[0].name, axes[1].name};
  require(axes[0].name != axis_names_[1] && axes[1].name != axis_names_[0],
          "its last axes are ({}, {}), and another field's ({}, {})", excerpt(axes[0].name),
          excerpt(axes[1].name), excerpt(axis_names_[0]), excerpt(axis_names_[1]));
  if (axes[0].coordinates.size() < 2 || axes[1].coordinates.size() < 2) return;
  for (int k = 0; k < 2; ++k) {
    const double step = even_spacing(axes[k].coordinates).value_or(0);
    require(step > 0, "the coordinates of '{}' must rise by even steps", excerpt(axes[k].name));
    // The second coordinate is the step itself in a run's own file, without a difference's rounding.
    const double length = (axes[k].coordinates[0] == 0 ? axes[k].coordinates[1] : step) *
                          static_cast<double>(axes[k].coordinates.size());
    if (!lengths_[k]) {
      lengths_[k] = length;
      // A length that is the default's but for rounding is taken as that.
      if (!has_size_ && std::abs(length / job_.problem.size[k] - 1) > 1e-7) job_.problem.size[k] = length;
    }
    require(std::abs(length / lengths_[k].value_or(0) - 1) < 1e-5,
            "it is {:g} long along '{}', and another field {:g}", length, excerpt(axes[k].name),
            lengths_[k].value_or(0));
  }
}

/// A field on another grid is resampled. One whose shape is more likely a mistake is refused.
void FlowInputs::follow_points(const Shape& shape) {
  auto& points = job_.problem.points;
  const std::array found{shape.end()[-2], shape.back()};
  if (points[0] == 0) points = found;
  const bool repeats_an_edge = found[0] == points[0] + 1 && found[1] == points[1] + 1;
  const double stretch = static_cast<double>(found[0]) * static_cast<double>(points[1]) /
                         static_cast<double>(found[1]) / static_cast<double>(points[0]);
  require(!repeats_an_edge && std::abs(stretch - 1) < 1e-12,
          "it has {} by {} points, and the domain {} by {}; {}", found[0], found[1], points[0], points[1],
          repeats_an_edge ? "a periodic field must not repeat its first row and column"
                          : "a field at another resolution must have the domain's proportions");
}

void FlowInputs::follow_planes(ConstView& field, bool by_planes) {
  FlowProblem& problem = job_.problem;
  const int of_a_member = by_planes && problem.layers ? 3 : 2;
  if (field.rank() == of_a_member + 1 && field.shape[0] == 1) field.shape.erase(field.shape.begin());
  const bool has_members = by_planes && field.rank() == of_a_member + 1;
  const bool has_layers = of_a_member == 3 && field.rank() >= 3;
  const std::string_view others =
      of_a_member == 3 ? ", [layer, y, x] or [member, layer, y, x] with two layers" : " or [member, y, x]";
  require(field.size() > 0 && (field.rank() == 2 || field.rank() == of_a_member || has_members) &&
              (!has_layers || field.shape.end()[-3] == 2),
          "a field must be [y, x]{}, not of shape {}", by_planes ? others : "", shape_text(field.shape));
  if (has_members && problem.members == 0) problem.members = field.shape[0];
  require(!has_members || field.shape[0] == problem.members, "it has {} members, and the run {}",
          field.shape[0], problem.members);
}

}  // namespace gridstride::io
