#include <algorithm>
#include <utility>

#include "finance/rates/model.hpp"
#include "gridstride/calibration.hpp"
#include "io/books/book.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/jobs/readers.hpp"
#include "io/jobs/toml_table.hpp"
#include "io/text/numbers.hpp"

namespace gridstride {
namespace {

using namespace io;

int parse_factors(std::string_view key, std::string_view text) {
  if (normalized(text) == "full") return LiborMarketModel::full_rank;
  require(parse_decimal(text).has_value(), "factors is '{}'; it must be a count or \"full\"", excerpt(text));
  return parse_count<int>(key, text);
}

void read_market(const TomlTable& top, PriceJob& job) {
  const TomlTable section = top.table("curve");
  section.allow({"forwards", "file", "date", "index", "fixings", "futures_volatility"});
  require(section.has("forwards") != section.has("file"),
          "{}: [curve] needs either 'forwards' or 'file', and not both", section.place());
  for (const std::string_view key : {"date", "index", "fixings", "futures_volatility"}) {
    require(section.has("file") || !section.has(key), "{}: {} goes with a curve file, but there is no 'file'",
            section.place(key), key);
  }
  job.model.forwards = section.numbers("forwards");
  if (!section.has("file")) return;
  const auto [file, request] = read_curve_keys(top);
  const Curve& curve =
      job.model.curve.emplace(curve_from(noted(file, job.sources), request, job.market_lines));
  if (request.fixings) job.sources.push_back(request.fixings->name);
  job.model.fixings = curve.options().fixings;
  job.warnings = curve.warnings;
}

const Curve& dated_curve(const TomlTable& section, std::string_view key, const LiborMarketModel& model) {
  if (!model.curve || !model.curve->index())
    refuse("{}: {} needs a [curve] of overnight swaps, with an index", section.place(key), key);
  return *model.curve;
}

void calibrate_model(const TomlTable& section, const Source& file, PriceJob& job) {
  const auto quotes = quotes_from(noted(file, job.sources), dated_curve(section, "calibrate", job.model),
                                  job.warnings, job.market_lines);
  const double smoothing = section.number("smoothing").value_or(1);
  CalibrationResult result =
      located(section.place("calibrate"), [&] { return calibrate(job.model, quotes, smoothing); });
  job.model = std::move(result.model);
  job.calibration_seconds = result.seconds;
  job.warnings.insert(job.warnings.end(), result.warnings.begin(), result.warnings.end());
}

void check_model_keys(const TomlTable& section) {
  constexpr auto keys =
      std::to_array<std::string_view>({"type", "file", "periods", "accrual", "volatility", "displacement",
                                       "factors", "correlation_decay", "calibrate", "smoothing"});
  section.allow(keys);
  for (const std::string_view key : std::span(keys).subspan(2)) {
    require(!section.has("file") || !section.has(key),
            "{}: a saved model brings its own {}; remove it, or 'file'", section.place(key), key);
  }
  require(!section.has("calibrate") || !section.has("volatility"),
          "{}: give either 'volatility' or 'calibrate'", section.place("volatility"));
  require(section.has("calibrate") || !section.has("smoothing"), "{}: smoothing goes with 'calibrate'",
          section.place("smoothing"));
}

void read_model(const TomlTable& top, PriceJob& job) {
  const TomlTable section = top.table("model");
  LiborMarketModel& model = job.model;
  if (const auto file = section.source("file")) {
    auto fixings = std::move(model.fixings);
    model = model_from(noted(*file, job.sources), dated_curve(section, "file", model));
    model.fixings = std::move(fixings);
    return;
  }
  if (!section.has("calibrate")) section.need({"volatility"});
  if (!section.has("calibrate") && !finance::rates::is_dated(model)) section.need({"periods", "accrual"});
  section.read("periods", model.periods, parse_count<int>);
  section.read("factors", model.factors, parse_factors);
  if (section.has("accrual")) model.accrual = section.numbers("accrual");
  model.volatility = section.numbers("volatility");
  model.displacement = section.number("displacement").value_or(model.displacement);
  model.correlation_decay = section.number("correlation_decay").value_or(model.correlation_decay);
  if (const auto file = laid_out(section.source("calibrate"), top, "calibrate"))
    calibrate_model(section, *file, job);
}

PriceJob read_all_but_trades(const std::filesystem::path& file, const TomlTable& top) {
  require(read_model_type(top) == ModelType::lmm,
          "{}: this is an equity model, where a rates model is needed", top.table("model").place("type"));
  PriceJob job;
  job.sources.push_back(file);
  check_model_keys(top.table("model"));
  const TomlTable settings = top.table("simulation");
  job.simulation = read_simulation(settings, {"scheme", "ladder", "steps_per_period"}, job.sources);
  job.simulation.ladder = settings.numbers("ladder");
  settings.read_choice("scheme", job.simulation.scheme);
  if (settings.has("scheme") || top.table("model").has("accrual")) job.simulation.steps_per_period = 1;
  settings.read("steps_per_period", job.simulation.steps_per_period, parse_count<int>);
  read_market(top, job);
  read_model(top, job);
  return job;
}

PriceJob read_rates_job(const std::filesystem::path& file, const TomlTable& top) {
  PriceJob job = read_all_but_trades(file, top);
  read_book(top, job);
  return job;
}

}  // namespace

PriceJob io::model_job_from(const JobSource& source) {
  const TomlTable top(source);
  PriceJob job = read_all_but_trades(source.name(), top);
  // The book is not read, but no output may take its place.
  std::error_code absent;
  if (const auto book = top.source("trades"); book && std::filesystem::is_regular_file(book->name, absent))
    job.sources.push_back(book->name);
  return job;
}

PriceJob read_price_job(const std::filesystem::path& file) {
  return read_rates_job(file, TomlTable(JobSource(file)));
}

AnyJob io::job_from(const JobSource& source) {
  const TomlTable top(source);
  if (read_model_type(top) == ModelType::lmm) return read_rates_job(source.name(), top);
  return read_equity_job(source.name(), top);
}

}  // namespace gridstride
