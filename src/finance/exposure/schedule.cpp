#include "finance/exposure/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/grouped_warnings.hpp"
#include "core/require.hpp"

namespace gridstride::finance::exposure {
namespace {

constexpr double latest_date = 100;

void check_collateral(const Collateral& terms) {
  const auto check_amount = [](std::string_view key, double amount) {
    require(amount >= 0, "{} is {}; it must be an amount of 0 or more", key, amount);
  };
  check_amount("threshold", terms.threshold);
  check_amount("own_threshold", terms.own_threshold.value_or(0));
  check_amount("minimum_transfer", terms.minimum_transfer);
  require(std::abs(terms.independent_amount) <= 1e30,
          "independent_amount is {}; its size must be at most 1e30", terms.independent_amount);
  require(terms.margin_period >= 0 && terms.margin_period <= 1,
          "margin_period is {} years; it must be from 0 to 1, and ten days are \"10D\"", terms.margin_period);
}

void check_netting_sets(const ExposureSettings& settings, std::size_t trades) {
  const std::vector<NettingSet>& sets = settings.netting_sets;
  require(!sets.empty() && sets.size() <= ExposureSettings::max_netting_sets,
          "there are {} netting sets; there must be from 1 to {}", sets.size(),
          ExposureSettings::max_netting_sets);
  std::vector<bool> is_placed(trades);
  std::set<std::string_view> ids;
  for (const NettingSet& set : sets) {
    located(fmt::format("netting set '{}'", set.id), [&] {
      require(ids.insert(set.id).second, "another set has the same id");
      require(!set.trades.empty(), "it has no trades");
      for (const std::size_t t : set.trades) {
        require(t < trades, "it has the trade at position {}, but the book has only {}", t, trades);
        require(!is_placed[t], "the trade at position {} is in a netting set twice", t);
        is_placed[t] = true;
      }
      if (set.collateral) check_collateral(*set.collateral);
    });
  }
  const auto left_out = std::ranges::find(is_placed, false);
  require(left_out == is_placed.end(), "the trade at position {} is in no netting set",
          left_out - is_placed.begin());
}

/// Returns a step that cuts a span into `most_steps` or as few as half of them. It is a power of two times
/// the golden section, so the dates fall evenly over the days of a coupon period, and sets of different
/// lengths share them. Dates a quarter apart would meet every payment or none.
double step_for(double span, double most_steps) {
  constexpr double golden_section = 0.6180339887;
  return golden_section * std::exp2(std::ceil(std::log2(span / most_steps / golden_section)));
}

/// Rounds a time to whole days, unless it is only a few.
double on_a_day(double time) {
  return time > 4.0 / 365 ? std::round(time * 365) / 365 : time;
}

/// The steps grow as the trades end, so that a short trade beside a long one has enough dates too.
std::vector<double> graded_dates(std::span<const double> ends, double most_steps) {
  const double longest = step_for(ends.back(), most_steps);
  const double shortest = std::min(step_for(0.5, 365), longest);
  std::vector<double> dates;
  for (double start = 0; const double end : ends) {
    const double step = std::clamp(step_for(end, 64), shortest, longest);
    for (auto k = static_cast<int>(start / step) + 1; k * step < end; ++k)
      dates.push_back(step > 4.0 / 365 ? on_a_day(k * step) : k * step);
    start = end;
  }
  return dates;
}

double most_steps_for(const std::optional<Collateral>& collateral, bool has_few_payments) {
  if (!collateral || collateral->margin_period == 0) return has_few_payments ? 200 : 100;
  if (!has_few_payments) return 800;
  // Under a threshold there is a sawtooth between the spikes, which only short steps can follow.
  return std::max(collateral->threshold, collateral->own_threshold.value_or(0)) > 0 ? 400 : 100;
}

/// Makes `before` the last date ahead of a jump in the exposure.
void mark(double before, double jump, std::vector<double>& dates) {
  std::erase_if(dates, [&](double date) { return date > before && date < jump - instant; });
  dates.push_back(before);
}

/// A date stands for the time since the one before, which overstates a rising exposure by half a step. So the
/// last date before each payment is half a step early, and a sawtooth loses as much at its drops.
///
/// A trade's end has a date just before it. Under collateral, so have the start and the end of the spike that
/// follows each payment, since the spikes are often most of the exposure. Where there are too many jumps to
/// mark, the dates fall evenly over them.
std::vector<double> default_dates(std::span<const double> payments, std::span<const double> ends,
                                  const std::optional<Collateral>& collateral) {
  if (payments.empty()) return {};
  const double margin_period = collateral ? collateral->margin_period : 0;
  const bool has_spikes = margin_period > 0;
  const bool are_few = payments.size() <= (has_spikes ? 400 : 64);
  const std::vector<double> steps = graded_dates(ends, most_steps_for(collateral, are_few));
  std::vector<double> dates = steps;
  for (const double payment : payments.first(are_few && !has_spikes ? payments.size() - 1 : 0)) {
    if (const int next = first_from(steps, payment); next > 0 && next < std::ssize(steps))
      mark(payment - on_a_day((steps[next] - steps[next - 1]) / 2), payment, dates);
  }
  for (const double payment :
       are_few&& has_spikes ? payments : ends.last(ends.size() <= 64 ? ends.size() : 1)) {
    for (const double jump : {payment, payment + margin_period})
      mark(jump - std::min(1.0 / 365, payment / 1000), jump, dates);
  }
  const double last = dates.back();
  std::erase_if(dates, [&](double date) { return date < instant || date > last; });
  keep_distinct(dates);
  return dates;
}

}  // namespace

void check_settings(const ExposureSettings& settings, std::size_t trades) {
  check_netting_sets(settings, trades);
  const std::vector<double>& dates = settings.dates;
  require(dates.size() <= ExposureSettings::max_dates, "the profile has {} dates; it may have {}",
          dates.size(), ExposureSettings::max_dates);
  for (std::size_t k = 0; k < dates.size(); ++k) {
    require(dates[k] >= 0 && dates[k] <= latest_date,
            "a date of the profile is at {} years; it must be from 0 to {}", dates[k], latest_date);
    require(k == 0 || dates[k] > dates[k - 1] + instant,
            "the profile's dates must be in order, with none twice, but {:g} follows {:g}", dates[k],
            dates[k == 0 ? 0 : k - 1]);
  }
  require(settings.quantile >= 0.5 && settings.quantile <= 0.999,
          "quantile is {}; it must be from 0.5 to 0.999", settings.quantile);
  for (const double spread : {settings.borrowing_spread, settings.lending_spread})
    require(std::abs(spread) < 1, "a funding spread is {}; write a decimal, or \"50bp\"", spread);
  for (const std::size_t t : settings.new_trades)
    require(t < trades, "a new trade is at position {}, but the book has only {}", t, trades);
}

int first_from(std::span<const double> times, double time) {
  return static_cast<int>(std::ranges::lower_bound(times, time - instant) - times.begin());
}

void keep_distinct(std::vector<double>& times) {
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times, [](double a, double b) { return b - a < instant; }).begin(),
              times.end());
}

Schedule::Schedule(const ExposureSettings& settings, const NettingSet& set, const ListPayments& list_payments)
    : times{0} {
  std::vector<double> payments;
  std::vector<double> ends;
  for (const std::size_t t : set.trades) {
    const auto first = std::ssize(payments);
    list_payments(t, payments);
    if (first < std::ssize(payments))
      ends.push_back(*std::max_element(payments.begin() + first, payments.end()));
  }
  for (std::vector<double>* list : {&payments, &ends}) {
    std::erase_if(*list, [](double time) { return time < instant; });
    keep_distinct(*list);
  }
  const double margin_period = set.collateral ? set.collateral->margin_period : 0;
  dates = settings.dates.empty() ? default_dates(payments, ends, set.collateral) : settings.dates;
  end = payments.empty() ? 0 : payments.back() + margin_period;
  const std::span live = std::span(dates).first(first_from(dates, end));
  for (const double date : live) times.insert(times.end(), {date, std::max(date - margin_period, 0.0)});
  keep_distinct(times);
  for (const double date : live)
    closeouts.push_back({first_from(times, date), first_from(times, date - margin_period)});
}

void warn_of_dates(const ExposureSettings& settings, std::span<const Schedule> schedules,
                   std::vector<std::string>& warnings) {
  constexpr double enough = 0.9;
  GroupedWarnings of_sets("netting set");
  for (std::size_t s = 0; s < schedules.size(); ++s) {
    const Schedule& schedule = schedules[s];
    const double reached = schedule.closeouts.empty() ? 0 : schedule.dates[schedule.closeouts.size() - 1];
    if (reached < enough * schedule.end)
      of_sets.add(settings.netting_sets[s].id,
                  "defaults after the last date that has any exposure are left out of the adjustments; add "
                  "dates, or give none",
                  fmt::format("from {:.3g} to {:.3g} years", reached, schedule.end));
  }
  of_sets.append_to(warnings);
}

}  // namespace gridstride::finance::exposure
