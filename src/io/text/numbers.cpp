#include "io/text/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "core/require.hpp"
#include "io/text/units.hpp"

namespace gridstride::io {
namespace {

constexpr std::size_t max_number_length = 100;
constexpr std::string_view digits = "0123456789";

struct TenorUnit {
  std::string_view names;
  int size;
  int per_year;
};
constexpr auto tenor_units = std::to_array<TenorUnit>(
    {{"y yr year", 1, 1}, {"m mo mth month", 1, 12}, {"w wk week", 7, 365}, {"d day", 1, 365}});

template <class Number>
std::optional<Number> parse_exactly(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

/// Whether the separators in `whole` stand where they would between thousands, or between India's lakhs.
bool well_grouped(std::string_view whole, char separator) {
  std::size_t at = whole.rfind(separator);
  if (at == std::string_view::npos) return true;
  if (whole.size() - at != 4 || whole.starts_with('0')) return false;
  for (whole = whole.substr(0, at); (at = whole.rfind(separator)) != std::string_view::npos;
       whole = whole.substr(0, at)) {
    if (whole.size() - at != 3 && whole.size() - at != 4) return false;
  }
  return !whole.empty() && whole.size() <= 3;
}

}  // namespace

std::optional<double> parse_decimal(std::string_view text) {
  if (text.size() > max_number_length) return std::nullopt;
  if (const auto usual = parse_exactly<double>(text); usual && std::isfinite(*usual)) return usual;
  std::string plain = replaced(replaced(std::string(trim(text)), {"\u2212", "\u2013"}, "-"), {","}, ".");
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  const auto value = parse_exactly<double>(plain);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

double parse_number(std::string_view key, std::string_view text) {
  const auto number = parse_decimal(text);
  const auto amount = parse_amount(text, '.');
  if (number && amount && *number != *amount)
    refuse("{} is '{}', which could be {} or {}; write one of those", key, excerpt(text), *number, *amount);
  if (number || amount) return number ? *number : *amount;
  refuse("{} is '{}'; it must be a finite number", key, excerpt(text));
}

std::optional<double> parse_amount(std::string_view text, char mark) {
  if (text.size() > max_number_length) return std::nullopt;
  if (is_digits(text)) return parse_decimal(text);
  std::string plain(trim(replaced(std::string(text), {"$", "\u20AC", "\u00A3", "\u00A5"}, "")));
  if (plain.starts_with('(') && plain.ends_with(')'))
    plain = fmt::format("-{}", trim(plain.substr(1, plain.size() - 2)));
  if (plain.ends_with('-')) plain = fmt::format("-{}", plain.substr(0, plain.size() - 1));
  const char separator = mark == '.' ? ',' : '.';
  plain = replaced(plain, {" ", "\u00A0", "\u202F", "\u2009", "'", "\u2019", "_"}, mark == '.' ? "," : ".");

  const std::size_t first = std::min(plain.find_first_of(digits), plain.find(mark));
  if (first == std::string::npos) return std::nullopt;
  const std::size_t end = std::min(plain.find_first_of({mark, 'e', 'E'}, first), plain.size());
  const bool stray = plain.find(separator) < first || plain.find(separator, end) != std::string::npos;
  if (stray || !well_grouped(std::string_view(plain).substr(first, end - first), separator))
    return std::nullopt;
  std::erase(plain, separator);
  return parse_decimal(plain);
}

std::string expand_magnitude(std::string_view text) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
  const std::string typed = normalized(text);
  const std::size_t first = std::min(typed.find_first_of(letters), typed.size());
  const std::size_t end = std::min(typed.find_first_not_of(letters, first), typed.size());
  const std::string_view whole = typed;
  const std::string_view word = whole.substr(first, end - first);
  const Unit scale = word == "b" ? Unit::billions : magnitude_named(word);
  if (scale == Unit::none || whole.find_first_of(digits, end) != std::string_view::npos)
    return std::string(text);
  const int exponent = 3 * (1 + static_cast<int>(scale) - static_cast<int>(Unit::thousands));
  return fmt::format("{}e{}{}", trim(whole.substr(0, first)), exponent, whole.substr(end));
}

std::optional<double> parse_rate(std::string_view text) {
  const std::string typed = normalized(text);
  for (const auto& [unit, exponent] : {std::pair<std::string_view, int>{"%", 2}, {"bp", 4}, {"bps", 4}}) {
    if (!typed.ends_with(unit)) continue;
    const std::string_view number = trim(std::string_view(typed).substr(0, typed.size() - unit.size()));
    const std::size_t mark = std::min(number.find('e'), number.size());
    const std::optional<double> power = mark == number.size() ? 0 : parse_decimal(number.substr(mark + 1));
    if (!power) return std::nullopt;
    // Moving the decimal point in the text gives the same bits as typing the decimal; dividing would not.
    return parse_decimal(fmt::format("{}e{}", number.substr(0, mark), *power - exponent));
  }
  return parse_decimal(typed);
}

std::optional<finance::Tenor> parse_tenor(std::string_view text) {
  if (text.size() > max_number_length) return std::nullopt;
  const std::string typed = replaced(normalized(text), {" ", "\u00A0", "_", "\n", "\r"}, "");
  if (typed == "sw") return finance::Tenor{7.0 / 365, true};  // Brokers call the first week "spot week".
  finance::Tenor tenor{.in_days = true};
  for (std::string_view rest = typed; !rest.empty();) {
    const std::size_t unit_at = std::min(rest.find_first_not_of("0123456789.,"), rest.size());
    const std::size_t next = std::min(rest.find_first_of(digits, unit_at), rest.size());
    const auto count = parse_decimal(rest.substr(0, unit_at));
    std::string_view unit = rest.substr(unit_at, next - unit_at);
    if (unit.starts_with('-')) unit.remove_prefix(1);
    if (unit.ends_with('s')) unit.remove_suffix(1);
    const auto* const known = std::ranges::find_if(
        tenor_units, [&](const TenorUnit& each) { return is_one_of(unit, split(each.names)); });
    if (!count || known == tenor_units.end()) return std::nullopt;
    tenor.years += *count * known->size / known->per_year;
    tenor.in_days = tenor.in_days && known->per_year == 365;
    rest.remove_prefix(next);
  }
  return typed.empty() ? std::nullopt : std::optional(tenor);
}

std::uint64_t parse_count_up_to(std::uint64_t most, std::string_view key, std::string_view text) {
  std::optional<std::uint64_t> count = parse_exactly<std::uint64_t>(trim(text));
  if (!count) {
    const double value = parse_amount(text, '.').value_or(-1);
    require(value >= 0 && value == std::floor(value),
            "{} is '{}'; it must be a whole number, and not negative", key, excerpt(text));
    if (value <= 0x1p53) count = static_cast<std::uint64_t>(value);
  }
  if (!count || *count > most) refuse("{} is {}, which is too large", key, excerpt(text));
  return *count;
}

}  // namespace gridstride::io
