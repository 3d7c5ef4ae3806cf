#include <cmath>
#include <optional>
#include <utility>

#include "finance/rates/position.hpp"
#include "io/books/book.hpp"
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
                   {"multiplier"}},
      .required = {"type", "expiry", "tenor", "strike"},
      .plain = {"expiry", "tenor", "strike", "start", "trade_date"},
      .amounts = {"notional"},
      .types = names_of<TradeType>,
      .strikes_are_rates = true,
      .most_trades = Trade::max_per_book};
}

/// Counts years as a Treasury curve does, in months over twelve.
double years_to(Date date, Date today) {
  const auto months = (date.year() / date.month()) - (today.year() / today.month());
  require(
      date.day() == today.day() && months.count() >= 0,
      "{} is not a whole number of months after the curve's date, {}; other dates need a curve with an index",
      iso(date), iso(today));
  return static_cast<double>(months.count()) / 12;
}

/// A rate, or "atm" with perhaps an offset such as "+100bp".
void read_strike(const TradeFields& fields, Trade& trade) {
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
  if (const auto date = std::exchange(trade.expiry_date, {})) trade.expiry = years_to(*date, *today);
  if (const auto date = std::exchange(trade.end_date, {}))
    trade.tenor = years_to(*date, *today) - trade.expiry;
}

void read_times(const TradeFields& fields, Trade& trade) {
  const auto read = [&](std::string_view key, double& years, bool& in_days, std::optional<Date>& date) {
    const auto tenor = fields.tenor(key);
    years = tenor ? tenor->years : 0;
    in_days = tenor && tenor->in_days;
    if (!tenor) date = fields.dates.parse(key, fields[key]);
  };
  if (!fields["start"].empty()) trade.start_date = fields.dates.parse("start", fields["start"]);
  const bool is_option = trade.type == TradeType::swaption || trade.type == TradeType::bermudan;
  if (!trade.start_date || !fields["expiry"].empty() || is_option)
    read("expiry", trade.expiry, trade.expiry_in_days, trade.expiry_date);
  read("tenor", trade.tenor, trade.tenor_in_days, trade.end_date);
  require(
      !fields.tenor_is_maturity || trade.end_date ||
          (trade.expiry == 0 && !trade.expiry_date && !trade.start_date),
      "a maturity of {} could count from today or from the start; give a date, or pick that column as the "
      "tenor in the file's layout",
      excerpt(fields["tenor"]));
}

/// A cap or a floor has no side, so a book may use that column to say whether it was bought or sold.
void read_direction(const TradeFields& fields, Trade& trade, GroupedWarnings& warnings) {
  std::string_view position = fields["position"];
  const std::string_view side = fields["side"];
  if (!finance::rates::is_strip(trade.type)) {
    trade.side = choose<Side>("side", fields.given("side"));
  } else if (sign_of_position(side)) {
    require(position.empty() || sign_of_position(position) == sign_of_position(side),
            "its side is '{}', but its position is '{}'", side, excerpt(position));
    position = side;
  } else if (!is_blank(side) && normalized(side) != name_of(trade.type)) {
    choose<Side>("side", side);
    warnings.add(
        trade.id,
        "caps and floors have no side, so it is ignored; the notional or the position gives the sign", side);
  }
  trade.notional = fields.notional(position);
  // A swap's side is all the direction that it needs, so books often leave its position blank.
  require(!fields.has("position") || !position.empty() || trade.type == TradeType::swap || trade.notional < 0,
          "position is blank; write buy or sell");
  if (trade.type == TradeType::swap && sign_of_position(position) == -1)
    warnings.add(trade.id, "a swap that is sold or short is priced as the opposite of its side");
}

/// These columns are read only to be sure that they change nothing.
void check_unsupported_terms(const TradeFields& fields, const LiborMarketModel& model) {
  const std::optional<Index> index = model.curve ? model.curve->index() : std::nullopt;
  if (const std::string_view name = fields["index"]; !is_blank(name)) {
    require(index && index_named(name) == index, "its index, or underlying, is '{}', but the curve {}",
            excerpt(name), index ? "is of " + index_name(*index) : "has none");
  }
  require(is_blank(fields["spread"]) || parse_rate(fields["spread"]) == 0,
          "its spread is '{}', and only a spread of 0 is supported", excerpt(fields["spread"]));
  require(is_blank(fields["multiplier"]) || parse_decimal(fields["multiplier"]) == 1,
          "its multiplier is '{}', which could scale the notional or the rate; only 1 is supported",
          excerpt(fields["multiplier"]));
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

std::string_view currency_of(const LiborMarketModel& model) {
  if (!model.curve) return {};
  const std::optional<Index> index = model.curve->index();
  return index ? finance::conventions_of(*index).currency : "USD";
}

}  // namespace

void read_book(const TomlTable& top, PriceJob& job) {
  located(top.place(), [&] { return finance::rates::Model(job.model); });
  OneValue currency("currency", "a book is in one currency, which is its curve's", currency_of(job.model));
  const std::string in_currency = "notional" + normalized(currency_of(job.model));
  GroupedWarnings warnings;
  read_trades(top, rates_format(in_currency), job.sources, warnings, [&](const TradeFields& fields) {
    Trade& trade = job.book.emplace_back(Trade{.id = std::string(fields["id"])});
    job.trade_places.push_back(fields.place);
    trade.type = choose<TradeType>("type", fields.given("type"));
    check_currency(fields, currency);
    check_unsupported_terms(fields, job.model);
    read_direction(fields, trade, warnings);
    read_times(fields, trade);
    check_century(job.model, trade);
    warn_of_trade_date(fields, job.model, trade, warnings);
    place_on_grid(job.model, trade);
    if (!fields["frequency"].empty()) trade.frequency = choose<Frequency>("frequency", fields["frequency"]);
    if (!fields["day_count"].empty()) trade.day_count = choose<DayCount>("day_count", fields["day_count"]);
    read_strike(fields, trade);
  });
  warnings.append_to(job.warnings);
}

}  // namespace gridstride::io
