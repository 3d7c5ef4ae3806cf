#include "io/turbulence/flow_job.hpp"

#include <algorithm>
#include <cmath>

#include "core/views.hpp"
#include "io/arrays/npy.hpp"
#include "io/files/file.hpp"
#include "io/jobs/toml_table.hpp"
#include "io/text/numbers.hpp"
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

/// Reads a field's .npy file, or only its shape if `job.shapes_only` is set.
HostArray read_file(const std::filesystem::path& file, const FlowJob& job) {
  if (!job.shapes_only) return read_npy(file).values;
  return HostArray({nullptr, job.element(), read_npy(file, [](std::int64_t) { return Slab{}; }).shape});
}

ConstView read_field(const TomlTable& section, FlowJob& job, bool for_each_member) {
  const auto file = section.source("file", true);
  if (!file) return {};
  const HostArray read =
      file->array ? HostArray(*file->array) : read_file(job.sources.emplace_back(file->name), job);
  return located(file->name.string(), [&]() -> ConstView {
    ConstView field = job.arrays.emplace_back(converted(read, job.element()));
    if (field.rank() == 3 && field.shape[0] == 1) field.shape.erase(field.shape.begin());
    require(field.size() > 0 && (field.rank() == 2 || (for_each_member && field.rank() == 3)),
            "a field must be [y, x]{}, not of shape {}", for_each_member ? " or [member, y, x]" : "",
            shape_text(field.shape));
    auto& points = job.problem.points;
    const std::array found{field.shape.end()[-2], field.shape.back()};
    if (points[0] == 0) points = found;
    require(found == points, "it has {} by {} points, and the domain {} by {}", found[0], found[1], points[0],
            points[1]);
    if (field.rank() == 3 && job.problem.members == 0) job.problem.members = field.shape[0];
    require(field.rank() == 2 || field.shape[0] == job.problem.members, "it has {} members, and the run {}",
            field.shape[0], job.problem.members);
    if (field.on_gpu || job.shapes_only) return field;  // the solver or rank 0 checks it
    with_real(field.element, [&]<class Real>() {
      const std::span values(field.as<Real>(), field.size());
      require(std::ranges::all_of(values, [](Real value) { return std::isfinite(value); }),
              "it holds a value that is not finite");
    });
    return field;
  });
}

void read_domain(const TomlTable& section, FlowProblem& problem) {
  section.allow({"size", "points"});
  problem.size = read_pair(section, "size").value_or(problem.size);
  const auto points = read_pair(section, "points");
  for (int axis = 0; points && axis < 2; ++axis) {
    const double count = (*points)[axis];
    require(count >= 1 && count < 1e15 && count == std::floor(count),
            "{}: points must be whole numbers above zero, not {}", section.place("points"), count);
    problem.points[axis] = static_cast<std::int64_t>(count);
  }
}

void read_physics(const TomlTable& section, FlowProblem& problem) {
  section.allow({"viscosity", "hyperviscosity", "hyperviscosity_order", "drag", "beta"});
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

void read_start(const TomlTable& section, FlowJob& job) {
  section.allow({"file", "vortices", "taylor_green", "random"});
  FlowStart& start = job.start;
  start.vorticity = read_field(section, job, true);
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

void read_forcing(const TomlTable& section, FlowJob& job) {
  section.allow({"file", "kolmogorov", "ring"});
  FlowForcing& forcing = job.problem.forcing;
  forcing.field = read_field(section, job, false);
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

void read_scalar(const TomlTable& top, FlowJob& job) {
  const auto table =
      part(top, "scalar", {"file", "diffusivity", "hyperdiffusivity", "gradient_x", "gradient_y"});
  if (!table) return;
  auto& [diffusivity, hyperdiffusivity, gradient_x, gradient_y] = job.problem.scalar.emplace();
  table->read_number("diffusivity", diffusivity);
  table->read_number("hyperdiffusivity", hyperdiffusivity);
  table->read_number("gradient_x", gradient_x);
  table->read_number("gradient_y", gradient_y);
  job.start.scalar = read_field(*table, job, true);
}

std::vector<double> read_times(const TomlTable& output, double end) {
  std::vector<double> times = output.numbers("times");
  for (const double time : times)
    require(time >= 0, "{}: times must be zero or more, not {}", output.place("times"), time);
  if (const auto every = output.number("every")) {
    require(*every > 0 && end / *every <= max_outputs,
            "{}: every must be above zero and give at most {:.0f} outputs, not {}", output.place("every"),
            max_outputs, *every);
    for (int k = 1; k * *every < end * (1 - 1e-14); ++k)  // rounded to 15 digits, so that 3 × 0.1 is 0.3
      times.push_back(parse_number("every", fmt::format("{:.15g}", k * *every)));
  }
  std::erase_if(times, [&](double time) { return time > end; });
  times.insert(times.end(), {0, end});
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

void read_output(const TomlTable& section, double end, FlowJob& job) {
  section.allow({"every", "times", "fields", "checkpoint_seconds"});
  job.times = read_times(section, end);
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

Shape FlowJob::shape() const {
  Shape extents{problem.points[0], problem.points[1]};
  if (problem.members > 1) extents.insert(extents.begin(), problem.members);
  return extents;
}

FlowJob read_flow_job(const JobSource& source, const FlowOverrides& overrides) {
  const TomlTable top(source);
  top.allow({"domain", "physics", "initial", "forcing", "scalar", "time", "output", "simulation"});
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
  read_start(top.table("initial"), job);
  read_scalar(top, job);
  read_forcing(top.table("forcing"), job);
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
  read_output(top.table("output"), end, job);
  return job;
}

}  // namespace gridstride::io
