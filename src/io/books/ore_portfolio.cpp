#include "io/books/ore_portfolio.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/grouped_warnings.hpp"
#include "finance/rates/book/dated_legs.hpp"
#include "io/books/ore_netting.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Reads the trades of one currency, each by its TradeType.
class OreTradeReader {
 public:
  explicit OreTradeReader(const finance::Calendar& market)
      : market_(market), currency_(market.conventions().currency) {}

  void read(const XmlElement& element, Trade& trade) const {
    const std::string_view type = element.need("TradeType").text();
    if (!is_one_of(type, {"Swap", "Swaption", "CapFloor", "ForwardRateAgreement", "CallableSwap"}))
      element["TradeType"].reject();
    const std::string name = fmt::format("{}Data", type);
    element.allow({"TradeType", "Envelope", name});
    const XmlElement data = element.need(name.c_str());
    if (type == "ForwardRateAgreement") {
      read_fra(data, trade);
      return;
    }
    for (const XmlElement& leg : data.all("LegData"))
      trade.legs.push_back(read_ore_leg(leg, currency_, type != "CapFloor"));
    require(!trade.legs.empty(), "{} has no LegData", name);
    if (type == "CapFloor") {
      read_cap(data, trade);
      return;
    }
    trade.type = TradeType::swap;
    // How a swap in one currency settles does not change what it pays.
    data.allow({type == "Swap" ? "Settlement" : "OptionData"}, {"LegData"});
    if (type != "Swap") read_option(data.need("OptionData"), type == "CallableSwap", trade);
  }

 private:
  static bool is_short(const XmlElement& data) {
    const std::string word = normalized(data.need("LongShort").text());
    require(is_one_of(word, {"long", "l", "short", "s"}), "LongShort is '{}'; it must be Long or Short",
            excerpt(word));
    return word[0] == 's';
  }

  void read_premiums(const XmlElement& data, Trade& trade) const {
    const auto add = [&](const XmlElement& holder, const char* amount, const char* currency,
                         const char* date) {
      if (holder[amount].empty() || holder[amount].number() == 0) return;
      if (holder.need(currency).text() != currency_) holder[currency].reject();
      trade.premiums.push_back({holder[amount].number(), holder.need(date).date()});
    };
    data["Premiums"].allow({}, {"Premium"});
    for (const XmlElement& premium : data["Premiums"].all("Premium")) {
      premium.allow({"Amount", "Currency", "PayDate"});
      add(premium, "Amount", "Currency", "PayDate");
    }
    add(data, "PremiumAmount", "PremiumCurrency", "PremiumPayDate");
  }

  void read_fra(const XmlElement& data, Trade& trade) const {
    if (data.need("Currency").text() != currency_) data["Currency"].reject();
    data.allow({"StartDate", "EndDate", "Currency", "Index", "LongShort", "Strike", "Notional"});
    const Index index = data.need("Index").index(currency_);
    if (finance::conventions_of(index).is_overnight()) data["Index"].reject();
    const finance::Calendar calendar(index, market_.today());
    Leg floating = standard_leg(calendar, {data.need("StartDate").date(), data.need("EndDate").date()}, true);
    floating.paid = is_short(data);
    floating.notionals = {data.need("Notional").number()};
    Leg fixed = floating;
    fixed.paid = !floating.paid;
    fixed.index.reset();
    fixed.rates = {data.need("Strike").number()};
    trade.type = TradeType::fra;
    trade.legs = {fixed, floating};
  }

  void read_cap(const XmlElement& data, Trade& trade) const {
    data.allow({"LongShort", "LegData", "Caps", "Floors", "Premiums", "PremiumAmount", "PremiumCurrency",
                "PremiumPayDate"});
    if (!trade.legs[0].index) data["LegData"]["LegType"].reject();
    const auto strikes = [&](const char* list, const char* each) {
      data[list].allow({}, {each});
      return data[list].empty() ? std::vector<double>()
                                : read_stepped(data[list].all(each), trade.legs[0].dates);
    };
    trade.strikes = strikes("Caps", "Cap");
    trade.floor_strikes = strikes("Floors", "Floor");
    require(!trade.strikes.empty() || !trade.floor_strikes.empty(), "CapFloorData has no Caps and no Floors");
    trade.type = trade.floor_strikes.empty() ? TradeType::cap : TradeType::collar;
    if (trade.strikes.empty()) {
      trade.type = TradeType::floor;
      std::swap(trade.strikes, trade.floor_strikes);
    }
    trade.notional = is_short(data) ? -1 : 1;
    read_premiums(data, trade);
  }

  /// The holder must decide by the notice date, which may be some time before each exercise date.
  static std::vector<Date> notice_dates(const XmlElement& option) {
    finance::BusinessDays unused;
    std::vector<Date> dates = read_ore_schedule(option["ExerciseSchedule"], unused);
    option["ExerciseDates"].allow({}, {"ExerciseDate"});
    for (const XmlElement& date : option["ExerciseDates"].all("ExerciseDate")) dates.push_back(date.date());
    require(!dates.empty(), "OptionData has no ExerciseDates");
    const finance::BusinessDays days = option["NoticeCalendar"].calendar();
    const int notice = option["NoticePeriod"].days();
    const finance::Roll roll = option["NoticeConvention"].roll(finance::Roll::unadjusted);
    for (Date& date : dates) date = notice == 0 ? days.adjust(date, roll) : days.advance(date, -notice);
    return dates;
  }

  void read_option(const XmlElement& option, bool cancels, Trade& trade) const {
    option.expect("Style", {"european", "bermudan"});
    // The legs say which way the swap goes, so ORE does not read OptionType either.
    option.allow({"LongShort",
                  "OptionType",
                  "Style",
                  "Settlement",
                  "SettlementMethod",
                  "PayOffAtExpiry",
                  "ExerciseDates",
                  "ExerciseSchedule",
                  "NoticePeriod",
                  "NoticeCalendar",
                  "NoticeConvention",
                  "MidCouponExercise",
                  "ExerciseFees",
                  "ExerciseFeeSettlementPeriod",
                  "ExerciseFeeSettlementCalendar",
                  "ExerciseFeeSettlementConvention",
                  "Premiums",
                  "PremiumAmount",
                  "PremiumCurrency",
                  "PremiumPayDate"});
    option.expect("Settlement", {"physical", "cash"});
    option.expect("SettlementMethod",
                  {"physicalotc", "physicalcleared", "collateralizedcashprice", "paryieldcurve"});
    if (option["MidCouponExercise"].flag()) option["MidCouponExercise"].reject();
    for (const XmlElement& fee : option["ExerciseFees"].all("ExerciseFee")) {
      if (fee.number() != 0) fee.reject();
    }
    if (std::ranges::all_of(trade.legs, [](const Leg& leg) { return leg.index.has_value(); }))
      throw Unsupported("an option on a swap with no fixed leg");
    trade.exercise_dates = notice_dates(option);
    read_premiums(option, trade);
    if (cancels) {
      trade.type = TradeType::cancellable;
      trade.counterparty_cancels = is_short(option);
      for (Premium& premium : trade.premiums) premium.amount *= trade.counterparty_cancels ? -1 : 1;
      return;
    }
    trade.type = normalized(option["Style"].text()) == "european" ? TradeType::swaption : TradeType::bermudan;
    trade.notional = is_short(option) ? -1 : 1;
    // As in ORE, cash settlement is at the par yield unless it says otherwise.
    if (normalized(option["Settlement"].text()) == "cash")
      trade.settlement = is_one_of(normalized(option["SettlementMethod"].text()), {"", "paryieldcurve"})
                             ? Settlement::par_yield
                             : Settlement::cash;
    GroupedWarnings unused;
    if (trade.type == TradeType::swaption && trade.settlement == Settlement::par_yield &&
        !finance::rates::DatedLegs(market_, trade, unused).plain_terms(trade.exercise_dates[0]))
      throw Unsupported("settlement at the par yield of a swap that is not plain");
  }

  finance::Calendar market_;
  std::string_view currency_;
};

std::string listed(const GroupedWarnings& groups) {
  std::vector<std::string> lines;
  groups.append_to(lines);
  return fmt::to_string(fmt::join(lines, "; "));
}

}  // namespace

std::optional<std::size_t> read_ore_portfolio(const TomlTable& top, PriceJob& job) {
  const std::optional<Source> source = top.source("trades");
  const bool skips = top.flag("skip_unsupported").value_or(false);
  if (!source || source->text || normalized(source->name.extension().string()) != ".xml") return std::nullopt;
  const std::string file = noted(*source, job.sources).name.string();
  if (!job.model.curve || !job.model.curve->index())
    refuse("{}: an ORE portfolio needs a [curve] with an index", file);
  const XmlFile portfolio(source->name, "Portfolio", "an ORE portfolio");
  const OreTradeReader reader{finance::Calendar(*job.model.curve)};
  GroupedWarnings unsupported;
  GroupedWarnings malformed;
  // Each element is dropped once it is read, so that its memory serves for the trades.
  for (pugi::xml_node root = portfolio.root(); !root.first_child().empty();
       root.remove_child(root.first_child())) {
    const pugi::xml_node node = root.first_child();
    const std::string place = portfolio.place(node.offset_debug());
    require(std::string_view(node.name()) == "Trade", "{}: a Portfolio holds only Trade elements", place);
    require(job.book.size() + job.skipped.size() < Trade::max_per_book, "the book has more than {} trades",
            Trade::max_per_book);
    Trade trade{.id = std::string(XmlElement(node).attribute("id"))};
    if (trade.id.empty()) trade.id = fmt::format("trade {}", job.book.size() + job.skipped.size() + 1);
    try {
      reader.read(XmlElement(node), trade);
      job.book.push_back(std::move(trade));
      job.trade_places.push_back(place);
      const XmlElement envelope = XmlElement(node)["Envelope"];
      job.trade_netting.push_back(
          {ore_netting_set_id(envelope), std::string(envelope["CounterParty"].text())});
    } catch (const Unsupported& error) {
      const std::string reason = fmt::format("{} is not supported", error.what());
      unsupported.add(trade.id, skips ? "skipped, since " + reason : reason);
      job.skipped.push_back({trade.id, reason});
    } catch (const InputError& error) {
      malformed.add(trade.id, "malformed", fmt::format("{}: {}", place, error.what()));
      job.skipped.push_back({trade.id, error.what()});
    }
  }
  const std::string errors = listed(malformed);
  const std::string others = skips ? "" : listed(unsupported);
  require(
      errors.empty() && others.empty(), "{}: {}{}{}{}", file, errors,
      errors.empty() || others.empty() ? "" : "; ", others,
      others.empty() ? "" : ". To price the rest, put skip_unsupported = true above the job's first table");
  require(!job.book.empty() || top.has("trade"), "{}: it has no trade{}", file,
          job.skipped.empty() ? "s" : " that is supported: " + listed(unsupported));
  unsupported.append_to(job.warnings);
  return job.book.size();
}

}  // namespace gridstride::io
