#include "finance/script/language/literals.hpp"

#include <charconv>

#include "finance/script/language/tokens.hpp"

namespace gridstride::finance::script::language {
namespace {

/// Reads text that is nothing but a few digits.
std::optional<unsigned> digits_literal(std::string_view text) {
  if (text.empty() || text.size() > 4) return {};
  unsigned value = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return {};
    value = 10 * value + (digit - '0');
  }
  return value;
}

}  // namespace

double number_literal(std::string_view token) {
  std::string text(token);
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (std::size_t i = 1; i + 1 < token.size(); ++i) {
    if (token[i] == '_' && is_digit(token[i - 1]) && is_digit(token[i + 1])) text[i] = ' ';
  }
  std::erase(text, ' ');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) {
    refuse("{} is not a decimal number; a time is in years, and a tenor needs quotes", excerpt(token));
  }
  if (error != std::errc{}) refuse("the number {} is out of range", excerpt(token));
  if (text[0] == '0' && value != 0 && text.find_first_of(".eE") == std::string::npos) {
    refuse("the number {} cannot start with 0; a date is written as date(2027, 6, 1)", excerpt(token));
  }
  return value;
}

std::string string_literal(std::string_view token) {
  const std::string_view prefix = token.substr(0, token.find_first_of("'\""));
  const bool raw = prefix == "r" || prefix == "R";
  require(raw || prefix.empty() || prefix == "u" || prefix == "U",
          "a string with the prefix {} is not allowed", prefix);
  token.remove_prefix(prefix.size());
  const std::size_t quotes = token.size() >= 6 && token[1] == token[0] ? 3 : 1;
  token = token.substr(quotes, token.size() - 2 * quotes);
  std::string text;
  for (std::size_t i = 0; i < token.size(); ++i) {
    if (token[i] == '\\' && !raw) {
      ++i;
      require(token[i] == '\\' || token[i] == '\'' || token[i] == '"',
              "in a string, a backslash is allowed only before a quote or another backslash");
    }
    text += token[i];
  }
  return text;
}

std::optional<Date> date_literal(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return {};
  const auto year = digits_literal(text.substr(0, 4));
  const auto month = digits_literal(text.substr(5, 2));
  const auto day = digits_literal(text.substr(8, 2));
  if (!year || !month || !day) return {};
  const Date date{std::chrono::year(static_cast<int>(*year)), std::chrono::month(*month),
                  std::chrono::day(*day)};
  require(date.ok(), "there is no such date as {}", text);
  return date;
}

std::optional<double> tenor_literal(std::string_view text) {
  if (text.empty()) return {};
  const auto count = digits_literal(text.substr(0, text.size() - 1));
  if (!count) return {};
  if (text.back() == 'Y' || text.back() == 'y') return *count;
  if (text.back() == 'M' || text.back() == 'm') return *count / 12.0;
  return {};
}

}  // namespace gridstride::finance::script::language
