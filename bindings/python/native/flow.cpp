/// A flow that Python steps and reads.
#include <algorithm>

#include "io/turbulence/flow_names.hpp"
#include "io/turbulence/flow_run.hpp"
#include "io/turbulence/flow_series.hpp"
#include "job.hpp"
#include "session.hpp"

namespace gridstride::python {

template <>
inline constexpr std::string_view argument_of<FlowField> = "field";

namespace {

const char* dtype_named(Element real) {
  return real == Element::f32 ? "float32" : "float64";
}

/// For each series: its name, its meaning, whether it is by shell, and its values for each member.
auto flow_series(Context& /*context*/, io::FlowRun& run) {
  const std::vector<FlowDiagnostics> members = run.flow.diagnostics();
  std::vector<std::tuple<std::string, std::string, bool, std::vector<std::vector<double>>>> all;
  for (const io::FlowSeries& series : io::series_of(run.job.problem)) {
    std::vector<std::vector<double>> values(members.size());
    std::ranges::transform(members, values.begin(), series.of);
    all.emplace_back(series.name, series.meaning, series.by_shell, std::move(values));
  }
  return all;
}

}  // namespace

void define_flow(nb::module_& module) {
  using Run = io::FlowRun;
  nb::class_<Run>(module, "FlowRun")
      .def_prop_ro("time", [](const Run& run) { return run.flow.time(); })
      .def_prop_ro("warnings", [](const Run& run) { return run.flow.warnings(); })
      .def_prop_ro("times", [](const Run& run) { return run.job.times; })
      .def_prop_ro("diagnostic_times", [](const Run& run) { return run.job.diagnostic_times; })
      .def_prop_ro("has_layers", [](const Run& run) { return run.job.problem.layers.has_value(); })
      .def_prop_ro("output_shape", [](const Run& run) { return run.job.shape(run.job.output_points); })
      .def_prop_ro("output_dtype", [](const Run& run) { return dtype_named(run.job.output_element); })
      .def_prop_ro("shape", [](const Run& run) { return run.job.shape(); })
      .def_prop_ro("size", [](const Run& run) { return std::tuple_cat(run.job.problem.size); })
      .def_prop_ro("first_member", [](const Run& run) { return run.job.problem.first_member; })
      .def_prop_ro("dtype", [](const Run& run) { return dtype_named(run.job.element()); })
      .def_prop_ro("fields", [](const Run& run) {
        std::map<std::string_view, const char*> meanings;
        for (const FlowField field : run.job.fields)
          meanings[io::name_of(field)] = io::field_meanings.at(static_cast<int>(field));
        return meanings;
      });
  define(
      module, "flow_run",
      +[](Context& context, const Job& job, bool needs_end, const std::optional<Path>& checkpoint) {
        const io::FlowOverrides overrides{.end = needs_end ? std::nullopt : std::optional(0.0)};
        return std::make_shared<Run>(context, io::read_flow_job(job.source, overrides), job.source.name(),
                                     !needs_end, checkpoint);
      },
      keeping_session);
  define(
      module, "flow_advance",
      +[](Context& /*context*/, Run& run, std::optional<double> time, std::optional<std::int64_t> steps) {
        Watch watch;
        run.advance(time, steps, [&] { return watch.go_on(); });
        watch.finish();
      });
  define(
      module, "flow_read",
      +[](Context& /*context*/, Run& run, FlowField field, const View& into, std::int64_t ny,
          std::int64_t nx) { run.flow.read(field, into, {{ny, nx}}); });
  define(module, "flow_report", +[](Context& /*context*/, Run& run) { return run.reported(); });
  define(module, "flow_save", +[](Context& /*context*/, Run& run, const Path& file) { run.save(file); });
  define(module, "flow_series", flow_series);
}

}  // namespace gridstride::python
