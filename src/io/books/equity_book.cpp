#include <algorithm>

#include "io/books/book.hpp"
#include "io/books/running_option.hpp"
#include "io/books/scripted_trade.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

constexpr std::size_t max_book_dates = 20'000'000;

BookFormat equity_format() {
  return {.meanings = {{"side", {"callput", "putcall", "cp"}},
                       {"expiry", {"expiration", "maturity", "expirydate", "expirationdate", "maturitydate"}},
                       {"strike", {"strikeprice"}},
                       {"notional", {"quantity", "qty", "contracts"}},
                       {"multiplier", {"contractsize", "contractmultiplier", "lotsize"}},
                       {"underlying",
                        {"underlier", "ticker", "symbol", "asset", "stock", "underlyings", "assets"}},
                       {"weights", {"weight"}},
                       {"combine"},
                       {"initial", {"initiallevel", "initiallevels", "initialprice", "initialprices"}},
                       {"start", {"startdate", "strikedate", "forwardstart"}},
                       {"dates"},
                       {"schedule", {"observationdates", "fixingdates", "averagingdates", "exercisedates"}},
                       {"frequency", {"freq", "observationfrequency"}},
                       {"first_date", {"firstobservation", "averagingstart"}},
                       {"calendar"},
                       {"roll", {"businessdayconvention"}},
                       {"average", {"averaging"}},
                       {"fixings", {"pastfixings"}},
                       {"barrier", {"barrierlevel"}},
                       {"knock", {"barriertype"}},
                       {"monitoring"},
                       {"rebate"},
                       {"touched", {"barrierhit", "knocked"}}},
          .required = {"type", "side", "expiry", "strike"},
          .plain = {"expiry", "start", "first_date"},
          .amounts = {"strike", "notional", "multiplier", "barrier", "rebate"},
          .types = names_of<OptionType>,
          .strikes_are_rates = false,
          .most_trades = Option::max_per_book,
          .lists = {"underlying", "weights", "initial", "schedule", "fixings", "dates"},
          .flags = {"touched"},
          .dated = {"schedule", "fixings"},
          .paired = {"fixings", "weights", "initial"}};
}

bool is_observed(const Option& option) {
  return option.type == OptionType::asian || option.type == OptionType::bermudan ||
         (option.type == OptionType::barrier && option.monitoring == Monitoring::discrete);
}

/// Whether a term says more than a book's cell would for a trade that lacks it.
bool has_term(const TradeFields& fields, std::string_view key) {
  const std::string_view text = fields[key];
  if (!fields.says(key) || parse_rate(text) == 0) return false;
  if (key == "touched") return parse_flag(key, text);
  return key != "monitoring" || choose<Monitoring>(key, text) == Monitoring::continuous;
}

/// A book's columns are often filled down, but a term that would change the price must not be dropped unseen.
void check_unused_terms(const TradeFields& fields, const Option& option, GroupedWarnings& warnings) {
  const std::string_view type = name_of(option.type);
  const auto refuse_unless = [&](bool used, std::string_view key, std::string_view owner) {
    require(used || !has_term(fields, key), "{} goes with the type {}, not {}", key, owner, type);
  };
  const auto warn_unless = [&](bool used, std::string_view key) {
    if (used || !has_term(fields, key)) return;
    const bool is_american = key != "average" && option.type == OptionType::american;
    warnings.add(option.id,
                 fmt::format("the type {} has no {}, so that is ignored{}", type, key,
                             is_american ? "; it can be exercised at any time" : ""),
                 excerpt(fields[key]));
  };
  const bool is_barrier = option.type == OptionType::barrier;
  for (const std::string_view key : {"barrier", "knock", "rebate", "touched"})
    refuse_unless(is_barrier, key, "barrier");
  refuse_unless(is_barrier || !is_observed(option), "monitoring", "barrier");
  warn_unless(is_barrier, "monitoring");
  refuse_unless(option.type == OptionType::asian, "fixings", "asian or script");
  warn_unless(option.type == OptionType::asian, "average");
  for (const std::string_view key : {"dates", "frequency", "schedule", "first_date"}) {
    require(!is_barrier || is_observed(option) || !has_term(fields, key),
            "a continuous barrier has no {}; remove that, or its monitoring", key);
    refuse_unless(is_observed(option) || key == "dates" || key == "frequency", key,
                  "asian, barrier or bermudan");
    warn_unless(is_observed(option), key);
  }
}

/// Reads `dates`, if it is that key which says when the option is observed.
void read_date_count(const TradeFields& fields, const OptionDates& dates, Option& option) {
  require(!fields.says("first_date") || fields.says("frequency"), "first_date goes with a frequency");
  require(!fields.says("schedule") || !fields.says("frequency"),
          "give a schedule or a frequency, and not both");
  if (!dates.observed.empty()) {
    require(!has_term(fields, "dates"), "give dates or a {}, and not both",
            fields.says("schedule") ? "schedule" : "frequency");
    return;
  }
  require(!fields["dates"].empty(), "dates is missing; give that count, or a schedule or a frequency{}",
          option.type == OptionType::barrier ? ", or monitoring = \"continuous\"" : "");
  require(fields.list("dates").size() <= 1, "dates is a count; a list of dates is a schedule");
  require(dates.start.time >= 0,
          "it has started, so its dates could be all or only those to come; give a schedule or a frequency");
  option.dates = parse_count<int>("dates", fields["dates"]);
}

double read_option_notional(const TradeFields& fields) {
  const double notional = fields.notional(fields["position"]);
  require(!fields.has("position") || !fields["position"].empty() || notional < 0,
          "position is blank; write buy or sell");
  if (!fields.has("multiplier")) return notional;
  const double multiplier = fields.amount("multiplier");
  require(multiplier > 0, "multiplier is {}; it must be above 0", multiplier);
  return notional * multiplier;
}

/// A percentage is of today's level unless the trade has a start, which one with past dates should have.
void warn_of_moving_terms(const TradeFields& fields, const OptionDates& dates, GroupedWarnings& warnings) {
  if (dates.observed.empty() || dates.observed[0].time >= 0 || fields.says("start") || fields.says("initial"))
    return;
  for (const std::string_view key : {"strike", "barrier"}) {
    if (fields[key].ends_with('%') || normalized(fields[key]) == "atm")
      warnings.add(fields["id"],
                   fmt::format("the {} is set from today's level, though some dates are past", key));
  }
}

/// Reads the next option of the `job`, and notes there if it is struck today.
Option read_option(const TradeFields& fields, const BookMarket& market, ScriptReader& scripts, EquityJob& job,
                   GroupedWarnings& warnings) {
  Option option{.id = std::string(fields["id"]), .type = choose<OptionType>("type", fields.given("type"))};
  if (option.type == OptionType::script) {
    option.script = scripts.read(fields);
    option.notional = read_option_notional(fields);
    return option;
  }
  refuse_script_keys(fields, {"script", "terms"});
  option.side = choose<OptionSide>("side", fields.given("side"));
  if (option.type == OptionType::barrier && fields.says("monitoring"))
    option.monitoring = choose<Monitoring>("monitoring", fields["monitoring"]);
  check_unused_terms(fields, option, warnings);
  const OptionDates dates = read_option_dates(fields, market, is_observed(option), warnings);
  option.expiry = dates.expiry.time;
  const OptionUnderlying underlying(fields, market, dates.start);
  underlying.describe(option);
  require(currency_named(fields["notional"]).empty(),
          "its notional '{}' is a sum of money, but an option's notional is a number of shares",
          excerpt(fields["notional"]));
  option.notional = read_option_notional(fields);
  if (is_observed(option)) read_date_count(fields, dates, option);
  if (option.type == OptionType::asian && fields.says("average"))
    option.average = choose<Average>("average", fields["average"]);
  if (option.type == OptionType::barrier) {
    option.barrier = underlying.read_level("barrier");
    option.knock = choose<Knock>("knock", fields.given("knock"));
    if (fields.says("rebate")) option.rebate = underlying.read_rebate();
  }
  settle_past_dates(fields, market, dates, underlying, option, warnings);
  warn_of_moving_terms(fields, dates, warnings);
  const bool fixes_at_spot =
      option.type == OptionType::asian && !option.schedule.empty() && option.schedule[0] == 0;
  if (fixes_at_spot || underlying.is_struck_today()) job.struck_today.push_back(job.book.size());
  return option;
}

}  // namespace

void read_book(const TomlTable& top, const BookMarket& market, EquityJob& job) {
  OneValue currency("currency", "a book is in one currency");
  OneValue underlying("underlying", "the model has one spot, so a book is on one share");
  GroupedWarnings warnings;
  ScriptReader scripts(market, job.sources, warnings);
  std::size_t dates = 0;
  read_trades(top, equity_format(), job.sources, warnings, [&](const TradeFields& fields) {
    check_currency(fields, currency);
    if (market.in_model) underlying.check(fields["underlying"]);
    dates += job.book.emplace_back(read_option(fields, market, scripts, job, warnings)).schedule.size();
    require(dates <= max_book_dates, "the book's schedules have more than {} dates", max_book_dates);
    job.trade_places.push_back(fields.place);
    job.trade_netting.push_back(fields.netting());
  });
  warnings.append_to(job.warnings);
}

}  // namespace gridstride::io
