#include "io/books/trade_fields.hpp"

#include <algorithm>

#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Leaves out empty parts, and the quotes that a Python list has around each.
std::vector<std::string_view> parts_between(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::string_view part : split(text, separator)) {
    part = trim(part);
    if (part.size() > 2 && part.find_first_of("'\"") == 0 && part.back() == part.front())
      part = part.substr(1, part.size() - 2);
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

}  // namespace

std::string_view TradeFields::operator[](std::string_view key) const {
  const auto found = values.find(key);
  return found == values.end() ? std::string_view() : found->second;
}

std::string_view TradeFields::given(std::string_view key) const {
  require(!(*this)[key].empty(), "{} is missing", key);
  return (*this)[key];
}

std::vector<std::string_view> list_in(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::string_view> parts;
  while (!trim(text).empty()) {
    const std::size_t end =
        std::ranges::find_if(text, [](char c) { return c == ';' || c == '|'; }) - text.begin();
    parts.push_back(trim(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::vector<std::string_view> TradeFields::list(std::string_view key) const {
  const std::string_view text = (*this)[key];
  return text.empty() || is_blank(text) ? std::vector<std::string_view>() : list_in(text);
}

std::vector<std::string_view> TradeFields::items(std::string_view key,
                                                 const std::function<bool(std::string_view)>& is_item) const {
  std::vector whole = list(key);
  if (whole.size() != 1 || (*this)[key].find_first_of(";|") != std::string_view::npos) return whole;
  for (const char separator : {',', ' '}) {
    std::vector parts = parts_between(whole[0], separator);
    if (parts == whole || parts.empty() || !std::ranges::all_of(parts, is_item)) continue;
    if (!is_item(whole[0])) return parts;
    require(separator == ',' && decimal_marks.size() == 1,
            "{} '{}' could be one value or several; put a bar, |, after each", key, excerpt(whole[0]));
    return decimal_marks == "," ? whole : parts;
  }
  return whole;
}

std::vector<std::pair<std::string_view, std::string_view>> TradeFields::pairs(std::string_view key) const {
  if ((*this)[key].find('=') == std::string_view::npos) return {};
  const auto is_pair = [](std::string_view text) { return std::ranges::count(text, '=') == 1; };
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (const std::string_view item : items(key, is_pair)) {
    const std::vector sides = parts_between(item, '=');
    require(
        is_pair(item) && sides.size() == 2,
        "{} has '{}'; each of its items must have an equals sign between two values, and a bar, |, after it",
        key, excerpt(item));
    found.emplace_back(sides[0], sides[1]);
  }
  return found;
}

double TradeFields::amount(std::string_view key) const {
  return read_amount(key, given(key), decimal_marks);
}

std::optional<finance::Tenor> TradeFields::tenor(std::string_view key) const {
  return tenor_unless_date(key, given(key));
}

std::optional<finance::Tenor> tenor_unless_date(std::string_view key, std::string_view text) {
  const auto number = parse_decimal(text);
  // A spreadsheet's serial number is a date too.
  if (number.value_or(1e4) >= 1e4 && is_date(text)) return std::nullopt;
  const auto found = number ? finance::Tenor{*number} : parse_tenor(text);
  require(found.has_value(), "{} '{}' is not a time; write years, such as 2.5, or 30M, 10Y or a date", key,
          excerpt(text));
  return found;
}

double TradeFields::notional(std::string_view position) const {
  const bool is_one = has("notional") && list("notional").size() < 2;
  const double size =
      is_one ? read_amount("notional", expand_magnitude(given("notional")), decimal_marks) : 1;
  if (position.empty()) return size;
  const std::optional<int> sign = sign_of_position(position);
  if (!sign) refuse("unknown position '{}'; expected one of: buy, sell, long, short", excerpt(position));
  require(size >= 0, "the notional is negative and the position is '{}'; give the sign in only one of them",
          position);
  return *sign * size;
}

TradeNetting TradeFields::netting() const {
  return {std::string(trim((*this)["netting_set"])), std::string(trim((*this)["counterparty"]))};
}

std::optional<int> sign_of_position(std::string_view word) {
  if (is_one_of(normalized(word), {"buy", "bought", "long", "b", "l"})) return 1;
  return is_one_of(normalized(word), {"sell", "sold", "short", "s"}) ? std::optional(-1) : std::nullopt;
}

double read_amount(std::string_view key, std::string_view text, std::string_view decimal_marks) {
  const auto with_point = parse_amount(text, '.');
  const auto with_comma = parse_amount(text, ',');
  if (with_point && with_comma && *with_point != *with_comma) {
    require(decimal_marks.size() == 1,
            "{} '{}' could be {} or {}; write it without a separator, or with another number of decimals",
            key, text, *with_point, *with_comma);
    return decimal_marks == "." ? *with_point : *with_comma;
  }
  if (with_point) return *with_point;
  if (with_comma) return *with_comma;
  refuse("{} '{}' is not a number", key, excerpt(text));
}

double read_price(std::string_view key, std::string_view text, std::string_view decimal_marks, double spot) {
  for (const char mark : decimal_marks) {
    const double price = parse_amount(text, mark).value_or(0);
    if (price > spot / 10 && price < spot * 10) return price;
  }
  return read_amount(key, text, decimal_marks);
}

void OneValue::check(std::string_view value) {
  if (is_blank(value)) return;
  if (value_.empty()) value_ = value;
  require(normalized(value) == normalized(value_), "its {} is {}, and not {}; {}", key_, excerpt(value),
          excerpt(value_), reason_);
}

void check_currency(const TradeFields& fields, OneValue& currency) {
  const std::string_view given = fields["currency"];
  // The cell is a code, or a sign alone.
  const bool is_sign = std::ranges::none_of(given, [](unsigned char c) { return std::isalpha(c) != 0; });
  currency.check(is_sign && !currency_named(given).empty() ? currency_named(given) : given);
  for (const std::string& stated : fields.stated_currencies) currency.check(stated);
  // Several currencies share a sign, so one counts only where the trade names no currency.
  if (!is_blank(given)) return;
  for (const std::string_view key : {"notional", "strike"}) currency.check(currency_named(fields[key]));
}

}  // namespace gridstride::io
