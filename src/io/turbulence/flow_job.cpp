#include "io/turbulence/flow_job.hpp"

#include <algorithm>
#include <cmath>

#include "io/jobs/toml_table.hpp"
#include "io/text/numbers.hpp"
#include "io/turbulence/flow_inputs.hpp"
#include "io/turbulence/flow_names.hpp"

namespace gridstride::io {
namespace {

constexpr double max_outputs = 1e6;

/// Reads a pair [y, x]. A single number serves both axes.
std::optional<std::array<double, 2>> read_pair(const TomlTable& section, std::string_view key) {
  if (!section.has(key)) return std::nullopt;
  const std::vector<double> values = section.numbers(key);
  require(values.size() == 1 || values.size() == 2, "{}: {} must be [y, x], or one number for both",
          section.place(key), key);
  return std::array{values.front(), values.back()};
}

std::optional<std::array<std::int64_t, 2>> read_points(const TomlTable& section) {
  const auto points = read_pair(section, "points");
  if (!points) return std::nullopt;
  for (const double count : *points)
    require(count >= 1 && count < 1e15 && count == std::floor(count),
            "{}: points must be whole numbers above zero, not {}", section.place("points"), count);
  return std::array{static_cast<std::int64_t>((*points)[0]), static_cast<std::int64_t>((*points)[1])};
}

void read_domain(const TomlTable& section, FlowProblem& problem) {
  section.allow({"size", "points"});
  problem.size = read_pair(section, "size").value_or(problem.size);
  problem.points = read_points(section).value_or(problem.points);
}

void read_physics(const TomlTable& section, FlowProblem& problem) {
  section.allow({"viscosity", "hyperviscosity", "hyperviscosity_order", "drag", "beta", "deformation_radius",
                 "topography"});
  problem.deformation_radius = section.number("deformation_radius");
  section.read_number("viscosity", problem.viscosity);
  section.read_number("hyperviscosity", problem.hyperviscosity);
  section.read_number("drag", problem.drag);
  section.read_number("beta", problem.beta);
  section.read("hyperviscosity_order", problem.hyperviscosity_order, parse_count<int>);
}

/// Returns the table under `key`, if there is one. It may have only `keys`, and must have `needed`.
std::optional<TomlTable> part(const TomlTable& section, std::string_view key,
                              std::initializer_list<std::string_view> keys,
                              std::initializer_list<std::string_view> needed = {}) {
  if (!section.has(key)) return std::nullopt;
  TomlTable table = section.table(key);
  table.allow(keys);
  table.need(needed);
  return table;
}

void read_layers(const TomlTable& top, FlowProblem& problem) {
  const auto table = part(top, "layers", {"depth_ratio", "shear"});
  if (!table) return;
  auto& [depth_ratio, shear] = problem.layers.emplace();
  table->read_number("depth_ratio", depth_ratio);
  table->read_number("shear", shear);
}

void read_start(const TomlTable& section, FlowInputs& inputs, FlowStart& start) {
  section.allow({"file", "u", "v", "time", "vortices", "taylor_green", "random"});
  inputs.read_start(section);
  for (const TomlTable& table : section.tables("vortices")) {
    table.allow({"x", "y", "circulation", "radius"});
    table.need({"x", "y", "circulation", "radius"});
    auto& [x, y, circulation, radius] = start.vortices.emplace_back();
    table.read_number("x", x);
    table.read_number("y", y);
    table.read_number("circulation", circulation);
    table.read_number("radius", radius);
  }
  if (const auto table = part(section, "taylor_green", {"speed", "mode"})) {
    TaylorGreen& cells = start.taylor_green.emplace();
    table->read_number("speed", cells.speed);
    table->read("mode", cells.mode, parse_count<int>);
  }
  if (const auto table = part(section, "random", {"peak", "energy"}, {"peak"})) {
    RandomSpectrum& random = start.random.emplace();
    table->read_number("peak", random.peak);
    table->read_number("energy", random.energy);
  }
}

void read_forcing(const TomlTable& section, FlowInputs& inputs, FlowForcing& forcing) {
  section.allow({"file", "kolmogorov", "ring"});
  forcing.field = inputs.read_steady(section, "file");
  if (const auto table = part(section, "kolmogorov", {"amplitude", "mode"})) {
    KolmogorovForcing& shear = forcing.kolmogorov.emplace();
    table->read_number("amplitude", shear.amplitude);
    table->read("mode", shear.mode, parse_count<int>);
  }
  if (const auto table = part(section, "ring", {"wavenumber", "width", "power"}, {"wavenumber", "power"})) {
    RingForcing& ring = forcing.ring.emplace();
    table->read_number("wavenumber", ring.wavenumber);
    table->read_number("power", ring.power);
    ring.width = table->number("width");
  }
}

void read_scalar(const TomlTable& top, FlowInputs& inputs, FlowJob& job) {
  const auto table =
      part(top, "scalar", {"file", "time", "diffusivity", "hyperdiffusivity", "gradient_x", "gradient_y"});
  if (!table) return;
  auto& [diffusivity, hyperdiffusivity, gradient_x, gradient_y] = job.problem.scalar.emplace();
  table->read_number("diffusivity", diffusivity);
  table->read_number("hyperdiffusivity", hyperdiffusivity);
  table->read_number("gradient_x", gradient_x);
  table->read_number("gradient_y", gradient_y);
  job.start.scalar = inputs.read_state(*table, "file", "scalar");
}

std::vector<double> in_order(std::vector<double> times) {
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

/// Returns `start`, `end`, and the times between them at the interval that `key` gives.
std::vector<double> read_cadence(const TomlTable& output, std::string_view key, double start, double end) {
  std::vector times{std::min(start, end), end};
  if (const auto every = output.number(key)) {
    require(*every > 0 && (end - start) / *every <= max_outputs,
            "{}: {} must be above zero and give at most {:.0f} outputs, not {}", output.place(key), key,
            max_outputs, *every);
    for (int k = 1; start + (k * *every) < end * (1 - 1e-14);
         ++k)  // rounded to 15 digits, so that 3 × 0.1 is 0.3
      times.push_back(parse_number(key, fmt::format("{:.15g}", start + (k * *every))));
  }
  return in_order(times);
}

void read_times(const TomlTable& output, double end, FlowJob& job) {
  const double start = output.number("start").value_or(0);
  require(start >= 0, "{}: start must be zero or more, not {}", output.place("start"), start);
  std::vector<double> times = read_cadence(output, "every", start, end);
  for (const double time : output.numbers("times")) {
    require(time >= 0, "{}: times must be zero or more, not {}", output.place("times"), time);
    if (time <= end) times.push_back(time);
  }
  job.times = in_order(times);
  if (output.has("diagnostics_every"))
    job.diagnostic_times = read_cadence(output, "diagnostics_every", 0, end);
}

void read_output(const TomlTable& section, double end, FlowJob& job) {
  section.allow({"start", "every", "times", "diagnostics_every", "fields", "points", "precision",
                 "checkpoint_seconds"});
  read_times(section, end, job);
  job.output_points = read_points(section).value_or(job.problem.points);
  for (int axis = 0; section.has("points") && axis < 2; ++axis)
    require(job.output_points[axis] >= 4 && job.output_points[axis] <= job.problem.points[axis],
            "{}: the output's points must be from 4 to the domain's {}, not {}", section.place("points"),
            job.problem.points[axis], job.output_points[axis]);
  Precision precision = job.problem.precision;
  section.read_choice("precision", precision);
  job.output_element = precision == Precision::f32 ? Element::f32 : Element::f64;
  section.read_number("checkpoint_seconds", job.checkpoint_seconds);
  require(job.checkpoint_seconds >= 0, "{}: checkpoint_seconds must be zero or more",
          section.place("checkpoint_seconds"));
  if (!section.has("fields")) {
    job.fields = {FlowField::vorticity};
    if (job.problem.scalar) job.fields.push_back(FlowField::scalar);
  }
  for (const std::string& word : section.texts("fields")) {
    const auto field = located(section.place("fields"), [&] { return choose<FlowField>("field", word); });
    require(field != FlowField::scalar || job.problem.scalar, "{}: the job has no [scalar] to write",
            section.place("fields"));
    if (std::ranges::count(job.fields, field) == 0) job.fields.push_back(field);
  }
}

}  // namespace

std::vector<double> FlowJob::stops() const {
  std::vector<double> all;
  std::ranges::set_union(times, diagnostic_times, std::back_inserter(all));
  return all;
}

Shape FlowJob::shape(const std::array<std::int64_t, 2>& points) const {
  Shape extents{points[0], points[1]};
  if (problem.layers) extents.insert(extents.begin(), 2);
  if (problem.members > 1) extents.insert(extents.begin(), problem.members);
  return extents;
}

FlowJob read_flow_job(const JobSource& source, const FlowOverrides& overrides) {
  const TomlTable top(source);
  top.allow({"domain", "physics", "layers", "initial", "forcing", "scalar", "time", "output", "simulation"});
  FlowJob job;
  job.sources = {source.name()};
  job.text = top.file_text();
  FlowProblem& problem = job.problem;

  const TomlTable simulation = top.table("simulation");
  simulation.allow({"seed", "precision", "members", "first_member"});
  std::optional<std::int64_t> members;
  simulation.read("members", members, parse_count<std::int64_t>);
  simulation.read("first_member", problem.first_member, parse_count<std::int64_t>);
  simulation.read("seed", problem.seed, parse_count<std::uint64_t>);
  const auto is_f32 = [](const auto& entry) {
    return entry.second.array && entry.second.array->element == Element::f32;
  };
  if (!source.attached.empty() && std::ranges::all_of(source.attached, is_f32))
    problem.precision = Precision::f32;
  simulation.read_choice("precision", problem.precision);
  problem.precision = overrides.precision.value_or(problem.precision);
  job.shapes_only = overrides.shapes_only;
  problem.seed = overrides.seed.value_or(problem.seed);
  if (overrides.members) members = overrides.members;
  require(members != 0, "{}: members must be at least 1", simulation.place("members"));
  problem.members = members.value_or(0);  // 0 lets a field's shape decide

  read_domain(top.table("domain"), problem);
  read_physics(top.table("physics"), problem);
  read_layers(top, problem);
  FlowInputs inputs(job, top.table("domain").has("size"));
  read_start(top.table("initial"), inputs, job.start);
  read_scalar(top, inputs, job);
  read_forcing(top.table("forcing"), inputs, problem.forcing);
  problem.topography = inputs.read_steady(top.table("physics"), "topography");
  problem.members = std::max<std::int64_t>(problem.members, 1);
  require(problem.points[0] > 0, "{}: [domain] needs 'points', unless a field comes from a file",
          top.table("domain").place());
  require(top.has("initial") || top.has("forcing") || top.has("scalar"),
          "{}: the job needs [initial] or [forcing], or nothing moves", top.place());

  const TomlTable time = top.table("time");
  time.allow({"end", "step", "cfl"});
  if (!overrides.end) time.need({"end"});
  problem.step = time.number("step");
  problem.cfl = time.number("cfl");
  const double end = overrides.end.value_or(time.number("end").value_or(0));
  require(end >= 0, "{}: end must be zero or more, not {}", time.place("end"), end);
  const TomlTable output = top.table("output");
  require(overrides.end || output.number("start").value_or(0) <= end, "{}: start is after the end, {}",
          output.place("start"), end);
  read_output(output, end, job);
  return job;
}

}  // namespace gridstride::io
