#include "io/book.hpp"

#include <optional>
#include <utility>

#include "finance/position.hpp"
#include "io/numbers.hpp"
#include "io/trade_fields.hpp"

namespace gridstride::io {
namespace {

BookFormat rates_format() {
  return {.keys = {"id", "type", "side", "expiry", "tenor", "strike", "notional", "start", "frequency",
                   "day_count"},
          .required = {"type", "expiry", "tenor", "strike"},
          .plain = {"expiry", "tenor", "strike", "start"},
          .amounts = {"notional"},
          .hints = {{"start", "start"},
                    {"effective", "start"},
                    {"freq", "frequency"},
                    {"day count", "day_count"},
                    {"day_count", "day_count"},
                    {"daycount", "day_count"},
                    {"basis", "day_count"}},
          .most_trades = Trade::max_per_book};
}

/// On a Treasury curve, whose time is months over twelve.
double years_to(Date date, Date today) {
  const auto months = (date.year() / date.month()) - (today.year() / today.month());
  require(
      date.day() == today.day() && months.count() >= 0,
      "{} is not a whole number of months after the curve's date, {}; other dates need a curve with an index",
      iso(date), iso(today));
  return static_cast<double>(months.count()) / 12;
}

std::optional<double> read_strike(const std::string& text) {
  if (folded(text) == "atm") return std::nullopt;
  const auto rate = parse_rate(text);
  require(rate.has_value(), "strike '{}' is not a rate; write 0.045, 4.5%, 450bp or atm", excerpt(text));
  return rate;
}

void read_times(const TradeFields& fields, const LiborMarketModel& model, Trade& trade) {
  const auto read = [&](std::string_view key, double& years, std::optional<Date>& date) {
    const auto typed = fields.years(key);
    years = typed.value_or(0);
    if (!typed) date = fields.date_order.parse(key, fields[key]);
  };
  if (!fields["start"].empty()) trade.start_date = fields.date_order.parse("start", fields["start"]);
  if (trade.start_date && fields["expiry"].empty() && trade.type != TradeType::swaption &&
      trade.type != TradeType::bermudan) {
    trade.expiry = 0;
  } else {
    read("expiry", trade.expiry, trade.expiry_date);
  }
  read("tenor", trade.tenor, trade.end_date);

  const std::optional<Date> today = model.curve ? model.curve->date() : std::nullopt;
  if (finance::is_dated(model) || !today) return;
  if (const auto date = std::exchange(trade.expiry_date, {})) trade.expiry = years_to(*date, *today);
  if (const auto date = std::exchange(trade.end_date, {}))
    trade.tenor = years_to(*date, *today) - trade.expiry;
}

void read_terms(const TradeFields& fields, const LiborMarketModel& model, Trade& trade) {
  trade.type = choose<TradeType>("type", fields.given("type"));
  if (!finance::is_strip(trade.type)) trade.side = choose<Side>("side", fields.given("side"));
  read_times(fields, model, trade);
  if (!fields["frequency"].empty()) trade.frequency = choose<Frequency>("frequency", fields["frequency"]);
  if (!fields["day_count"].empty()) trade.day_count = choose<DayCount>("day_count", fields["day_count"]);
  trade.strike = read_strike(fields.given("strike"));
  if (!fields["notional"].empty()) trade.notional = fields.amount("notional");
}

}  // namespace

void read_book(const Section& top, PriceJob& job) {
  const finance::Model model = located(top.place(), [&] { return finance::Model(job.model); });
  bool warned_of_side = false;
  read_trades(top, rates_format(), job.sources, job.warnings, [&](const TradeFields& fields) {
    Trade& trade = job.book.emplace_back(Trade{.id = fields["id"]});
    located(fmt::format("trade '{}'", trade.id), [&] { read_terms(fields, job.model, trade); });
    if (finance::is_strip(trade.type) && !fields["side"].empty() && !std::exchange(warned_of_side, true)) {
      job.warnings.push_back(fmt::format(
          "trade '{}': caps and floors have no side, so '{}' is ignored; a short one has a negative notional",
          trade.id, excerpt(fields["side"])));
    }
    std::vector<std::string> given_again_by_price;
    finance::make_position(job.model, model, trade, given_again_by_price);
  });
}

}  // namespace gridstride::io
