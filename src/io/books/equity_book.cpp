#include <algorithm>

#include "finance/equity/model.hpp"
#include "io/books/book.hpp"
#include "io/books/trade_fields.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

BookFormat equity_format() {
  return {.meanings = {{"side", {"callput", "putcall", "cp"}},
                       {"expiry", {"expiration", "maturity"}},
                       {"strike", {"strikeprice"}},
                       {"notional", {"quantity", "qty", "contracts"}},
                       {"multiplier", {"contractsize", "contractmultiplier", "lotsize"}},
                       {"underlying", {"underlier", "ticker", "symbol", "asset", "stock"}},
                       {"dates"},
                       {"average", {"averaging"}},
                       {"fixings", {"pastfixings"}},
                       {"barrier", {"barrierlevel"}},
                       {"knock", {"barriertype"}}},
          .required = {"type", "side", "expiry", "strike"},
          .plain = {"expiry"},
          .amounts = {"strike", "notional", "multiplier", "barrier"},
          .types = names_of<OptionType>,
          .strikes_are_rates = false,
          .most_trades = Option::max_per_book};
}

/// The spot settles "100.125" where the file does not: one reading is then a thousand times the other.
double read_price(std::string_view key, std::string_view text, std::string_view decimal_marks, double spot) {
  for (const char mark : decimal_marks) {
    const double price = parse_amount(text, mark).value_or(0);
    if (price > spot / 10 && price < spot * 10) return price;
  }
  return read_amount(key, text, decimal_marks);
}

/// Prices apart by blanks, semicolons or bars, or else by commas.
std::vector<double> read_fixings(std::string_view text, std::string_view decimal_marks, double spot) {
  std::string_view separators = " \t\r\n;|";
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.find_first_of(separators) == std::string_view::npos && text.find(',') != std::string_view::npos) {
    const bool one_number = parse_amount(text, ',') || parse_amount(text, '.');
    require(
        !one_number || decimal_marks == ",",
        "fixings '{}' could be one price or several; put spaces between prices, and no separators in them",
        excerpt(text));
    if (!one_number) separators = ",";
  }
  std::vector<double> fixings;
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of(separators), text.size());
    std::string_view piece = text.substr(0, end);
    if (piece.ends_with(',')) piece.remove_suffix(1);
    if (piece.empty()) continue;
    const double fixing = fixings.emplace_back(read_price("fixing", piece, decimal_marks, spot));
    require(
        fixing >= spot / 100 && fixing <= spot * 100,
        "the fixing '{}' is over 100 times away from the spot; put spaces between prices, and none in them",
        excerpt(piece));
  }
  return fixings;
}

bool uses(OptionType type, std::string_view key) {
  if (key == "dates")
    return type == OptionType::asian || type == OptionType::barrier || type == OptionType::bermudan;
  return type == (key == "barrier" || key == "knock" ? OptionType::barrier : OptionType::asian);
}

/// A book's columns are often filled down, but a term that would change the price must not be dropped unseen.
void check_unused_terms(const TradeFields& fields, const Option& option, GroupedWarnings& warnings) {
  for (const std::string_view key : {"barrier", "knock", "fixings", "dates", "average"}) {
    if (uses(option.type, key) || is_blank(fields[key]) || parse_decimal(fields[key]) == 0) continue;
    require(key == "dates" || key == "average", "{} goes with the type {}, not {}", key,
            key == "fixings" ? "asian" : "barrier", name_of(option.type));
    warnings.add(
        option.id,
        fmt::format(
            "the type {} has no {}, so that is ignored{}", name_of(option.type), key,
            key == "dates" && option.type == OptionType::american ? "; it can be exercised at any time" : ""),
        excerpt(fields[key]));
  }
}

void read_terms(const TradeFields& fields, double spot, Option& option) {
  const auto price = [&](std::string_view key) {
    return read_price(key, fields.given(key), fields.decimal_marks, spot);
  };
  option.type = choose<OptionType>("type", fields.given("type"));
  option.side = choose<OptionSide>("side", fields.given("side"));
  const auto expiry = fields.tenor("expiry");
  if (!expiry)
    refuse("expiry '{}' is a date, but an equity job has no date of its own; write years, or 6M or 30D",
           excerpt(fields["expiry"]));
  option.expiry = expiry->years;
  if (normalized(fields["strike"]) != "atm") option.strike = price("strike");
  require(currency_named(fields["notional"]).empty(),
          "its notional '{}' is a sum of money, but an option's notional is a number of shares",
          excerpt(fields["notional"]));
  option.notional = fields.notional(fields["position"]);
  require(!fields.has("position") || !fields["position"].empty() || option.notional < 0,
          "position is blank; write buy or sell");
  if (fields.has("multiplier")) {
    const double multiplier = fields.amount("multiplier");
    require(multiplier > 0, "multiplier is {}; it must be above 0", multiplier);
    option.notional *= multiplier;
  }
  if (uses(option.type, "dates")) option.dates = parse_count<int>("dates", fields.given("dates"));
  if (option.type == OptionType::asian) {
    if (!is_blank(fields["average"])) option.average = choose<Average>("average", fields["average"]);
    if (!is_blank(fields["fixings"]))
      option.fixings = read_fixings(fields["fixings"], fields.decimal_marks, spot);
  } else if (option.type == OptionType::barrier) {
    option.barrier = price("barrier");
    option.knock = choose<Knock>("knock", fields.given("knock"));
  }
}

}  // namespace

void read_book(const TomlTable& top, EquityJob& job) {
  const finance::equity::SpotAndCarry market = finance::equity::spot_and_carry(job.model);
  OneValue currency("currency", "a book is in one currency");
  OneValue underlying("underlying", "the model has one spot, so a book is on one share");
  GroupedWarnings warnings;
  read_trades(top, equity_format(), job.sources, warnings, [&](const TradeFields& fields) {
    Option& option = job.book.emplace_back(Option{.id = std::string(fields["id"])});
    job.trade_places.push_back(fields.place);
    check_currency(fields, currency);
    underlying.check(fields["underlying"]);
    read_terms(fields, market.spot, option);
    check_unused_terms(fields, option, warnings);
  });
  warnings.append_to(job.warnings);
}

}  // namespace gridstride::io
