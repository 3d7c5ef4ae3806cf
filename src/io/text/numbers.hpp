/// Numbers as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "finance/market/calendar.hpp"

namespace gridstride::io {

/// A finite number with a point or a comma as its decimal mark, and no separators between thousands.
std::optional<double> parse_decimal(std::string_view text);

/// Reads a decimal that may have separators between thousands. Refuses anything else, and "1,000", as a value
/// of `key`.
double parse_number(std::string_view key, std::string_view text);

/// An amount that may have separators between thousands, a currency sign, and brackets for a negative.
/// `mark` is '.' or ','.
std::optional<double> parse_amount(std::string_view text, char mark);

/// An amount such as "10m", "10MM", "500k" or "1.2bn" with an exponent for its letters, as parse_amount()
/// reads.
std::string expand_magnitude(std::string_view text);

/// A decimal, or a number with "%" or "bp" after it.
std::optional<double> parse_rate(std::string_view text);

/// Reads a number and a unit: "10Y", "6 Mo", "1.5 Month", "1Y6M", "2W". A day is 1 / 365 of a year.
std::optional<finance::Tenor> parse_tenor(std::string_view text);

/// A whole number such as "250000", "1_000_000" or "1e6". Refuses anything else, as a value of `key`.
std::uint64_t parse_count_up_to(std::uint64_t most, std::string_view key, std::string_view text);

template <class Integer>
Integer parse_count(std::string_view key, std::string_view text) {
  return static_cast<Integer>(parse_count_up_to(std::numeric_limits<Integer>::max(), key, text));
}

}  // namespace gridstride::io
