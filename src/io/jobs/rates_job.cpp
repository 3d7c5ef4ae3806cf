#include <algorithm>
#include <utility>

#include "finance/rates/model.hpp"
#include "gridstride/calibration.hpp"
#include "io/books/book.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/jobs/readers.hpp"
#include "io/jobs/toml_table.hpp"
#include "io/markets/volatility_quotes.hpp"
#include "io/text/numbers.hpp"

namespace gridstride {
namespace {

using namespace io;

int parse_factors(std::string_view key, std::string_view text) {
  if (normalized(text) == "full") return LiborMarketModel::full_rank;
  require(parse_decimal(text).has_value(), "factors is '{}'; it must be a count or \"full\"", excerpt(text));
  return parse_count<int>(key, text);
}

void check_model_keys(const TomlTable& section) {
  constexpr auto keys = std::to_array<std::string_view>({"type", "file", "periods", "accrual", "volatility",
                                                         "displacement", "factors", "correlation_decay",
                                                         "calibrate", "smoothing", "stochastic_variance"});
  section.allow(keys);
  for (const std::string_view key : std::span(keys).subspan(2)) {
    require(!section.has("file") || !section.has(key),
            "{}: a saved model brings its own {}; remove it, or 'file'", section.place(key), key);
  }
  require(!section.has("calibrate") || !section.has("volatility"),
          "{}: give either 'volatility' or 'calibrate'", section.place("volatility"));
  for (const std::string_view key : {"smoothing", "stochastic_variance"})
    require(section.has("calibrate") || !section.has(key), "{}: {} goes with 'calibrate'", section.place(key),
            key);
}

/// Adds one file's quotes to those of the files before it.
void merge(VolatilityQuotes& all, const VolatilityQuotes& more, const Source& file) {
  if (!more.swaptions.empty()) {
    require(all.swaptions.empty() || all.swaption_index == more.swaption_index,
            "{}: its swaptions are on another index than those of the file before it", file.name.string());
    all.swaption_index = more.swaption_index;
  }
  all.swaptions.insert(all.swaptions.end(), more.swaptions.begin(), more.swaptions.end());
  all.caps.insert(all.caps.end(), more.caps.begin(), more.caps.end());
}

/// Reads the discount curve first, and then the book. Those say which curves are projected, for the model.
class RatesJobReader {
 public:
  RatesJobReader(const std::filesystem::path& file, const TomlTable& top, int threads)
      : top_(top), threads_(threads), section_(top.table("model")) {
    require_rates_job(top);
    job_.sources.push_back(file);
    note_exposure_files(top, job_.sources);
    check_model_keys(section_);
    const TomlTable settings = top.table("simulation");
    job_.simulation =
        read_simulation(settings, {"scheme", "ladder", "steps_per_period", "cash_flows"}, job_.sources);
    job_.simulation.ladder = settings.numbers("ladder");
    job_.cash_flows = settings.flag("cash_flows").value_or(false);
    settings.read_choice("scheme", job_.simulation.scheme);
    if (settings.has("scheme") || section_.has("accrual")) job_.simulation.steps_per_period = 1;
    settings.read("steps_per_period", job_.simulation.steps_per_period, parse_count<int>);
    read_market();
    if (!section_.has("file")) read_model_keys();
  }

  PriceJob read(bool with_book) && {
    const bool needs_quotes = section_.has("calibrate") || section_.has("file");
    if (!needs_quotes && (section_.has("volatility") || !finance::rates::is_dated(job_.model)))
      located(top_.place(), [&] { return finance::rates::Model(job_.model); });
    if (with_book) read_book(top_, job_);
    for (std::size_t t = 0; t < job_.book.size() && finance::rates::is_dated(job_.model); ++t) project_for(t);
    if (const auto file = section_.source("file")) {
      check_dated("file");
      auto fixings = std::move(job_.model.fixings);
      job_.model = model_from(noted(*file, job_.sources),
                              [&](const auto& indices) { return with_projections(indices); });
      job_.model.fixings = std::move(fixings);
    }
    if (section_.has("calibrate")) calibrate_model();
    if (curves_) {
      const Curve& curve = job_.model.curve.emplace(curves_->finished());
      job_.warnings.insert(job_.warnings.begin(), curve.warnings.begin(), curve.warnings.end());
    }
    return std::move(job_);
  }

 private:
  void read_market() {
    const TomlTable section = top_.table("curve");
    constexpr auto keys = std::to_array<std::string_view>(
        {"forwards", "file", "date", "index", "fixings", "futures_volatility", "compounding"});
    section.allow(keys);
    require(section.has("forwards") != section.has("file"),
            "{}: [curve] needs either 'forwards' or 'file', and not both", section.place());
    for (const std::string_view key : std::span(keys).subspan(2)) {
      require(section.has("file") || !section.has(key),
              "{}: {} goes with a curve file, but there is no 'file'", section.place(key), key);
    }
    job_.model.forwards = section.numbers("forwards");
    if (!section.has("file")) return;
    const auto [file, request] = read_curve_keys(top_);
    require(!request.index || finance::conventions_of(*request.index).is_overnight(),
            "{}: this index discounts, so for Euribor it is ESTR; each trade gives the index that it is on",
            section.place("index"));
    const Curve& curve = job_.model.curve.emplace(
        curves_.emplace(noted(file, job_.sources), request, job_.market_lines).curve());
    if (request.fixings) job_.sources.push_back(request.fixings->name);
    job_.model.fixings = curve.options().fixings;
  }

  void read_model_keys() {
    LiborMarketModel& model = job_.model;
    const bool dated = finance::rates::is_dated(model);
    const bool calibrates = section_.has("calibrate");
    if (dated && section_.keys().size() == (section_.has("type") ? 1U : 0U)) return;
    if (!calibrates) section_.need({"volatility"});
    if (!calibrates && !dated) section_.need({"periods", "accrual"});
    // Three factors give a curve its level, slope and bend. Forwards ten years apart then have a correlation
    // near 0.7.
    if (calibrates) model.factors = 3;
    section_.read("periods", model.periods, parse_count<int>);
    if (calibrates && model.periods > 0) model.factors = std::min(model.factors, model.periods);
    section_.read("factors", model.factors, parse_factors);
    if (section_.has("accrual")) model.accrual = section_.numbers("accrual");
    model.volatility = section_.numbers("volatility");
    model.displacement = section_.number("displacement").value_or(0);
    model.correlation_decay =
        section_.number("correlation_decay").value_or(calibrates && model.factors != 1 ? 0.05 : 0);
  }

  void check_dated(std::string_view key) const {
    require(finance::rates::is_dated(job_.model), "{}: {} needs a [curve] of overnight swaps, with an index",
            section_.place(key), key);
  }

  // NOLINTBEGIN(bugprone-unchecked-optional-access): a dated model's curve came from the file
  void project_for(std::size_t t) {
    const Trade& trade = job_.book[t];
    const auto project = [&](std::optional<Index> index) {
      if (!index || curves_->curve().curve_of(*index) != nullptr) return;
      located(fmt::format("{}: trade '{}'", job_.trade_places[t], trade.id),
              [&] { curves_->project(*index); });
    };
    project(trade.index);
    for (const Leg& leg : trade.legs) project(leg.index);
  }

  Curve with_projections(const std::vector<Index>& indices) {
    for (const Index index : indices) curves_->project(index);
    return curves_->curve();
  }

  void calibrate_model() {
    check_dated("calibrate");
    const VolatilityRequest request{finance::Calendar(curves_->curve()),
                                    [&](Index index) { return curves_->can_project(index); }, job_.warnings,
                                    job_.market_lines};
    VolatilityQuotes quotes;
    for (const Source& file : section_.sources("calibrate"))
      merge(quotes, volatilities_from(noted(*laid_out(file, top_, "calibrate"), job_.sources), request),
            file);
    job_.model.curve = with_projections(projections_needed(quotes.swaption_index, quotes.caps));
    const CalibrationOptions options{
        .smoothing = section_.number("smoothing").value_or(1),
        .fit_skew = !section_.has("displacement"),
        .stochastic_variance = section_.flag("stochastic_variance").value_or(true),
        .threads = threads_};
    CalibrationResult result =
        located(section_.place("calibrate"), [&] { return calibrate(job_.model, quotes, options); });
    job_.model = std::move(result.model);
    job_.calibration_seconds = result.seconds;
    job_.warnings.insert(job_.warnings.end(), result.warnings.begin(), result.warnings.end());
  }
  // NOLINTEND(bugprone-unchecked-optional-access)

  const TomlTable& top_;
  int threads_;
  TomlTable section_;
  PriceJob job_;
  std::optional<CurveFile> curves_;
};

}  // namespace

PriceJob io::model_job_from(const JobSource& source) {
  const TomlTable top(source);
  PriceJob job = RatesJobReader(source.name(), top, source.threads).read(false);
  note_unread_book(top, job.sources);
  return job;
}

AnyJob io::job_from(const JobSource& source, const TomlTable& top) {
  if (read_job_kind(top) == JobKind::rates)
    return RatesJobReader(source.name(), top, source.threads).read(true);
  return read_equity_job(source, top);
}

AnyJob io::job_from(const JobSource& source) {
  return job_from(source, TomlTable(source));
}

}  // namespace gridstride
