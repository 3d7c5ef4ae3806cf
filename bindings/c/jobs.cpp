#include <cmath>

#include "finance/assets/forward_option.hpp"
#include "handles.hpp"
#include "io/jobs/calibration_runs.hpp"
#include "io/jobs/exposure_job.hpp"
#include "io/jobs/short_jobs.hpp"
#include "io/text/json.hpp"
#include "io/turbulence/flow_run.hpp"
#include "result.hpp"
#include "runtime/resources.hpp"

using namespace gridstride;
using namespace gridstride::c;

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

/// Sets `*result` to what run(source) returns. The job's source has the context's threads.
template <class Run>
int with_job(gridstride_context* context, const char* file, const char* text, gridstride_result** result,
             const Run& run) {
  if (result != nullptr) *result = nullptr;
  return guarded([&] {
    const gridstride_context& handle = given(context, "the context");
    given(result, "the place for the result");
    const std::shared_ptr<Context> cpu = handle.for_short_jobs();
    io::JobSource source = source_of(file, text);
    source.threads = (cpu ? cpu : handle.context())->resources().threads;
    *result = std::make_unique<gridstride_result>(run(source)).release();
  });
}

/// Returns run(context), on the CPU if the handle's device is automatic and is_short(cpu) says so.
template <class IsShort, class Run>
io::Reported where_quickest(gridstride_context& handle, const IsShort& is_short, const Run& run) {
  const std::shared_ptr<Context> cpu = handle.for_short_jobs();
  const bool stays = cpu && is_short(*cpu);
  if (stays) handle.note_short_job();
  io::Reported reported;
  on_device(stays ? *cpu : *handle.context(), [&](Context& own) { reported = run(own); });
  return reported;
}

finance::assets::ForwardOption forward_option(int flags, double forward, double strike, double expiry,
                                              double discount) {
  require(flags >= 0 && flags <= GRIDSTRIDE_PUT + GRIDSTRIDE_NORMAL,
          "the flags are {}; they must be from 0 to 3", flags);
  return {(flags & GRIDSTRIDE_PUT) == 0, (flags & GRIDSTRIDE_NORMAL) != 0, forward, strike, expiry, discount};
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

const char* gridstride_result_model(const gridstride_result* result) {
  return result != nullptr ? result->model.c_str() : "";
}

int gridstride_result_page(gridstride_result* result, const char** page) {
  return guarded([&] {
    gridstride_result& own = given(result, "the result");
    require(own.make_page != nullptr, "this result has no page");
    if (own.page.empty()) own.page = own.make_page();
    given(page, "the place for the page") = own.page.c_str();
  });
}

int gridstride_result_text(const gridstride_result* result, const char* path, const char** text) {
  return guarded([&] {
    const io::Json& found = given(result, "the result").at(path);
    require(found.is_string(), "'{}' in the result is not a text, but of the type {}", path,
            found.type_name());
    given(text, "the place for the text") = found.get_ref<const std::string&>().c_str();
  });
}

int gridstride_result_value(const gridstride_result* result, const char* path, double* value, double* error) {
  return guarded([&] {
    const io::Json& found = given(result, "the result").at(path);
    const bool estimate = found.contains("error");
    require(estimate || found.is_number() || found.is_boolean(),
            "'{}' in the result is not a number, but of the type {}", path, found.type_name());
    const io::Json& number = estimate ? found["value"] : found;
    given(value, "the place for the value") =
        number.is_boolean() ? static_cast<double>(number.get<bool>()) : number.get<double>();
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
  return with_job(context, file, text, result, [&](const io::JobSource& source) {
    io::AnyJob job = io::job_from(source);
    return where_quickest(
        *context, [&](Context& cpu) { return io::is_short_price(cpu, job); },
        [&](Context& own) { return io::run_price_job(own, std::move(job), source.name(), {}); });
  });
}

int gridstride_closed_form(gridstride_context* context, const char* file, const char* text,
                           gridstride_result** result) {
  return with_job(context, file, text, result, [&](const io::JobSource& source) {
    Context cpu = Context::cpu(source.threads);
    return io::run_price_job(cpu, io::job_from(source), source.name(), {.by_formulas = true});
  });
}

int gridstride_exposure(gridstride_context* context, const char* file, const char* text,
                        gridstride_result** result) {
  return with_job(context, file, text, result, [&](const io::JobSource& source) {
    return where_quickest(
        *context, [](Context& /*cpu*/) { return false; },
        [&](Context& own) {
          return io::run_exposure_job(own, io::exposure_job_from(source), source.name(), {});
        });
  });
}

int gridstride_calibrate(gridstride_context* context, const char* file, const char* text, int64_t paths,
                         gridstride_result** result) {
  return with_job(context, file, text, result, [&](const io::JobSource& source) {
    io::AnyJob job = io::calibration_job_from(source);
    if (paths >= 0) std::visit([&](auto& either) { either.simulation.paths = paths; }, job);
    const auto check = [&](Context& own) {
      return io::check_calibration(own, job, source.name(), [](std::int64_t, std::int64_t) { return true; });
    };
    return gridstride_result(where_quickest(
                                 *context, [&](Context& /*cpu*/) { return io::is_short_check(job); }, check),
                             io::saved_model_text(job));
  });
}

int gridstride_curve(gridstride_context* context, const char* file, const char* text,
                     gridstride_result** result) {
  return with_job(context, file, text, result,
                  [](const io::JobSource& source) { return io::run_curve_job(source).first; });
}

int gridstride_option_price(int flags, double forward, double strike, double expiry, double discount,
                            double volatility, double* price) {
  return guarded([&] {
    given(price, "the place for the price") =
        finance::assets::formula_price(forward_option(flags, forward, strike, expiry, discount), volatility);
  });
}

int gridstride_implied_volatility(int flags, double forward, double strike, double expiry, double discount,
                                  double price, double* volatility) {
  return guarded([&] {
    const finance::assets::ForwardOption option = forward_option(flags, forward, strike, expiry, discount);
    const std::optional<double> found = finance::assets::formula_volatility(option, price);
    if (!found) finance::assets::refuse_price(option, price);
    given(volatility, "the place for the volatility") = *found;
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
    run.flow.read(choice_of<FlowField>(field, 6, "the field"), view_of(into, "the array"));
  });
}

int gridstride_flow_result(gridstride_flow* flow, gridstride_result** result) {
  if (result != nullptr) *result = nullptr;
  return on_flow(flow, [&](io::FlowRun& run) {
    given(result, "the place for the result");
    *result = std::make_unique<gridstride_result>(run.reported()).release();
  });
}
