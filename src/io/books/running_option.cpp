#include "io/books/running_option.hpp"

#include <algorithm>

#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Splits prices that are apart by blanks, semicolons or bars, or else by commas.
std::vector<std::string_view> fixing_texts(const TradeFields& fields, const OptionUnderlying& underlying) {
  std::string_view text = fields["fixings"];
  require(!normalized(text).ends_with(".csv"),
          "fixings '{}' is a file; give it as closes in [model] or [[asset]]", excerpt(text));
  std::string_view separators = " \t\r\n;|";
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.find_first_of(separators) == std::string_view::npos && text.find(',') != std::string_view::npos) {
    const bool one_number = parse_amount(text, ',') || parse_amount(text, '.');
    const auto is_likely = [&](std::string_view piece) {
      return underlying.is_likely_level(parse_decimal(piece).value_or(0));
    };
    require(
        !one_number || fields.decimal_marks == "," || !std::ranges::all_of(split(text, ','), is_likely),
        "fixings '{}' could be one price or several; put spaces between prices, and no separators in them",
        excerpt(text));
    if (!one_number) separators = ",";
  }
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of(separators), text.size());
    std::string_view piece = text.substr(0, end);
    if (piece.ends_with(',')) piece.remove_suffix(1);
    if (!piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

/// An option's dates up to today.
struct GoneBy {
  std::span<const Moment> past;
  /// It is null unless the option is observed today.
  const Moment* today;
};

GoneBy gone_by(const OptionDates& dates) {
  const auto first = std::ranges::lower_bound(dates.observed, 0.0, {}, &Moment::time);
  return {{dates.observed.begin(), first},
          first != dates.observed.end() && first->time == 0 ? &*first : nullptr};
}

/// Reads a list of fixings in the order of their dates. Returns whether the last is today's.
bool read_listed_fixings(const TradeFields& fields, GoneBy dates, const OptionUnderlying& underlying,
                         std::vector<double>& fixings) {
  for (const std::string_view text : fixing_texts(fields, underlying))
    fixings.push_back(underlying.read_fixing(text));
  const std::size_t past = dates.past.size();
  const bool has_todays = dates.today != nullptr && fixings.size() == past + 1;
  require(
      past > 0 || !has_todays,
      "its one fixing could be today's, or an earlier one that its schedule lacks; give it with its date");
  require(past == 0 || fixings.size() == past || has_todays,
          "it has {} fixings, and its schedule has {} past dates; give one for each", fixings.size(), past);
  return has_todays;
}

std::map<Date, double> dated_fixings(const TradeFields& fields, const BookMarket& market,
                                     const OptionUnderlying& underlying) {
  std::map<Date, double> fixings;
  for (const auto& [day, text] : fields.pairs("fixings")) {
    const Date date = fields.dates.parse("a fixing's date", day);
    require(date <= market.date.value_or(date), "it has a fixing for {}, which is after today", iso(date));
    require(fixings.emplace(date, underlying.read_fixing(text)).second, "it has two fixings for {}",
            iso(date));
  }
  return fixings;
}

/// Takes each fixing from the trade's own dated ones, or else from the closes. Returns whether one is
/// today's.
bool find_fixings(std::map<Date, double> given, GoneBy dates, const OptionUnderlying& underlying,
                  std::vector<double>& fixings) {
  const auto take = [&](const Moment& day) {
    const auto own = given.extract(day.date.value_or(Date{}));
    const std::optional<double> fixing = own ? own.mapped() : underlying.close_on(day);
    if (fixing) fixings.push_back(*fixing);
    return fixing.has_value();
  };
  for (const Moment& day : dates.past) {
    if (!take(day))
      refuse(
          "it has no fixing for {}, which is past; give its fixings, or a file of closes that has that day",
          day.text());
  }
  const bool has_todays = dates.today != nullptr && take(*dates.today);
  for (const auto& [date, fixing] : given) {
    require(dates.past.empty(), "it has a fixing for {}, which is not in its schedule", iso(date));
    fixings.push_back(fixing);
  }
  return has_todays;
}

/// Returns whether the closes on the past dates show a touch.
bool closes_touch(GoneBy dates, const OptionUnderlying& underlying, const Option& option) {
  const bool down = option.knock == Knock::down_out || option.knock == Knock::down_in;
  return std::ranges::any_of(dates.past, [&](const Moment& day) {
    const std::optional<double> level = underlying.close_on(day);
    if (!level) refuse("the closes lack {}, which is one of its dates; add it, or give touched", day.text());
    return down ? *level <= option.barrier : *level >= option.barrier;
  });
}

void settle_barrier(const TradeFields& fields, const OptionDates& dates, const OptionUnderlying& underlying,
                    Option& option, GroupedWarnings& warnings) {
  const GoneBy gone = gone_by(dates);
  const bool continuous = option.monitoring == Monitoring::continuous;
  if (fields.says("touched")) {
    option.touched = parse_flag("touched", fields["touched"]);
    require(!option.touched || dates.start.time <= 0,
            "it starts later, so its barrier cannot have been touched");
  } else if (!gone.past.empty() && underlying.has_closes()) {
    option.touched = closes_touch(gone, underlying, option);
  } else if (!gone.past.empty() || (continuous && dates.start.time < 0)) {
    warnings.add(option.id, "the barrier is taken as not touched before today; say so with touched = false");
  }
  if (dates.observed.empty() || !option.schedule.empty()) return;
  // Its last date has gone by, so nothing is left of the barrier but the outcome.
  const bool knocks_in = option.knock == Knock::down_in || option.knock == Knock::up_in;
  require(option.touched || !knocks_in,
          "its dates are all past and it never knocked in, so only any rebate is left; leave it out");
  if (option.touched) {
    option.schedule = {option.expiry};
  } else {
    option.type = OptionType::european;
    option.rebate = 0;
  }
}

}  // namespace

void settle_past_dates(const TradeFields& fields, const BookMarket& market, const OptionDates& dates,
                       const OptionUnderlying& underlying, Option& option, GroupedWarnings& warnings) {
  const GoneBy gone = gone_by(dates);
  for (const Moment& day : std::span(dates.observed).subspan(gone.past.size()))
    option.schedule.push_back(day.time);
  if (option.type == OptionType::asian) {
    require(!fields.says("fixings") || dates.start.time <= 0, "it starts later, so it can have no fixings");
    const bool has_todays =
        fields.says("fixings") && fields.pairs("fixings").empty()
            ? read_listed_fixings(fields, gone, underlying, option.fixings)
            : find_fixings(dated_fixings(fields, market, underlying), gone, underlying, option.fixings);
    if (has_todays) option.schedule.erase(option.schedule.begin());
  } else if (option.type == OptionType::barrier) {
    settle_barrier(fields, dates, underlying, option, warnings);
  } else if (!dates.observed.empty() && option.schedule.empty()) {
    option.schedule = {option.expiry};  // a Bermudan can always be exercised at its expiry
  }
}

}  // namespace gridstride::io
