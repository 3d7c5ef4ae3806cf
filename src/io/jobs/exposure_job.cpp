#include "io/jobs/exposure_job.hpp"

#include <algorithm>
#include <cmath>

#include "io/books/book.hpp"
#include "io/books/trade_fields.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/jobs/netting_sets.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using std::chrono::sys_days;

/// Reads years, a tenor or a date. A plain number is years as it stands, with no calendar.
double parse_profile_time(std::string_view key, std::string_view text, const JobClock& clock) {
  const std::optional<finance::Tenor> tenor = tenor_unless_date(key, text);
  double time = tenor ? tenor->years : clock.time(parse_date(key, text));
  require(time >= 0 && time <= 100, "{} has {}; a time must be from today to 100 years on", key,
          excerpt(text));
  if (tenor && !parse_decimal(text)) time = clock.time(*tenor);
  return time;
}

std::vector<double> listed_dates(const TomlTable& section, const JobClock& clock) {
  const std::vector<std::string> texts = section.texts("dates");
  return located(section.place("dates"), [&] {
    require(!texts.empty() && texts.size() <= ExposureSettings::max_dates,
            "dates must have from 1 to {} entries", ExposureSettings::max_dates);
    std::vector<double> times;
    for (const std::string& text : texts) {
      const double time = parse_profile_time("dates", text, clock);
      require(times.empty() || time > times.back(),
              "dates must be in order, but {} is not after the one before it", excerpt(text));
      times.push_back(time);
    }
    return times;
  });
}

/// Each date is a whole number of steps from today, except that the last is the horizon itself.
std::vector<double> regular_dates(const TomlTable& section, const JobClock& clock) {
  require(section.has("horizon") != section.has("count"), "{}: step needs either a horizon or a count",
          section.place("step"));
  double horizon = HUGE_VAL;
  std::size_t count = SIZE_MAX;
  section.read("horizon", horizon, [&](std::string_view key, std::string_view text) {
    return parse_profile_time(key, text, clock);
  });
  section.read("count", count, parse_count<std::size_t>);
  const std::string text = section.text("step").value_or("");
  return located(section.place("step"), [&] {
    const std::optional<double> years = parse_decimal(text);
    const finance::Tenor step = years ? finance::Tenor{*years} : parse_tenor(text).value_or(finance::Tenor{});
    require(step.years > 0, R"(step is '{}'; it must be a tenor such as "3M", or years)", excerpt(text));
    require(count > 0 && horizon > 0, "the grid has no dates");
    std::vector<double> times;
    while (times.size() < count && (times.empty() || times.back() < horizon)) {
      require(times.size() < ExposureSettings::max_dates, "the grid has more than {} dates",
              ExposureSettings::max_dates);
      const finance::Tenor ahead{step.years * static_cast<double>(times.size() + 1), step.in_days};
      const double time = years ? ahead.years : clock.time(ahead);
      times.push_back(time > horizon - 1e-9 ? horizon : time);
    }
    return times;
  });
}

std::vector<double> read_profile_dates(const TomlTable& section, const JobClock& clock) {
  require(!section.has("dates") || !section.has("step"), "{}: give either dates or a step, and not both",
          section.place("step"));
  if (section.has("step")) return regular_dates(section, clock);
  for (const std::string_view key : {"horizon", "count"})
    require(!section.has(key), "{}: {} goes with a step", section.place(key), key);
  return section.has("dates") ? listed_dates(section, clock) : std::vector<double>();
}

double parse_quantile(std::string_view key, std::string_view text) {
  const double quantile = parse_rate(text).value_or(0);
  require(quantile >= 0.5 && quantile <= 0.999,
          R"({} is '{}'; it must be from 0.5 to 0.999, such as 0.95 or "95%")", key, excerpt(text));
  return quantile;
}

void read_funding(const TomlTable& section, ExposureSettings& settings) {
  const auto parse = [](std::string_view key, std::string_view text) { return parse_plain_rate(key, text); };
  for (const auto& [key, spread] : {std::pair("borrowing_spread", &settings.borrowing_spread),
                                    std::pair("lending_spread", &settings.lending_spread)}) {
    require(!section.has(key) || !section.has("funding_spread"),
            "{}: funding_spread is for both borrowing and lending; give it, or {}", section.place(key), key);
    section.read(section.has(key) ? key : "funding_spread", *spread, parse);
  }
}

template <class Job>
std::vector<std::string_view> trade_ids(const Job& job) {
  std::vector<std::string_view> ids;
  ids.reserve(job.book.size());
  for (const auto& trade : job.book) ids.emplace_back(trade.id);
  return ids;
}

std::vector<std::size_t> positions_of(std::span<const std::string> wanted,
                                      const std::vector<std::string_view>& ids) {
  std::multimap<std::string_view, std::size_t> by_id;
  for (std::size_t t = 0; t < ids.size() && !wanted.empty(); ++t) by_id.emplace(ids[t], t);
  std::vector<std::size_t> positions;
  for (const std::string& id : wanted) {
    const std::size_t count = by_id.count(id);
    if (count == 0) refuse("the book has no trade '{}'; {}", excerpt(id), excerpt(suggestion(id, ids), 300));
    require(count == 1, "the book has {} trades with the id '{}'", count, excerpt(id));
    positions.push_back(by_id.find(id)->second);
  }
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

template <class Job>
void read_settings(const TomlTable& top, const JobClock& clock, std::string_view currency, Job& job) {
  const TomlTable section = top.table("exposure");
  section.allow({"dates", "step", "horizon", "count", "quantile", "netting", "cds", "own_credit",
                 "funding_spread", "borrowing_spread", "lending_spread", "new_trades"});
  require(!section.is_table("cds") && !section.is_list("cds"),
          "{}: here cds must be a file; a party's own quotes go in its [[netting_set]]",
          section.place("cds"));
  ExposureSettings& settings = job.exposure;
  settings.dates = read_profile_dates(section, clock);
  section.read("quantile", settings.quantile, parse_quantile);
  read_funding(section, settings);
  const NettedBook book{trade_ids(job), job.trade_places, job.trade_netting, currency};
  const std::vector<std::string> proposed = section.texts("new_trades");
  settings.new_trades =
      located(section.place("new_trades"), [&] { return positions_of(proposed, book.ids); });
  CreditReader credits(top, clock.today(), job.warnings);
  settings.netting_sets = read_netting_sets(top, book, credits, job.warnings);
  if (section.has("own_credit")) {
    require(section.is_table("own_credit"), "{}: own_credit must be a table such as {{ hazard_rate = 0.01 }}",
            section.place("own_credit"));
    const TomlTable own = section.table("own_credit");
    own.allow(credit_keys);
    settings.own_credit = located("own_credit", [&] { return credits.read(own, {}); });
  }
  credits.count_market_lines(job.market_lines);
}

void read_exposure(const TomlTable& top, AnyJob& job) {
  const JobClock clock(job);
  if (auto* rates = std::get_if<PriceJob>(&job)) {
    read_settings(top, clock, currency_of(rates->model.curve), *rates);
  } else {
    auto& equity = std::get<EquityJob>(job);
    use_a_market(equity);
    read_settings(top, clock, equity.market ? currency_of(equity.market->curve) : "", equity);
  }
}

}  // namespace

JobClock::JobClock(const AnyJob& job) {
  if (const auto* rates = std::get_if<PriceJob>(&job); rates != nullptr && rates->model.curve) {
    today_ = rates->model.curve->date();
    counts_months_ = !rates->model.curve->index();
  } else if (const auto* equity = std::get_if<EquityJob>(&job); equity != nullptr && equity->market) {
    today_ = equity->market->date;
  }
}

double JobClock::time(Date date) const {
  if (!today_) refuse("{} is a date, but the job's market has none; write years or a tenor", iso(date));
  return counts_months_ ? years_in_months(date, *today_)
                        : static_cast<double>((sys_days(date) - sys_days(*today_)).count()) / 365;
}

double JobClock::time(finance::Tenor tenor) const {
  return today_ && !counts_months_ ? time(finance::add_tenor(*today_, tenor)) : tenor.years;
}

std::optional<Date> JobClock::date(double time) const {
  if (!today_) return std::nullopt;
  const int months = counts_months_ ? static_cast<int>((12 * time) + 1e-9) : 0;
  return sys_days(finance::add_months(*today_, months)) +
         std::chrono::days(std::lround(365 * (time - (months / 12.0))));
}

AnyJob exposure_job_from(const JobSource& source) {
  const TomlTable top(source);
  AnyJob job = job_from(source, top);
  read_exposure(top, job);
  return job;
}

AnyJob whole_job_from(const JobSource& source, const TomlTable& top) {
  AnyJob job = job_from(source, top);
  if (top.has("netting_set") || top.has("exposure")) read_exposure(top, job);
  return job;
}

void propose_trades(AnyJob& job, std::span<const std::string> ids) {
  std::visit([&](auto& given) { given.exposure.new_trades = positions_of(ids, trade_ids(given)); }, job);
}

}  // namespace gridstride::io
