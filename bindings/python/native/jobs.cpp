/// The solvers that take a job, and the probe. Each gives the command's own reports.
#include <algorithm>

#include "core/require.hpp"
#include "io/dates.hpp"
#include "io/file.hpp"
#include "io/flow_run.hpp"
#include "io/flow_series.hpp"
#include "io/flow_words.hpp"
#include "io/machine_report.hpp"
#include "io/scene/render_job.hpp"
#include "runtime/stopwatch.hpp"
#include "session.hpp"

namespace gridstride::python {

template <>
inline constexpr std::string_view argument_of<FlowField> = "field";

namespace {

using io::Format;
using io::Reported;
using Path = std::filesystem::path;
using Words = std::vector<std::string>;

struct Job {
  Job(std::optional<Path> file, const std::string& changes, const std::map<std::string, std::string>& texts,
      const nb::dict& arrays)
      : source(std::move(file)) {
    source.changes = {changes};
    for (const auto& [name, text] : texts) attach(name).text = text;
    for (const auto& [name, array] : arrays)
      attach(nb::cast<std::string>(name)).array = held.emplace_back(array, false).view;
  }
  io::Source& attach(const std::string& name) { return source.attached[name] = Path(name); }

  io::JobSource source;
  std::vector<Imported> held;
};

Reported with_warnings(Reported run, const Words& earlier) {
  run.warnings.insert(run.warnings.begin(), earlier.begin(), earlier.end());
  return run;
}

/// The result of solve(progress), unless Python raised meanwhile.
template <class Solve>
auto watched(nb::handle progress, const Solve& solve) {
  Watch watch(progress);
  auto result = solve([&](std::int64_t done, std::int64_t total) { return watch.go_on(done, total); });
  watch.finish();
  return result;
}

Reported price_job(Context& context, const Job& given, nb::handle progress) {
  io::AnyJob job = io::job_from(given.source);
  const Words earlier = std::visit([](const auto& read) { return read.warnings; }, job);
  return watched(progress, [&](const ProgressCallback& callback) {
    return with_warnings(io::run_price_job(context, std::move(job), given.source.name(), callback), earlier);
  });
}

/// With the saved model's text.
auto calibrate_job(Context& context, const Job& given, std::optional<std::int64_t> paths) {
  PriceJob job = io::model_job_from(given.source);
  io::prepare_calibration(job, given.source.name());
  if (paths) job.simulation.paths = paths;
  return watched({}, [&](const ProgressCallback& callback) {
    return std::tuple(
        with_warnings(io::check_calibration(context, job, given.source.name(), callback), job.warnings),
        io::model_text(job.model));
  });
}

auto bootstrap(const Path& name, std::optional<std::string> text, const std::optional<std::string>& date,
               const std::optional<std::string>& index) {
  const runtime::Stopwatch stopwatch;
  io::Source source(name);
  source.text = std::move(text);
  const Curve curve =
      io::curve_from(source, date ? std::optional(io::parse_date("date", *date)) : std::nullopt,
                     index ? std::optional(io::choose<Index>("index", *index)) : std::nullopt);
  return std::tuple(
      Reported{[curve, run = io::ArrayRun::on(Context::cpu(1), Precision::f64, stopwatch.seconds())](
                   Format format) { return io::curve_report(format, curve, run); }},
      curve);
}

/// Its index or else "", its date, and its tenors with their rates.
using CurveState = std::tuple<std::string, std::string, std::vector<std::tuple<double, double>>>;

CurveState state_of(const Curve& curve) {
  const std::optional<Index> index = curve.index();
  CurveState state{std::string(index ? io::name_of(*index) : ""), io::iso(curve.date().value_or(Date{})), {}};
  for (const Curve::Pillar& pillar : curve.pillars())
    std::get<2>(state).emplace_back(pillar.quote.tenor, pillar.quote.rate);
  return state;
}

void restore(Curve& curve, const CurveState& state) {
  const auto& [index, day, pairs] = state;
  const Date date = io::parse_date("date", day);
  std::vector<CurveQuote> quotes(pairs.size());
  std::ranges::transform(pairs, quotes.begin(),
                         [](const auto& pair) { return std::make_from_tuple<CurveQuote>(pair); });
  new (&curve)
      Curve(index.empty() ? Curve::from_par_yields(quotes, date)
                          : Curve::from_overnight_swaps(io::choose<Index>("index", index), date, quotes));
}

/// NumPy takes over the list.
auto as_numpy(std::vector<float>& values) {
  auto list = std::make_unique<std::vector<float>>(std::move(values));
  const std::span<float> all(*list);
  return nb::ndarray<nb::numpy, float>(all.data(), {all.size()}, owning(std::move(list)));
}

struct Picture {
  RenderResult result;
  io::Display display;
};

void save_picture(
    const Path& file,
    const nb::ndarray<const float, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>& radiance,
    double exposure, std::string_view tone_map) {
  const Released released;
  require(radiance.size() > 0, "the picture is empty");
  RenderResult result;
  result.radiance.assign(radiance.data(), radiance.data() + radiance.size());
  io::write_image(file, result, {}, static_cast<int>(radiance.shape(1)),
                  {exposure, io::choose<io::ToneMap>("tone_map", tone_map)});
}

auto render_job(Context& context, const Job& given, const Words& passes, std::optional<std::size_t> camera,
                nb::handle progress) {
  io::RenderJob job = io::read_render_job(given.source, {.camera = camera});
  for (const std::string& word : passes) job.options.passes.push_back(io::choose<RenderPass>("pass", word));
  RenderResult result = watched(progress, [&](const ProgressCallback& callback) {
    RenderOptions options = job.options;
    options.progress = callback;
    return located(given.source.name().string(), [&] { return render(context, job.assets.scene, options); });
  });
  const auto run = io::ArrayRun::on(context, Precision::f32, result.seconds);
  const auto text = [&](Format format) {
    return io::render_report(format, job.assets.scene, job.options, result, run);
  };
  Reported reported{[json = text(Format::json), table = text(Format::table)](Format format) {
                      return format == Format::json ? json : table;
                    },
                    job.assets.warnings};
  return std::tuple(std::move(reported), Picture{std::move(result), job.display});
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

void define_flow(nb::module_& module) {
  using Run = io::FlowRun;
  nb::class_<Run>(module, "FlowRun")
      .def_prop_ro("time", [](const Run& run) { return run.flow.time(); })
      .def_prop_ro("warnings", [](const Run& run) { return run.flow.warnings(); })
      .def_prop_ro("times", [](const Run& run) { return run.job.times; })
      .def_prop_ro("shape", [](const Run& run) { return run.job.shape(); })
      .def_prop_ro("size", [](const Run& run) { return std::tuple_cat(run.job.problem.size); })
      .def_prop_ro("first_member", [](const Run& run) { return run.job.problem.first_member; })
      .def_prop_ro("dtype",
                   [](const Run& run) { return run.job.element() == Element::f32 ? "float32" : "float64"; })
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
      +[](Context& /*context*/, Run& run, FlowField field, const View& into) { run.flow.read(field, into); });
  define(module, "flow_report", +[](Context& /*context*/, Run& run) { return run.reported(); });
  define(module, "flow_save", +[](Context& /*context*/, Run& run, const Path& file) { run.save(file); });
  define(module, "flow_series", flow_series);
}

Reported measure(Context& context, const Words& names, const Words& solvers, int repeats,
                 std::optional<std::int64_t> memory_bytes) {
  const runtime::Stopwatch stopwatch;
  io::ProbeRun run{io::ArrayRun::on(context, Precision::f32, 0), {repeats, memory_bytes}, devices()};
  Watch watch;
  const ProbeOptions options{repeats, memory_bytes, [&] { return watch.go_on(); }};
  for (std::size_t k = 0; k < names.size() && watch.go_on(); ++k)
    run.findings.push_back(probe(context, names[k], options));
  if (!solvers.empty()) run.bench = bench(context, solvers, options);
  watch.finish();
  run.run.seconds = stopwatch.seconds();
  return {.report = [run](Format format) { return io::probe_report(format, run); },
          .warnings = io::verdict_on(run).doubts,
          .page = [run] { return io::html_report(run); }};
}

}  // namespace

void define_jobs(nb::module_& module) {
  const nb::call_guard<Released> released;
  nb::class_<Job>(module, "Job")
      .def(nb::init<std::optional<Path>, const std::string&, const std::map<std::string, std::string>&,
                    const nb::dict&>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
  nb::class_<Reported>(module, "Reported")
      .def(
          "json", [](const Reported& run) { return run.report(Format::json); }, released)
      .def(
          "table", [](const Reported& run) { return run.report(Format::table); }, released)
      .def(
          "page", [](const Reported& run) { return run.page(); }, released)
      .def_ro("warnings", &Reported::warnings);
  module.def(
      "write_text", [](const Path& file, const std::string& text) { io::write_whole(file, text); }, released);

  define(module, "price", price_job);
  define(module, "calibrate", calibrate_job);
  nb::class_<Curve>(module, "Curve")
      .def("discount", &Curve::discount)
      .def("__getstate__", state_of)
      .def("__setstate__", restore);
  module.def("curve", bootstrap, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), released);

  define_flow(module);

  nb::class_<Picture>(module, "Picture")
      .def(
          "take",
          [](Picture& picture, const std::optional<std::string>& pass) {
            return as_numpy(pass ? picture.result.passes.at(io::choose<RenderPass>("pass", *pass))
                                 : picture.result.radiance);
          },
          nb::arg().none())
      .def_prop_ro("display", [](const Picture& picture) {
        return std::tuple(picture.display.exposure, io::name_of(picture.display.tone_map));
      });
  module.def("save_picture", save_picture);
  define(module, "render", render_job);

  module.def(
      "devices",
      [] {
        return Reported{[found = devices()](Format format) { return io::devices_report(format, found); }};
      },
      released);
  module.def("experiments", [] { return Reported{io::experiments_report}; });
  module.def("bench_solvers", bench_solvers);
  define(module, "measure", measure);
}

}  // namespace gridstride::python
