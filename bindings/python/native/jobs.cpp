/// The solvers that take a job, and the probe. Each gives the command's own reports.
#include <algorithm>

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/jobs/calibration_runs.hpp"
#include "io/jobs/exposure_job.hpp"
#include "io/jobs/short_jobs.hpp"
#include "io/machine/machine_report.hpp"
#include "io/scene/render_job.hpp"
#include "job.hpp"
#include "runtime/resources.hpp"
#include "runtime/stopwatch.hpp"
#include "session.hpp"

namespace gridstride::python {

namespace {

using io::Format;
using io::Reported;
using Words = std::vector<std::string>;

/// The result of solve(progress), unless Python raised meanwhile.
template <class Solve>
auto watched(nb::handle progress, const Solve& solve) {
  Watch watch(progress);
  try {
    auto result = solve([&](std::int64_t done, std::int64_t total) { return watch.go_on(done, total); });
    watch.finish();
    return result;
  } catch (const RunError&) {
    watch.finish();
    throw;
  }
}

io::AnyJob& job_to_price(Context& context, Job& given) {
  given.source.threads = context.resources().threads;
  return given.read ? *given.read : given.read.emplace(io::job_from(given.source));
}

/// `sampler` is empty for the default.
io::AnyJob& job_to_check(Context& context, Job& given, std::optional<std::int64_t> paths,
                         std::string_view sampler) {
  given.source.threads = context.resources().threads;
  if (given.read) return *given.read;
  io::AnyJob& job = given.read.emplace(io::calibration_job_from(given.source));
  Simulation& simulation = std::visit([](auto& either) -> Simulation& { return either.simulation; }, job);
  if (paths) simulation.paths = paths;
  if (!sampler.empty()) simulation.sampler = io::choose<Sampler>("sampler", sampler);
  return job;
}

bool is_short_price(Context& cpu, Job& given) {
  return !GRIDSTRIDE_CUDA || io::is_short_price(cpu, job_to_price(cpu, given));
}

bool is_short_check(Context& cpu, Job& given, std::optional<std::int64_t> paths, std::string_view sampler) {
  return io::is_short_check(job_to_check(cpu, given, paths, sampler));
}

std::vector<std::size_t> struck_today(const EquityJob& job) {
  return job.struck_today;
}

std::vector<std::size_t> struck_today(const PriceJob& job) {
  std::vector<std::size_t> positions;
  for (std::size_t t = 0; t < job.book.size(); ++t) {
    const Trade& trade = job.book[t];
    if (trade.type != TradeType::script && !trade.strike && trade.strikes.empty() && trade.legs.empty())
      positions.push_back(t);
  }
  return positions;
}

/// Returns each trade's id and place, and the positions of those whose terms were set from today's market.
auto book_as_read(const io::AnyJob& job) {
  const auto describe = [](const auto& either) {
    Words ids;
    Words places;
    for (const auto& trade : either.book) ids.push_back(io::printable(trade.id));
    for (const std::string& place : either.trade_places) places.push_back(io::printable(place));
    return std::tuple(std::move(ids), std::move(places), struck_today(either));
  };
  return std::visit(describe, job);
}

using JobRun = Reported(Context&, io::AnyJob, const std::string&, const io::PriceOptions&);

/// Returns the reports, and the book as it was read.
auto run_watched(JobRun* run, Context& context, io::AnyJob job, const std::string& name, nb::handle progress,
                 bool by_formulas = false) {
  auto book = book_as_read(job);
  // Training hears of Ctrl-C, but is no part of what the user's own callback counts.
  Reported reported = watched({}, [&](const ProgressCallback& in_training) {
    return watched(progress, [&](const ProgressCallback& callback) {
      return run(context, std::move(job), name,
                 {.progress = callback, .training_progress = in_training, .by_formulas = by_formulas});
    });
  });
  return std::tuple(std::move(reported), std::move(book));
}

auto price_job(Context& context, Job& given, nb::handle progress, bool by_formulas) {
  return run_watched(io::run_price_job, context, std::move(job_to_price(context, given)), given.source.name(),
                     progress, by_formulas);
}

auto exposure_job(Context& context, Job& given, nb::handle progress) {
  given.source.threads = context.resources().threads;
  return run_watched(io::run_exposure_job, context, io::exposure_job_from(given.source), given.source.name(),
                     progress);
}

/// With the saved model's text.
auto calibrate_job(Context& context, Job& given, std::optional<std::int64_t> paths, std::string_view sampler,
                   nb::handle progress) {
  const io::AnyJob& job = job_to_check(context, given, paths, sampler);
  return watched(progress, [&](const ProgressCallback& callback) {
    return std::tuple(io::check_calibration(context, job, given.source.name(), callback),
                      io::saved_model_text(job));
  });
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
  std::ranges::copy(io::picture_warnings(job.assets.scene, result), std::back_inserter(job.assets.warnings));
  const auto run = io::ArrayRun::on(context, Precision::f32, result.seconds, job.assets.warnings);
  const auto text = [&](Format format) {
    return io::render_report(format, job.assets.scene, job.options, result, run);
  };
  Reported reported{[json = text(Format::json), table = text(Format::table)](Format format) {
                      return format == Format::json ? json : table;
                    },
                    job.assets.warnings};
  return std::tuple(std::move(reported), Picture{std::move(result), job.display});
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
  run.run.warnings = io::verdict_on(run).doubts;
  return {.report = [run](Format format) { return io::probe_report(format, run); },
          .warnings = run.run.warnings,
          .page = [run] { return io::html_report(run); }};
}

}  // namespace

void define_jobs(nb::module_& module) {
  const nb::call_guard<Released> released;
  nb::class_<Job>(module, "Job")
      .def(nb::init<std::optional<Path>, const std::string&, const std::map<std::string, std::string>&,
                    const nb::dict&>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("add_dimension", [](Job& job, const std::string& array, const std::string& name,
                               const std::vector<double>& coordinates) {
        job.source.attached.at(array).dimensions.push_back({name, coordinates});
      });
  nb::class_<Reported>(module, "Reported")
      .def(
          "json", [](const Reported& run) { return run.report(Format::json); }, released)
      .def(
          "table", [](const Reported& run) { return run.report(Format::table); }, released)
      .def(
          "page", [](const Reported& run) { return run.page(); }, released)
      .def_prop_ro("warnings", [](const Reported& run) {
        Words shown(run.warnings.size());
        std::ranges::transform(run.warnings, shown.begin(), io::printable);
        return shown;
      });
  module.def(
      "write_text", [](const Path& file, const std::string& text) { io::write_whole(file, text); }, released);

  define(module, "is_short_price", is_short_price);
  define(module, "is_short_check", is_short_check);
  define(module, "price", price_job);
  define(module, "exposure", exposure_job);
  define(module, "calibrate", calibrate_job);
  define_curve(module);
  define_formulas(module);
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
