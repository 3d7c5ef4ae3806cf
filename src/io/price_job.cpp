#include <algorithm>
#include <utility>

#include "finance/lmm_model.hpp"
#include "gridstride/calibration.hpp"
#include "io/book.hpp"
#include "io/dates.hpp"
#include "io/job_tables.hpp"
#include "io/numbers.hpp"
#include "io/readers.hpp"
#include "io/section.hpp"

namespace gridstride {
namespace {

using namespace io;

int parse_factors(std::string_view key, std::string_view text) {
  if (folded(text) == "full") return LiborMarketModel::full_rank;
  require(parse_decimal(text).has_value(), "factors is '{}'; it must be a count or \"full\"", excerpt(text));
  return parse_count<int>(key, text);
}

void read_market(const Section& section, PriceJob& job) {
  section.allow({"forwards", "file", "date", "index", "fixings"});
  require(section.has("forwards") != section.has("file"),
          "{}: [curve] needs either 'forwards' or 'file', and not both", section.place());
  for (const std::string_view key : {"date", "index", "fixings"}) {
    require(section.has("file") || !section.has(key), "{}: {} goes with a curve file, but there is no 'file'",
            section.place(key), key);
  }
  job.model.forwards = section.numbers("forwards");
  const auto file = section.source("file");
  if (!file) return;
  std::optional<Date> date;
  std::optional<Index> index;
  section.read("date", date, parse_date);
  section.read("index", index,
               [](std::string_view key, std::string_view word) { return choose<Index>(key, word); });
  index = job.model.curve.emplace(curve_from(noted(*file, job.sources), date, index)).index();
  if (const auto fixings = section.source("fixings")) {
    if (!index) refuse("{}: fixings need a curve of overnight swaps", section.place("fixings"));
    job.model.fixings = fixings_from(noted(*fixings, job.sources), *index);
  }
}

const Curve& dated_curve(const Section& section, std::string_view key, const LiborMarketModel& model) {
  if (!model.curve || !model.curve->index())
    refuse("{}: {} needs a [curve] of overnight swaps, with an index", section.place(key), key);
  return *model.curve;
}

void calibrate_model(const Section& section, const Source& file, PriceJob& job) {
  const auto quotes =
      quotes_from(noted(file, job.sources), dated_curve(section, "calibrate", job.model), job.warnings);
  const double smoothing = section.number("smoothing").value_or(1);
  CalibrationResult result =
      located(section.place("calibrate"), [&] { return calibrate(job.model, quotes, smoothing); });
  job.model = std::move(result.model);
  job.calibration_seconds = result.seconds;
  job.warnings.insert(job.warnings.end(), result.warnings.begin(), result.warnings.end());
}

void check_model_keys(const Section& section) {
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

void read_model(const Section& section, PriceJob& job) {
  LiborMarketModel& model = job.model;
  if (const auto file = section.source("file")) {
    auto fixings = std::move(model.fixings);
    model = model_from(noted(*file, job.sources), dated_curve(section, "file", model));
    model.fixings = std::move(fixings);
    return;
  }
  if (!section.has("calibrate")) section.need({"volatility"});
  if (!section.has("calibrate") && !finance::is_dated(model)) section.need({"periods", "accrual"});
  section.read("periods", model.periods, parse_count<int>);
  section.read("factors", model.factors, parse_factors);
  if (section.has("accrual")) model.accrual = section.numbers("accrual");
  model.volatility = section.numbers("volatility");
  model.displacement = section.number("displacement").value_or(model.displacement);
  model.correlation_decay = section.number("correlation_decay").value_or(model.correlation_decay);
  if (const auto file = section.source("calibrate")) calibrate_model(section, *file, job);
}

PriceJob read_all_but_trades(const std::filesystem::path& file, const Section& top) {
  require(read_model_type(top) == ModelType::lmm,
          "{}: this is an equity model, where a rates model is needed", top.table("model").place("type"));
  PriceJob job;
  job.sources.push_back(file);
  check_model_keys(top.table("model"));
  const Section settings = top.table("simulation");
  job.simulation = read_simulation(settings, {"scheme", "ladder"}, job.sources);
  job.simulation.ladder = settings.numbers("ladder");
  settings.read_choice("scheme", job.simulation.scheme);
  read_market(top.table("curve"), job);
  read_model(top.table("model"), job);
  return job;
}

PriceJob read_rates_job(const std::filesystem::path& file, const Section& top) {
  PriceJob job = read_all_but_trades(file, top);
  read_book(top, job);
  return job;
}

}  // namespace

PriceJob io::model_job_from(const JobSource& source) {
  return read_all_but_trades(source.name(), Section(source));
}

PriceJob read_price_job(const std::filesystem::path& file) {
  return read_rates_job(file, Section(JobSource(file)));
}

AnyJob io::job_from(const JobSource& source) {
  const Section top(source);
  if (read_model_type(top) == ModelType::lmm) return read_rates_job(source.name(), top);
  return read_equity_job(source.name(), top);
}

}  // namespace gridstride
