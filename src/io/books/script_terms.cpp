#include "io/books/script_terms.hpp"

#include <algorithm>
#include <cmath>

#include "io/books/option_dates.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using TermList = std::vector<ScriptTerm>;

constexpr int max_evenly_spaced = 100'000;

/// Reads one value of a cell, where a spreadsheet's TRUE is a flag and quotes around a name are optional.
NestedValue single_in_cell(std::string_view text) {
  text = trim(text);
  if (is_one_of(normalized(text), {"true", "false"})) return {NestedValue::Kind::flag, normalized(text)};
  if (text.size() > 2 && text.find_first_of("'\"") == 0 && text.back() == text.front())
    text = text.substr(1, text.size() - 2);
  require(
      text.find_first_of("[]{}") == std::string_view::npos,
      "terms has '{}'; for a schedule or a list of lists, write all the terms between braces, as in a job",
      excerpt(text));
  return {NestedValue::Kind::text, std::string(text)};
}

/// Reads a text such as "coupon=4; dates=0.5|1.0". A list of one has brackets around it, or a bar after it.
NestedValue terms_in_cell(std::string_view cell) {
  NestedValue terms{NestedValue::Kind::table};
  for (const std::string_view item : split(is_blank(cell) ? "" : cell, ';')) {
    if (trim(item).empty()) continue;
    const std::vector sides = split(item, '=');
    require(sides.size() == 2 && !trim(sides[0]).empty(),
            "terms has '{}'; write each as name=value, with a semicolon between terms and a bar, |, between "
            "the items of a list",
            excerpt(trim(item)));
    const std::string_view text = trim(sides[1]);
    NestedValue term{NestedValue::Kind::list};
    if (text.starts_with('[') || text.find('|') != std::string_view::npos) {
      for (const std::string_view part : list_in(text)) term.items.push_back(single_in_cell(part));
    } else {
      term = single_in_cell(text);
    }
    term.key = trim(sides[0]);
    terms.items.push_back(std::move(term));
  }
  return terms;
}

/// Returns `count` times in years that end at `last`. They start at `first`, or else one step after today.
std::vector<Moment> evenly_spaced(const TradeFields& schedule) {
  for (const std::string_view key : {"frequency", "calendar", "roll"})
    require(!schedule.says(key), "give a count or a {}, and not both", key);
  const auto years = [&](std::string_view key) {
    const std::optional<finance::Tenor> tenor = schedule.tenor(key);
    if (!tenor) refuse("a count needs its {} in years; dates go with a frequency", key);
    return tenor->years;
  };
  const int count = parse_count<int>("count", schedule["count"]);
  const bool has_first = schedule.says("first");
  const int steps = has_first ? count - 1 : count;
  require(steps >= 1 && count <= max_evenly_spaced, "count is {}; it must be from {} to {}", count,
          has_first ? 2 : 1, max_evenly_spaced);
  const double first = has_first ? years("first") : 0;
  const double last = years("last");
  require(first < last, "its last is not after {}", has_first ? "its first" : "today");
  std::vector<Moment> times;
  for (int k = has_first ? 0 : 1; k < steps; ++k) times.push_back({first + ((last - first) * k / steps)});
  times.push_back({last});
  return times;
}

class TermReader {
 public:
  TermReader(const TradeFields& fields, const BookMarket& market, std::int64_t& room,
             GroupedWarnings& warnings)
      : fields_(fields), market_(market), room_(room), warnings_(warnings) {}

  // NOLINTNEXTLINE(misc-no-recursion): the parsers limit the depth
  ScriptTerm read(const NestedValue& value) {
    take_room(1);
    if (value.kind == NestedValue::Kind::flag) return {value.text == "true"};
    if (value.kind == NestedValue::Kind::table) return {read_schedule(value)};
    // JSON has infinity only as a text.
    if (is_one_of(value.text, {"inf", "-inf"})) return {value.text == "inf" ? HUGE_VAL : -HUGE_VAL};
    if (value.kind == NestedValue::Kind::number) return {parse_number("it", value.text)};
    if (value.kind == NestedValue::Kind::text) return read_text(value.text);
    TermList list;
    list.reserve(value.items.size());
    for (const NestedValue& item : value.items) list.push_back(read(item));
    return {std::move(list)};
  }

 private:
  void take_room(std::int64_t values) {
    room_ -= values;
    require(room_ >= 0, "the book's terms have more than {} values", max_term_values);
  }

  /// An asset's name comes first, since it may look like a number or a tenor, as 7203 and 3M do.
  [[nodiscard]] ScriptTerm read_text(const std::string& text) const {
    require(!is_blank(text) && !is_error_value(text), "a value is missing{}",
            text.empty() ? "" : fmt::format(", as '{}' shows", excerpt(text)));
    if (std::ranges::count(market_.shares, text, &BookMarket::Share::name) > 0) return {text};
    if (parse_amount(text, '.') || parse_amount(text, ','))
      return {read_amount("its value", text, fields_.decimal_marks)};
    if (const std::optional<double> rate = parse_rate(text)) return {*rate};
    if (is_date(text)) return {fields_.dates.parse("its date", text)};
    if (trim(text).find_first_of("0123456789+-.") != 0) return {text};
    const std::optional<finance::Tenor> tenor = parse_tenor(text);
    if (!tenor) refuse("'{}' is not a number, a date, a tenor or an asset's name", excerpt(text));
    require(!text.ends_with('m'), "'{}' could be months or millions; write M for months, or e6 for millions",
            excerpt(text));
    return {tenor->years};
  }

  TermList read_schedule(const NestedValue& table) {
    constexpr auto keys =
        std::to_array<std::string_view>({"first", "last", "frequency", "count", "calendar", "roll"});
    TradeFields schedule{.values = {{"id", std::string(fields_["id"])}}, .dates = fields_.dates};
    for (const NestedValue& item : table.items) {
      require(is_one_of(item.key, keys), "a table among the terms is a schedule, which has no key '{}'; {}",
              excerpt(item.key), suggestion(item.key, keys));
      require(item.is_single(), "its {} must be one string, number or date", item.key);
      schedule.values[item.key] = item.text;
    }
    require(schedule.says("frequency") || schedule.says("count"), "a schedule needs a frequency or a count");
    // Plain years stay off the market's calendar.
    const bool in_years = !schedule.says("calendar") && parse_decimal(schedule["last"]) &&
                          (!schedule.says("first") || parse_decimal(schedule["first"]));
    const BookMarket undated{};
    const std::vector moments = schedule.says("count")
                                    ? evenly_spaced(schedule)
                                    : read_regular_dates(schedule, in_years ? undated : market_, warnings_);
    take_room(std::ssize(moments));
    TermList list(moments.size());
    for (std::size_t k = 0; k < list.size(); ++k) {
      list[k].value = moments[k].time;
      if (const std::optional<Date> date = moments[k].date) list[k].value = *date;
    }
    return list;
  }

  const TradeFields& fields_;
  const BookMarket& market_;
  std::int64_t& room_;
  GroupedWarnings& warnings_;
};

}  // namespace

NestedValue nested_field(const TradeFields& fields, std::string_view key) {
  if (fields.table != nullptr) return fields.table->nested(key);
  const std::string_view text = fields[key];
  return text.starts_with('{') ? parse_inline_table(key, text) : NestedValue{.text = std::string(text)};
}

std::map<std::string, ScriptTerm> read_script_terms(const TradeFields& fields, const NestedValue* defaults,
                                                    const BookMarket& market, std::int64_t& room,
                                                    GroupedWarnings& warnings) {
  NestedValue table = nested_field(fields, "terms");
  if (table.kind == NestedValue::Kind::text) table = terms_in_cell(table.text);
  require(table.kind == NestedValue::Kind::table, "terms must be a table, such as {{ strike = 100 }}");
  for (const NestedValue& item :
       defaults != nullptr ? std::span(defaults->items) : std::span<const NestedValue>()) {
    if (table.find(item.key) == nullptr) table.items.push_back(item);
  }
  TermReader reader(fields, market, room, warnings);
  std::map<std::string, ScriptTerm> terms;
  for (const NestedValue& item : table.items) {
    located(fmt::format("term '{}'", excerpt(item.key)),
            [&] { require(terms.emplace(item.key, reader.read(item)).second, "it is given twice"); });
  }
  return terms;
}

}  // namespace gridstride::io
