#include <cmath>

#include "handles.hpp"
#include "io/jobs/exposure_job.hpp"
#include "io/jobs/short_jobs.hpp"
#include "io/text/json.hpp"
#include "io/turbulence/flow_run.hpp"
#include "runtime/resources.hpp"

using namespace gridstride;
using namespace gridstride::c;

struct gridstride_result {
  explicit gridstride_result(const io::Reported& run)
      : json(run.report(io::Format::json)),
        table(run.report(io::Format::table)),
        parsed(io::Json::parse(json)) {
    for (const std::string& warning : run.warnings) warnings += io::printable(warning) + '\n';
  }

  [[nodiscard]] const io::Json& at(const char* path) const try {
    return parsed.at(io::Json::json_pointer(fmt::format("/{}", &given(path, "the path"))));
  } catch (const io::Json::exception& error) {
    refuse("the result has no '{}': {}", path, io::reason_of(error));
  }

  std::string json;
  std::string table;
  std::string warnings;
  io::Json parsed;
};

struct gridstride_flow {
  gridstride_flow(const gridstride_context& on, const io::JobSource& source)
      : context(on.context()), run(*context, io::read_flow_job(source, {.end = 0}), source.name()) {}

  std::shared_ptr<Context> context;
  io::FlowRun run;
};

namespace {

io::JobSource source_of(const char* file, const char* text) {
  io::JobSource source;
  if (file != nullptr) source.file = file;
  if (text != nullptr) source.changes = {text};
  return source;
}

template <class Call>
int on_flow(gridstride_flow* flow, const Call& call) {
  return guarded(
      [&] { on_device(*given(flow, "the flow").context, [&](Context& /*own*/) { call(flow->run); }); });
}

}  // namespace

void gridstride_result_destroy(gridstride_result* result) {
  const std::unique_ptr<gridstride_result> owner(result);
}

const char* gridstride_result_json(const gridstride_result* result) {
  return result != nullptr ? result->json.c_str() : "";
}

const char* gridstride_result_table(const gridstride_result* result) {
  return result != nullptr ? result->table.c_str() : "";
}

const char* gridstride_result_warnings(const gridstride_result* result) {
  return result != nullptr ? result->warnings.c_str() : "";
}

int gridstride_result_value(const gridstride_result* result, const char* path, double* value, double* error) {
  return guarded([&] {
    const io::Json& found = given(result, "the result").at(path);
    const bool estimate = found.contains("value");
    require(estimate || found.is_number(), "'{}' in the result is not a number, but of the type {}", path,
            found.type_name());
    given(value, "the place for the value") = estimate ? found["value"] : found;
    if (error != nullptr)
      *error = estimate && found["error"].is_number() ? found["error"].get<double>() : NAN;
  });
}

int gridstride_result_count(const gridstride_result* result, const char* path, int64_t* count) {
  return guarded([&] {
    const io::Json& found = given(result, "the result").at(path);
    require(found.is_array(), "'{}' in the result is not a list", path);
    given(count, "the place for the count") = std::ssize(found);
  });
}

int gridstride_price(gridstride_context* context, const char* file, const char* text,
                     gridstride_result** result) {
  if (result != nullptr) *result = nullptr;
  return guarded([&] {
    gridstride_context& handle = given(context, "the context");
    given(result, "the place for the result");
    const std::shared_ptr<Context> cpu = handle.for_short_jobs();
    io::JobSource source = source_of(file, text);
    source.threads = (cpu ? cpu : handle.context())->resources().threads;
    io::AnyJob job = io::job_from(source);
    const bool is_short = cpu && io::is_short_price(*cpu, job);
    if (is_short) handle.note_short_job();
    on_device(is_short ? *cpu : *handle.context(), [&](Context& own) {
      *result = std::make_unique<gridstride_result>(io::run_price_job(own, std::move(job), source.name(), {}))
                    .release();
    });
  });
}

int gridstride_exposure(gridstride_context* context, const char* file, const char* text,
                        gridstride_result** result) {
  if (result != nullptr) *result = nullptr;
  return on_context(context, [&](Context& own) {
    given(result, "the place for the result");
    io::JobSource source = source_of(file, text);
    source.threads = own.resources().threads;
    *result = std::make_unique<gridstride_result>(
                  io::run_exposure_job(own, io::exposure_job_from(source), source.name(), {}))
                  .release();
  });
}

int gridstride_flow_create(gridstride_context* context, const char* file, const char* text,
                           const gridstride_array* vorticity, gridstride_flow** flow) {
  if (flow != nullptr) *flow = nullptr;
  return on_context(context, [&](Context& /*own*/) {
    given(flow, "the place for the flow");
    io::JobSource source = source_of(file, text);
    if (vorticity != nullptr) {
      io::Source& field = source.attached["the vorticity"];
      field.name = "the vorticity";
      field.array = view_of(vorticity, "the vorticity");
      source.changes.emplace_back("initial.file = 'the vorticity'");
    }
    *flow = std::make_unique<gridstride_flow>(*context, source).release();
  });
}

void gridstride_flow_destroy(gridstride_flow* flow) {
  const std::unique_ptr<gridstride_flow> owner(flow);
}

int gridstride_flow_advance(gridstride_flow* flow, double time) {
  return on_flow(flow, [&](io::FlowRun& run) { run.advance(time, {}, [] { return true; }); });
}

int gridstride_flow_step(gridstride_flow* flow, int64_t steps) {
  return on_flow(flow, [&](io::FlowRun& run) { run.advance({}, steps, [] { return true; }); });
}

int gridstride_flow_read(gridstride_flow* flow, int field, const gridstride_array* into) {
  return on_flow(flow, [&](io::FlowRun& run) {
    run.flow.read(choice_of<FlowField>(field, 4, "the field"), view_of(into, "the array"));
  });
}

int gridstride_flow_result(gridstride_flow* flow, gridstride_result** result) {
  if (result != nullptr) *result = nullptr;
  return on_flow(flow, [&](io::FlowRun& run) {
    given(result, "the place for the result");
    *result = std::make_unique<gridstride_result>(run.reported()).release();
  });
}
