#include "io/books/ore_xml.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/market/indices.hpp"
#include "io/files/file.hpp"
#include "io/text/dates.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using finance::Holidays;
using finance::Roll;

/// A swap takes about 1.5 kB of XML.
constexpr std::uintmax_t max_xml_bytes = std::uintmax_t{512} << 20U;
constexpr int max_xml_depth = 32;

/// ORE puts the day before the month.
Date read_ore_date(std::string_view key, std::string_view text) {
  DateReader dates;
  dates.presume(DateOrder::day_first);
  return dates.parse(key, text);
}

std::vector<Date> dates_by_rule(const XmlElement& rules, finance::BusinessDays& days) {
  rules.allow({"StartDate", "EndDate", "Tenor", "Calendar", "Convention", "TermConvention", "Rule",
               "EndOfMonth", "FirstDate", "LastDate", "RemoveFirstDate", "RemoveLastDate"});
  rules.expect("Rule", {"forward", "backward", "zero"});
  const std::string rule = normalized(rules["Rule"].text());
  const std::optional<finance::Tenor> tenor = parse_tenor(rules.need("Tenor").text());
  if (!tenor) refuse("Tenor '{}' is not one such as 6M", excerpt(rules["Tenor"].text()));
  const double months = rule == "zero" ? 0 : 12 * tenor->years;
  if ((tenor->in_days && months != 0) || std::abs(months - std::round(months)) > 1e-9 || months > 1200)
    rules["Tenor"].reject();
  const auto date_if_given = [&](const char* name) {
    return rules[name].empty() ? std::nullopt : std::optional(rules[name].date());
  };
  days = rules["Calendar"].calendar();
  const Roll roll = rules["Convention"].roll(Roll::modified_following);
  std::vector<Date> dates = finance::schedule({.start = rules.need("StartDate").date(),
                                               .end = rules.need("EndDate").date(),
                                               .months = static_cast<int>(std::lround(months)),
                                               .days = days,
                                               .backward = rule == "backward",
                                               .end_of_month = rules["EndOfMonth"].flag(),
                                               .roll = roll,
                                               .end_roll = rules["TermConvention"].roll(roll),
                                               .first_regular = date_if_given("FirstDate"),
                                               .last_regular = date_if_given("LastDate")});
  if (rules["RemoveFirstDate"].flag()) dates.erase(dates.begin());
  if (rules["RemoveLastDate"].flag()) dates.pop_back();
  return dates;
}

void read_floating_data(const XmlElement& data, std::string_view currency, Leg& leg) {
  const Index index = data.need("Index").index(currency);
  const finance::IndexConventions& conventions = finance::conventions_of(index);
  data.allow({"Index", "Spreads", "FixingDays", "IsInArrears", "IsAveraged", "HasSubPeriods", "IncludeSpread",
              "Gearings", "NakedOption", "LocalCapFloor", "Lookback", "RateCutoff"});
  // An overnight rate is compounded in arrears, and a term rate is set in advance.
  if (!data["IsInArrears"].empty() && data["IsInArrears"].flag() != conventions.is_overnight())
    data["IsInArrears"].reject();
  for (const char* name : {"IsAveraged", "HasSubPeriods", "NakedOption", "LocalCapFloor"}) {
    if (data[name].flag()) data[name].reject();
  }
  for (const XmlElement& gearing : data["Gearings"].all("Gearing")) {
    if (gearing.number() != 1) gearing.reject();
  }
  if (data["RateCutoff"].days() != 0) data["RateCutoff"].reject();
  leg.index = index;
  data["Spreads"].allow({}, {"Spread"});
  if (!data["Spreads"].empty()) leg.rates = read_stepped(data["Spreads"].all("Spread"), leg.dates);
  const bool has_spread = std::ranges::any_of(leg.rates, [](double spread) { return spread != 0; });
  if (conventions.is_overnight() && has_spread && data["IncludeSpread"].flag())
    data["IncludeSpread"].reject();
  if (!conventions.is_overnight() && data["Lookback"].days() != 0) data["Lookback"].reject();
  const int usual = conventions.is_overnight() ? 0 : conventions.spot_lag;
  leg.fixing_days =
      (data["FixingDays"].empty() ? usual : data["FixingDays"].days()) + data["Lookback"].days();
}

DayCount day_count_of(const XmlElement& element) try {
  return choose<DayCount>("DayCounter", element.text());
} catch (const InputError&) {
  element.reject();
}

}  // namespace

XmlFile::XmlFile(const std::filesystem::path& file, std::string_view root_name, std::string_view meaning)
    : file_(file.string()), text_(located(file_, [&] { return read_bytes(file, max_xml_bytes); })) {
  // The parser writes over the text, so the lines are found first.
  for (std::size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1))
    line_ends_.push_back(static_cast<std::uint32_t>(at));
  const pugi::xml_parse_result result = document_.load_buffer_inplace(
      text_.data(), text_.size(), pugi::parse_default | pugi::parse_doctype | pugi::parse_embed_pcdata);
  require(result.status == pugi::status_ok, "{}: this is not valid XML: {}", place(result.offset),
          result.description());
  const auto is_doctype = [](pugi::xml_node node) { return node.type() == pugi::node_doctype; };
  require(document_.find_child(is_doctype).empty(),
          "{}: it has a DOCTYPE, which could define entities; remove that", file_);
  struct DepthCheck : pugi::xml_tree_walker {
    bool for_each(pugi::xml_node& /*node*/) override { return depth() < max_xml_depth; }
  } check;
  require(document_.traverse(check), "{}: its elements are nested more than {} deep", file_, max_xml_depth);
  require(root().name() == root_name && root().next_sibling().empty(),
          "{}: {} is one {} element, but this is '{}'", file_, meaning, root_name, excerpt(root().name()));
}

std::string XmlFile::place(std::ptrdiff_t offset) const {
  return fmt::format(
      "{}:{}", file_,
      1 + (std::ranges::lower_bound(line_ends_, static_cast<std::uint32_t>(offset)) - line_ends_.begin()));
}

std::vector<XmlElement> XmlElement::all(const char* name) const {
  std::vector<XmlElement> found;
  for (const pugi::xml_node child : node_.children(name)) found.emplace_back(child);
  return found;
}

bool XmlElement::empty() const {
  return text().empty() &&
         node_.find_node([](pugi::xml_node each) { return !trim(each.value()).empty(); }).empty();
}

void XmlElement::allow(std::initializer_list<std::string_view> names,
                       std::initializer_list<std::string_view> repeated) const {
  for (const pugi::xml_node child : node_.children()) {
    if (child.type() != pugi::node_element || is_one_of(child.name(), repeated)) continue;
    if (!is_one_of(child.name(), names)) {
      if (!XmlElement(child).empty()) XmlElement(child).reject();
    } else {
      require(child.next_sibling(child.name()).empty(), "{} has {} twice", name(), child.name());
    }
  }
}

void XmlElement::reject() const {
  throw Unsupported(text().empty() ? excerpt(name())
                                   : fmt::format("{} {}", excerpt(name()), excerpt(text())));
}

void XmlElement::expect(const char* child, std::initializer_list<std::string_view> texts) const {
  const XmlElement found = (*this)[child];
  if (!found.empty() && !is_one_of(normalized(found.text()), texts)) found.reject();
}

XmlElement XmlElement::need(const char* child) const {
  const XmlElement found = (*this)[child];
  require(!found.empty(), "{} has no {}", name(), child);
  return found;
}

double XmlElement::number() const {
  const std::optional<double> value =
      text().find(',') == std::string_view::npos ? parse_decimal(text()) : std::nullopt;
  if (!value) refuse("{} '{}' is not a plain number", name(), excerpt(text()));
  return *value;
}

Date XmlElement::date() const {
  return finance::checked(read_ore_date(name(), text()));
}

int XmlElement::days() const {
  std::string_view count = text();
  if (count.ends_with('D') || count.ends_with('d')) count.remove_suffix(1);
  if (count.size() > 2 || (!count.empty() && !is_digits(count))) reject();
  return count.empty() ? 0 : parse_count<int>(name(), count);
}

Roll XmlElement::roll(Roll otherwise) const {
  constexpr auto names = std::to_array<std::array<std::string_view, 2>>({{"u", "unadjusted"},
                                                                         {"f", "following"},
                                                                         {"mf", "modifiedfollowing"},
                                                                         {"p", "preceding"},
                                                                         {"mp", "modifiedpreceding"}});
  std::string word = normalized(text());
  std::erase(word, ' ');
  if (word.empty()) return otherwise;
  const auto* const found =
      std::ranges::find_if(names, [&](const auto& each) { return is_one_of(word, each); });
  if (found == names.end()) reject();
  return static_cast<Roll>(found - names.begin());
}

finance::BusinessDays XmlElement::calendar() const {
  static const auto known = std::to_array<std::pair<Holidays, std::vector<std::string_view>>>(
      {{Holidays::target, split("target tgt eur euta")},
       {Holidays::us_settlement, split("us usa usd us-set usny nyb")},
       {Holidays::us_government_securities, split("us-gov usgs")},
       {Holidays::sofr_publication, split("us-sofr")},
       {Holidays::federal_reserve, split("us-fed")},
       {Holidays::london, split("uk gb gbr gbp gblo london lnb")},
       {Holidays::tokyo, split("jp jpn jpy jpto tkb japan")},
       {Holidays::zurich, split("ch che chf chzu zub switzerland")},
       {Holidays::weekends, split("weekendsonly")}});
  finance::BusinessDays days;
  const std::string names = normalized(text());
  for (const std::string_view name : split(names, ',')) {
    if (name == "nullcalendar") continue;
    const auto* const found =
        std::ranges::find_if(known, [&](const auto& each) { return is_one_of(trim(name), each.second); });
    if (found == known.end()) reject();
    days.add(found->first);
  }
  return days;
}

Index XmlElement::index(std::string_view currency) const {
  const std::optional<Index> found = index_named(text());
  if (!found || finance::conventions_of(*found).currency != currency) reject();
  return *found;
}

std::vector<Date> read_ore_schedule(const XmlElement& data, finance::BusinessDays& days) {
  data.allow({}, {"Rules", "Dates"});
  std::vector<Date> dates;
  for (const XmlElement& rules : data.all("Rules")) {
    if (!rules.empty()) std::ranges::copy(dates_by_rule(rules, days), std::back_inserter(dates));
  }
  for (const XmlElement& list : data.all("Dates")) {
    list.allow({"Dates", "Calendar", "Convention", "Tenor", "EndOfMonth"});
    list["Dates"].allow({}, {"Date"});
    if (!list.empty()) days = list["Calendar"].calendar();
    for (const XmlElement& date : list["Dates"].all("Date"))
      dates.push_back(days.adjust(date.date(), list["Convention"].roll(Roll::modified_following)));
  }
  std::ranges::sort(dates);
  dates.erase(std::ranges::unique(dates).begin(), dates.end());
  return dates;
}

std::vector<double> read_stepped(const std::vector<XmlElement>& values, const std::vector<Date>& dates) {
  require(!values.empty(), "a list of notionals, rates or strikes is empty");
  const std::size_t periods = dates.size() - 1;
  const auto has_date = [](const XmlElement& value) { return !value.attribute("startDate").empty(); };
  std::vector<double> list;
  if (std::ranges::none_of(values, has_date)) {
    require(values.size() <= periods, "it has {} of {} for {} periods", values.size(), values[0].name(),
            periods);
    for (const XmlElement& value : values) list.push_back(value.number());
    if (list.size() > 1) list.resize(periods, list.back());
    return list;
  }
  require(std::all_of(values.begin() + 1, values.end(), has_date),
          "each {} after the first needs a startDate, or none", values[0].name());
  list.resize(periods);
  Date before{};
  for (const XmlElement& value : values) {
    const Date start = has_date(value) ? read_ore_date("startDate", value.attribute("startDate")) : Date{};
    require(&value == values.data() || start > before, "the startDate of each {} must be after the last",
            value.name());
    before = start;
    std::fill(list.begin() + (std::lower_bound(dates.begin(), dates.end() - 1, start) - dates.begin()),
              list.end(), value.number());
  }
  return list;
}

Leg read_ore_leg(const XmlElement& data, std::string_view currency, bool has_side) {
  data.expect("LegType", {"fixed", "floating"});
  if (data.need("Currency").text() != currency) data["Currency"].reject();
  const bool is_fixed = normalized(data.need("LegType").text()) == "fixed";
  data.allow({"LegType", "Payer", "Currency", "Notionals", "DayCounter", "PaymentConvention", "PaymentLag",
              "PaymentCalendar", "ScheduleData", is_fixed ? "FixedLegData" : "FloatingLegData"});
  finance::BusinessDays days;
  Leg leg{.paid = has_side && data.need("Payer").flag(),
          .dates = read_ore_schedule(data.need("ScheduleData"), days),
          .day_count = day_count_of(data.need("DayCounter"))};
  require(leg.dates.size() > 1, "a leg's schedule has no period");
  if (!data["PaymentCalendar"].empty()) days = data["PaymentCalendar"].calendar();
  const int lag = data["PaymentLag"].days();
  const Roll roll = data["PaymentConvention"].roll(Roll::following);
  leg.payments.reserve(leg.dates.size() - 1);
  for (const Date end : std::span(leg.dates).subspan(1))
    leg.payments.push_back(lag == 0 ? days.adjust(end, roll) : days.advance(end, lag));

  const XmlElement notionals = data.need("Notionals");
  notionals.allow({"Exchanges"}, {"Notional"});
  for (const char* name :
       {"NotionalInitialExchange", "NotionalFinalExchange", "NotionalAmortizingExchange"}) {
    if (notionals["Exchanges"][name].flag()) notionals["Exchanges"][name].reject();
  }
  leg.notionals = read_stepped(notionals.all("Notional"), leg.dates);
  if (std::ranges::min(leg.notionals) < 0) throw Unsupported("a negative Notional");
  if (is_fixed) {
    const XmlElement fixed = data.need("FixedLegData");
    fixed.allow({"Rates"});
    fixed["Rates"].allow({}, {"Rate"});
    leg.rates = read_stepped(fixed.need("Rates").all("Rate"), leg.dates);
  } else {
    read_floating_data(data.need("FloatingLegData"), currency, leg);
  }
  return leg;
}

}  // namespace gridstride::io
