#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "finance/rates/book/contract.hpp"
#include "io/books/book.hpp"
#include "io/books/ore_portfolio.hpp"
#include "io/books/scripted_trade.hpp"
#include "io/books/trade_fields.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// `in_currency` is the name of a notional in the curve's currency, such as "notionalusd".
BookFormat rates_format(std::string_view in_currency) {
  return {
      .meanings = {{"side", {"payrec", "payreceive", "payerreceiver"}, {}},
                   {"expiry", {"expirydate", "expiration", "expirationdate", "optionexpiry", "exercisedate"}},
                   {"tenor",
                    {"term", "swaptenor", "end", "enddate", "terminationdate", "maturity", "maturitydate"}},
                   {"strike", {"strikerate", "fixedrate"}},
                   {"notional", {"nominal", "notionalamount", in_currency}},
                   {"start", {"startdate", "effective", "effectivedate"}},
                   {"frequency", {"freq", "fixedfrequency", "fixedfreq"}},
                   {"day_count", {"daycountconvention", "fixeddaycount", "dcc"}},
                   {"trade_date", {"dealdate"}},
                   {"index", {"underlying", "floatingindex", "floatindex"}},
                   {"spread", {"margin", "floatingspread", "floatspread"}},
                   {"multiplier"},
                   {"floor_strike", {"floorrate"}},
                   {"payment_lag", {"paymentdelay", "paylag", "paydelay"}},
                   {"stub", {"stubtype"}},
                   {"end_of_month", {"eom", "monthend"}},
                   {"exercise_dates", {"calldates", "exerciseschedule", "callschedule"}},
                   {"cancelled_by", {"canceledby", "cancellableby"}},
                   {"settlement", {"settlementtype", "settlementmethod"}},
                   {"premium", {"premiumamount", "upfront", "upfrontfee"}},
                   {"premium_date", {"premiumpaydate", "premiumpaymentdate"}},
                   {"fixings", {"pastfixings"}}},
      .required = {"type", "expiry", "tenor", "strike"},
      .plain = {"expiry", "tenor", "strike", "start", "trade_date", "exercise_dates", "premium_date"},
      .amounts = {"notional", "premium"},
      .types = names_of<TradeType>,
      .strikes_are_rates = true,
      .most_trades = Trade::max_per_book,
      .lists = {"notional", "strike", "floor_strike", "exercise_dates", "fixings"},
      .flags = {"end_of_month"},
      .paired = {"fixings"}};
}

/// A rate, or "atm" with perhaps an offset such as "+100bp".
void read_strike(const TradeFields& fields, Trade& trade) {
  const auto read_list = [&](std::string_view key, std::vector<double>& rates) {
    for (const std::string_view text : fields.list(key))
      rates.push_back(located(key, [&] { return fields.strikes.read(text); }));
  };
  read_list("floor_strike", trade.floor_strikes);
  if (fields.list("strike").size() > 1) {
    read_list("strike", trade.strikes);
    return;
  }
  const std::string text = normalized(fields.given("strike"));
  require(!text.starts_with('+'), "strike '{0}' could be a rate or an offset; write {1} or atm{0}",
          excerpt(text), excerpt(text.substr(1)));
  located("strike", [&] {
    if (!text.starts_with("atm")) {
      require(parse_rate(text).has_value(), "'{}' is not a rate; write 0.045, 4.5%, 450bp, atm or atm+50bp",
              excerpt(text));
      trade.strike = fields.strikes.read(text);
      return;
    }
    std::string offset = text.substr(text.starts_with("atmf") ? 4 : 3);
    std::erase(offset, ' ');
    if (offset.empty()) return;
    require(parse_rate(offset) && offset.find_first_of("0123456789.,") != 0,
            "'{}' is not an offset such as atm+50bp or atm-1%", excerpt(text));
    require(std::abs(parse_decimal(offset).value_or(0)) < 10, "'{0}' needs its unit, as in {0}bp",
            excerpt(text));
    trade.strike_offset = fields.strikes.read(offset);
  });
}

/// The grid has no dates, so this turns them into years. It leaves those of a trade that is over.
void place_on_grid(const LiborMarketModel& model, Trade& trade) {
  const std::optional<Date> today = model.curve ? model.curve->date() : std::nullopt;
  if (finance::rates::is_dated(model) || !today || finance::rates::past_end_on_grid(model, trade)) return;
  if (const auto date = std::exchange(trade.expiry_date, {})) trade.expiry = years_in_months(*date, *today);
  if (const auto date = std::exchange(trade.end_date, {}))
    trade.tenor = years_in_months(*date, *today) - trade.expiry;
}

void read_times(const TradeFields& fields, Trade& trade) {
  const auto read = [&](std::string_view key, double& years, bool& in_days, std::optional<Date>& date) {
    const auto tenor = fields.tenor(key);
    years = tenor ? tenor->years : 0;
    in_days = tenor && tenor->in_days;
    if (!tenor) date = fields.dates.parse(key, fields[key]);
  };
  if (!fields["start"].empty()) trade.start_date = fields.dates.parse("start", fields["start"]);
  for (const std::string_view text : fields.list("exercise_dates"))
    trade.exercise_dates.push_back(fields.dates.parse("an exercise date", text));
  const bool needs_expiry =
      finance::rates::is_option_on_swap(trade.type) ? trade.exercise_dates.empty() : !trade.start_date;
  if (needs_expiry || !fields["expiry"].empty())
    read("expiry", trade.expiry, trade.expiry_in_days, trade.expiry_date);
  read("tenor", trade.tenor, trade.tenor_in_days, trade.end_date);
  require(
      !fields.tenor_is_maturity || trade.end_date ||
          (trade.expiry == 0 && !trade.expiry_date && !trade.start_date),
      "a maturity of {} could count from today or from the start; give a date, or pick that column as the "
      "tenor in the file's layout",
      excerpt(fields["tenor"]));
}

void read_notionals(const TradeFields& fields, std::string_view position, Trade& trade) {
  trade.notional = fields.notional(position);
  if (const auto list = fields.list("notional"); list.size() > 1) {
    for (const std::string_view text : list)
      trade.notionals.push_back(read_amount("notional", expand_magnitude(text), fields.decimal_marks));
    if (position.empty() && std::ranges::max(trade.notionals) <= 0) {
      trade.notional = -1;
      for (double& notional : trade.notionals) notional = -notional;
    }
  }
}

/// A cap, a floor, a collar or a straddle has no side, so a book may use that column to say whether it was
/// bought or sold.
void read_direction(const TradeFields& fields, Trade& trade, GroupedWarnings& warnings) {
  std::string_view position = fields["position"];
  const std::string_view side = fields["side"];
  const bool is_linear =
      trade.type == TradeType::swap || trade.type == TradeType::cancellable || trade.type == TradeType::fra;
  if (trade.type == TradeType::fra &&
      (sign_of_position(side) || (is_blank(side) && sign_of_position(position)))) {
    // The buyer of an FRA pays the fixed rate.
    require(is_blank(side) || position.empty() || sign_of_position(position) == sign_of_position(side),
            "its side is '{}', but its position is '{}'", side, excerpt(position));
    trade.side = sign_of_position(is_blank(side) ? position : side) == 1 ? Side::payer : Side::receiver;
    position = {};
  } else if (!finance::rates::is_strip(trade.type) && trade.type != TradeType::straddle) {
    trade.side = choose<Side>("side", fields.given("side"));
  } else if (sign_of_position(side)) {
    require(position.empty() || sign_of_position(position) == sign_of_position(side),
            "its side is '{}', but its position is '{}'", side, excerpt(position));
    position = side;
  } else if (!is_blank(side) && normalized(side) != name_of(trade.type)) {
    choose<Side>("side", side);
    warnings.add(trade.id,
                 fmt::format("{} have no side, so it is ignored; the notional or the position gives the sign",
                             trade.type == TradeType::straddle ? "straddles" : "caps and floors"),
                 side);
  }
  read_notionals(fields, position, trade);
  // A swap's side is all the direction that it needs, so books often leave its position blank.
  require(!fields.has("position") || !position.empty() || is_linear || trade.notional < 0,
          "position is blank; write buy or sell");
  if (is_linear && sign_of_position(position) == -1)
    warnings.add(trade.id, "a swap that is sold or short is priced as the opposite of its side");
}

void read_floating_terms(const TradeFields& fields, const LiborMarketModel& model, Trade& trade) {
  const std::optional<Index> own = model.curve ? model.curve->index() : std::nullopt;
  if (const std::string_view name = fields["index"]; !is_blank(name)) {
    trade.index = index_named(name);
    if (!own) refuse("its index, or underlying, is '{}', but the curve has none", excerpt(name));
    require(trade.index &&
                finance::conventions_of(*trade.index).currency == finance::conventions_of(*own).currency,
            "its index, or underlying, is '{}', which is none that goes with a curve of {}", excerpt(name),
            index_name(*own));
  }
  // No spread is as large as 5%, so a bare number of that size is in another unit.
  if (const std::string_view spread = fields["spread"]; !is_blank(spread))
    trade.spread = located("spread", [&] { return RateReader(Unit::none, 0.05).read(spread); });
  require(is_blank(fields["multiplier"]) || parse_decimal(fields["multiplier"]) == 1,
          "its multiplier is '{}', which could scale the notional or the rate; only 1 is supported",
          excerpt(fields["multiplier"]));
}

void read_other_terms(const TradeFields& fields, Trade& trade) {
  const auto has = [&](std::string_view key) { return !fields[key].empty() && !is_blank(fields[key]); };
  if (has("payment_lag")) {
    std::string days = normalized(fields["payment_lag"]);
    if (days.ends_with('d')) days = days.substr(0, days.rfind(days.ends_with("bd") ? 'b' : 'd'));
    trade.payment_lag = parse_count<int>("payment_lag", days);
  }
  if (has("stub")) trade.stub = choose<Stub>("stub", fields["stub"]);
  if (has("end_of_month")) trade.end_of_month = parse_flag("end_of_month", fields["end_of_month"]);
  if (has("settlement")) trade.settlement = choose<Settlement>("settlement", fields["settlement"]);
  constexpr auto parties = std::to_array<std::string_view>({"holder", "counterparty"});
  if (has("cancelled_by"))
    trade.counterparty_cancels = choose("cancelled_by", fields["cancelled_by"], parties) == 1;
  const double premium =
      has("premium") ? read_amount("premium", expand_magnitude(fields["premium"]), fields.decimal_marks) : 0;
  if (premium == 0) return;
  require(
      has("premium_date"),
      "its premium needs a premium_date; if it has been paid, leave it out, or in a book ignore its column");
  const bool is_option = finance::rates::is_option_on_swap(trade.type) || trade.type == TradeType::cap ||
                         trade.type == TradeType::floor;
  require(premium > 0 || !is_option,
          "its premium is negative; write what the buyer pays, since the position says who that is");
  trade.premiums = {{premium, fields.dates.parse("premium_date", fields["premium_date"])}};
}

/// A year of two digits from 62 on is read as 19xx, so a trade that runs to 2070 would be taken as long
/// expired.
void check_century(const LiborMarketModel& model, const Trade& trade) {
  const std::optional<Date> today = model.curve ? model.curve->date() : std::nullopt;
  for (const std::optional<Date>& date : {trade.expiry_date, trade.end_date}) {
    if (date && today && date->year() + std::chrono::years(25) < today->year())
      refuse("a date is read as {}; write its year with four digits", iso(*date));
  }
}

void warn_of_trade_date(const TradeFields& fields, const LiborMarketModel& model, const Trade& trade,
                        GroupedWarnings& warnings) {
  const std::optional<Date> today = model.curve ? model.curve->date() : std::nullopt;
  if (!today || is_blank(fields["trade_date"]) || trade.expiry_date ||
      (trade.start_date && trade.expiry == 0))
    return;
  const auto [month_first, day_first] = read_date(fields["trade_date"]);
  if (month_first != today && day_first != today)
    warnings.add(trade.id, "the expiry counts from the curve's date, and not from the trade date",
                 fields["trade_date"]);
}

/// A script's schedules roll as the swaps of the curve's index do.
BookMarket market_of_scripts(const LiborMarketModel& model) {
  BookMarket market{.shares = {}, .roll = finance::Roll::modified_following};
  if (model.curve) market.date = model.curve->date();
  if (model.curve && model.curve->index()) market.calendar = finance::Calendar(*model.curve).days();
  return market;
}

void read_script_notional(const TradeFields& fields, Trade& trade) {
  require(fields.list("notional").size() <= 1, "a script has one notional; put a list of them in its terms");
  trade.notional = fields.notional(fields["position"]);
  require(!fields.has("position") || !fields["position"].empty() || trade.notional < 0,
          "position is blank; write buy or sell");
}

}  // namespace

double years_in_months(Date date, Date today) {
  const auto months = (date.year() / date.month()) - (today.year() / today.month());
  require(
      date.day() == today.day() && months.count() >= 0,
      "{} is not a whole number of months after the curve's date, {}; other dates need a curve with an index",
      iso(date), iso(today));
  return static_cast<double>(months.count()) / 12;
}

std::string_view currency_of(const std::optional<Curve>& curve) {
  if (!curve) return {};
  const std::optional<Index> index = curve->index();
  return index ? finance::conventions_of(*index).currency : "USD";
}

void read_book(const TomlTable& top, PriceJob& job) {
  const std::optional<std::size_t> from_portfolio = read_ore_portfolio(top, job);
  OneValue currency("currency", "a book is in one currency, which is its curve's",
                    currency_of(job.model.curve));
  const std::string in_currency = "notional" + normalized(currency_of(job.model.curve));
  GroupedWarnings warnings;
  const BookMarket market = market_of_scripts(job.model);
  ScriptReader scripts(market, job.sources, warnings);
  read_trades(
      top, rates_format(in_currency), job.sources, warnings,
      [&](const TradeFields& fields) {
        Trade& trade = job.book.emplace_back(Trade{.id = std::string(fields["id"])});
        job.trade_places.push_back(fields.place);
        job.trade_netting.push_back(fields.netting());
        trade.type = choose<TradeType>("type", fields.given("type"));
        check_currency(fields, currency);
        read_floating_terms(fields, job.model, trade);
        if (trade.type == TradeType::script) {
          trade.script = scripts.read(fields);
          read_script_notional(fields, trade);
          return;
        }
        refuse_script_keys(fields, {"script", "terms", "fixings"});
        read_other_terms(fields, trade);
        read_direction(fields, trade, warnings);
        read_times(fields, trade);
        check_century(job.model, trade);
        warn_of_trade_date(fields, job.model, trade, warnings);
        place_on_grid(job.model, trade);
        if (!fields["frequency"].empty())
          trade.frequency = choose<Frequency>("frequency", fields["frequency"]);
        if (!fields["day_count"].empty())
          trade.day_count = choose<DayCount>("day_count", fields["day_count"]);
        read_strike(fields, trade);
      },
      from_portfolio);
  warnings.append_to(job.warnings);
}

}  // namespace gridstride::io
