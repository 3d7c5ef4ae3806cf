#include "io/books/option_dates.hpp"

#include <algorithm>
#include <cmath>

#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using finance::BusinessDays;
using finance::Tenor;
using std::chrono::sys_days;

constexpr std::size_t max_schedule = 100'000;
constexpr double one_day = 1.0 / 365;

Moment moment_on(Date date, Date today) {
  return {static_cast<double>((sys_days(finance::checked(date)) - sys_days(today)).count()) / 365, date};
}

bool is_moment(std::string_view text) {
  return parse_decimal(text) || parse_tenor(text) || is_date(text);
}

bool is_written_as_date(std::string_view key, std::string_view text) {
  return !tenor_unless_date(key, text);
}

Tenor parse_frequency(std::string_view text) {
  constexpr auto names =
      std::to_array<std::string_view>({"daily", "weekly", "fortnightly", "monthly", "quarterly", "semiannual",
                                       "annual", "semiannually", "annually", "yearly"});
  constexpr auto tenors = std::to_array<Tenor>({{one_day, true},
                                                {7.0 / 365, true},
                                                {14.0 / 365, true},
                                                {1.0 / 12},
                                                {0.25},
                                                {0.5},
                                                {1},
                                                {0.5},
                                                {1},
                                                {1}});
  const std::optional<Tenor> tenor = parse_tenor(text);
  if (!tenor) return tenors.at(choose("frequency", text, names));
  require(tenor->years >= one_day, "frequency is '{}'; it must be a day or more", excerpt(text));
  return *tenor;
}

/// Reads the times of one trade, on its calendar.
class TradeClock {
 public:
  TradeClock(const TradeFields& fields, const BookMarket& market, GroupedWarnings& warnings)
      : fields_(fields),
        warnings_(warnings),
        today_(market.date),
        calendar_(market.calendar),
        roll_(market.roll) {
    if (fields.says("calendar")) calendar_ = parse_calendar("calendar", fields["calendar"]);
    require(today_ || !calendar_, "a calendar needs today's date; give date in [model]");
    if (!fields.says("roll")) return;
    require(calendar_.has_value(), "roll goes with a calendar, and there is none");
    constexpr auto rolls = std::to_array<std::string_view>(
        {"unadjusted", "following", "modified-following", "preceding", "modified-preceding"});
    roll_ = static_cast<finance::Roll>(choose("roll", fields["roll"], rolls));
  }

  [[nodiscard]] Moment read(std::string_view key, std::string_view text) const {
    const Moment written = unadjusted(key, text);
    const bool is_dated = is_written_as_date(key, text);
    // A time of zero is today, which has a spot even if it is a holiday.
    const Moment moment = written.time == 0 && !is_dated ? written : adjusted(written);
    if (is_dated && moment.date != written.date) {
      warnings_.add(fields_["id"], "a date that is not a business day is moved",
                    fmt::format("{} to {}", written.text(), moment.text()));
    }
    return moment;
  }

  [[nodiscard]] std::vector<Moment> listed() const {
    std::vector<Moment> dates;
    for (const std::string_view text : fields_.items("schedule", is_moment)) {
      require(dates.size() < max_schedule, "its schedule has more than {} dates", max_schedule);
      const Moment moment = read("a date of the schedule", text);
      if (!dates.empty() && moment.time <= dates.back().time)
        refuse("its schedule has {} after {}; the dates must be in order, each once", moment.text(),
               dates.back().text());
      dates.push_back(moment);
    }
    return dates;
  }

  /// Steps forward from the first date or the start, or with neither back from the expiry. The keys are those
  /// of the first date and of the expiry.
  [[nodiscard]] std::vector<Moment> generated(const OptionDates& trade, std::string_view first_key,
                                              std::string_view last_key) const {
    const Tenor step = parse_frequency(fields_["frequency"]);
    const bool has_first = fields_.says(first_key);
    const Moment first = has_first ? read(first_key, fields_[first_key]) : trade.start;
    require(first.time <= trade.expiry.time, "its {} is after its {}", first_key, last_key);
    const bool forward = has_first || fields_.says("start");
    std::string_view key = has_first ? first_key : "start";
    if (!forward) key = last_key;
    const Moment anchor = unadjusted(key, fields_[key]);
    require(!calendar_ || (first.date && trade.expiry.date),
            "a frequency on a calendar needs dates or tenors such as 3Y, and not plain years");
    require(calendar_ || step.years > 1.5 * one_day,
            "a daily frequency needs a calendar, such as nyse, eurex, weekdays or every-day");

    std::vector<Moment> dates;
    if (has_first) dates.push_back(first);
    // A date within half a day of either end is that end, whose years were rounded.
    const double low = first.time + (one_day / 2);
    const double high = trade.expiry.time - (one_day / 2);
    require(high - low <= 100, "its dates span more than 100 years");
    const int steps = static_cast<int>((high - low + (10 * one_day)) / step.years) + 1;
    for (int k = 1; k <= steps; ++k) {
      const Moment moment = adjusted(moved(anchor, step, forward ? k : k - steps - 1));
      const bool is_new = dates.empty() || moment.time > dates.back().time;
      if (moment.time > low && moment.time < high && is_new && is_open(moment, step)) dates.push_back(moment);
    }
    if (dates.empty() || dates.back().time < trade.expiry.time) dates.push_back(trade.expiry);
    return dates;
  }

 private:
  /// On a calendar, a tenor counts that calendar's months and days. Plain years never do.
  [[nodiscard]] Moment unadjusted(std::string_view key, std::string_view text) const {
    if (calendar_ && today_ && !parse_decimal(text)) {
      if (const auto tenor = parse_tenor(text))
        return moment_on(finance::add_tenor(*today_, *tenor), *today_);
    }
    return read_moment(key, text, today_, fields_.dates);
  }

  [[nodiscard]] Moment adjusted(const Moment& moment) const {
    if (!calendar_ || !today_ || !moment.date) return moment;
    return moment_on(calendar_->adjust(*moment.date, roll_), *today_);
  }

  /// A daily schedule leaves out the holidays that the roll has not moved.
  [[nodiscard]] bool is_open(const Moment& moment, Tenor step) const {
    return step.years > 1.5 * one_day || !calendar_ || !moment.date || calendar_->contains(*moment.date);
  }

  [[nodiscard]] Moment moved(const Moment& from, Tenor step, int count) const {
    if (from.date && today_)
      return moment_on(finance::add_tenor(*from.date, {count * step.years, step.in_days}), *today_);
    const double time = from.time + (count * step.years);
    return {std::abs(time) < 1e-9 ? 0 : time};
  }

  const TradeFields& fields_;
  GroupedWarnings& warnings_;
  std::optional<Date> today_;
  std::optional<BusinessDays> calendar_;
  finance::Roll roll_;
};

void check_start(const TradeFields& fields, const OptionDates& dates) {
  if (!fields.says("start") || dates.start.time == 0) return;
  require(!fields.says("expiry") || !is_written_as_date("start", fields["start"]) ||
              is_written_as_date("expiry", fields["expiry"]),
          "an expiry of {} could count from today or from the start; write it as a date",
          excerpt(fields["expiry"]));
  require(dates.start.time < dates.expiry.time,
          "it starts at {}, which is not before its expiry at {}; both count from today", dates.start.text(),
          dates.expiry.text());
}

void check_observed(const TradeFields& fields, const OptionDates& dates) {
  if (dates.observed.empty()) return;
  require(dates.observed.back().time <= dates.expiry.time,
          "its schedule has {}, which is after its expiry at {}", dates.observed.back().text(),
          dates.expiry.text());
  require(!fields.says("start") || dates.observed[0].time >= dates.start.time,
          "it is observed at {}, which is before its start at {}", dates.observed[0].text(),
          dates.start.text());
}

}  // namespace

std::string Moment::text() const {
  return date ? iso(*date) : fmt::format("{:g} years", time);
}

Moment read_moment(std::string_view key, std::string_view text, std::optional<Date> today,
                   const DateReader& dates) {
  if (const auto tenor = tenor_unless_date(key, text))
    return {tenor->years, tenor->years == 0 ? today : std::nullopt};
  if (!today)
    refuse(
        "{} '{}' is a date, but the job has none for today; give date in [model], or write years, 6M or 30D",
        key, excerpt(text));
  return moment_on(dates.parse(key, text), *today);
}

std::optional<BusinessDays> parse_calendar(std::string_view key, std::string_view names) {
  using finance::Holidays;
  static const auto known = std::to_array<std::pair<Holidays, std::vector<std::string_view>>>(
      {{Holidays::nyse, split("nyse xnys usnyse nasdaq xnas cboe xcbo")},
       {Holidays::eurex, split("eurex xeur xetra xetr frankfurt xfra")},
       {Holidays::target, split("target euronext")},
       {Holidays::london, split("london lse xlon")},
       {Holidays::tokyo, split("tokyo jpx xtks")},
       {Holidays::weekends, split("weekdays weekendsonly")}});
  if (squeezed(names) == "none") return std::nullopt;
  BusinessDays days;
  if (squeezed(names) == "everyday") return days;
  for (const std::string_view name : split(names, '+')) {
    const auto* const found =
        std::ranges::find_if(known, [&](const auto& each) { return is_one_of(squeezed(name), each.second); });
    if (found == known.end())
      refuse("unknown {} '{}'; {}", key, excerpt(name),
             suggestion(name, split("nyse eurex xetra target london tokyo weekdays every-day none")));
    days.add(found->first);
  }
  return days;
}

OptionDates read_option_dates(const TradeFields& fields, const BookMarket& market, bool is_observed,
                              GroupedWarnings& warnings) {
  const TradeClock clock(fields, market, warnings);
  OptionDates dates{.expiry = {}, .start = {0, market.date}};
  if (is_observed && fields.says("schedule")) dates.observed = clock.listed();
  dates.expiry = dates.observed.empty() || fields.says("expiry")
                     ? clock.read("expiry", fields.given("expiry"))
                     : dates.observed.back();
  require(dates.expiry.time >= 0 || !dates.expiry.date,
          "it expired on {}, which is before today; leave it out", dates.expiry.text());
  if (fields.says("start")) dates.start = clock.read("start", fields["start"]);
  check_start(fields, dates);
  if (is_observed && fields.says("frequency"))
    dates.observed = clock.generated(dates, "first_date", "expiry");
  check_observed(fields, dates);
  return dates;
}

std::vector<Moment> read_regular_dates(const TradeFields& fields, const BookMarket& market,
                                       GroupedWarnings& warnings) {
  const TradeClock clock(fields, market, warnings);
  const OptionDates ends{.expiry = clock.read("last", fields.given("last")), .start = {0, market.date}};
  require(fields.says("first") || ends.expiry.time > 0, "its last is not after today, so it needs a first");
  return clock.generated(ends, "first", "last");
}

}  // namespace gridstride::io
