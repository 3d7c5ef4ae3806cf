/// Words as people type them.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gridstride/equity.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::io {

/// Without the blanks at either end, no-break spaces included.
std::string_view trim(std::string_view text);

/// Returns the text trimmed and in lower case.
std::string normalized(std::string_view text);

/// Puts `fresh` wherever the text has one of `olds`.
std::string replaced(std::string text, std::initializer_list<std::string_view> olds, std::string_view fresh);

/// Returns the runs of letters and digits, in lower case. A percent sign is a word too.
std::vector<std::string> words_of(std::string_view text);
/// Joins those words. That is how names are compared: "Buy/Sell" is "buysell".
std::string squeezed(std::string_view text);

using Names = std::span<const std::string_view>;
/// Splits a list, such as a long one of names with a space between each two. Empty parts are kept.
std::vector<std::string_view> split(std::string_view list, char separator = ' ');
bool is_one_of(std::string_view name, Names names);
inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return is_one_of(name, Names(names));
}
/// Whether a text is one digit or more, and nothing else.
bool is_digits(std::string_view text);

/// Whether a cell is empty, or says that there is no value.
bool is_blank(std::string_view cell);
/// Whether it is what a spreadsheet shows for a formula that failed, such as #N/A or #REF!.
bool is_error_value(std::string_view cell);

/// Turns control characters into escapes, so that the text fits one line of a terminal.
std::string printable(std::string_view text);

/// Returns the start of a long text, to quote in a message.
std::string excerpt(std::string_view text, std::size_t length = 60);

/// Returns the known word that `word` is a slip for, if it is near enough to one.
std::optional<std::string_view> likely_meant(std::string_view word, std::span<const std::string_view> known);

/// Returns "did you mean 'x'?", or else the list of known words.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

/// The names of an enumeration's values, in order, as files, flags and reports spell them.
template <class Enum>
inline constexpr std::array<std::string_view, 0> names_of{};
template <>
inline constexpr auto names_of<Precision> = std::to_array<std::string_view>({"f32", "f64"});
template <>
inline constexpr auto names_of<Scheme> = std::to_array<std::string_view>({"predictor-corrector", "euler"});
template <>
inline constexpr auto names_of<Sampler> = std::to_array<std::string_view>({"philox", "sobol"});
template <>
inline constexpr auto names_of<Greeks> = std::to_array<std::string_view>({"none", "delta", "all"});
template <>
inline constexpr auto names_of<Method> =
    std::to_array<std::string_view>({"monte-carlo", "finite-differences", "exact", "quoted"});
template <>
inline constexpr auto names_of<TradeType> = std::to_array<std::string_view>(
    {"swaption", "swap", "cap", "floor", "bermudan", "straddle", "collar", "fra", "cancellable", "script"});
template <>
inline constexpr auto names_of<Side> = std::to_array<std::string_view>({"payer", "receiver"});

template <>
inline constexpr auto names_of<Index> = std::to_array<std::string_view>(
    {"sofr", "estr", "sonia", "tona", "saron", "fedfunds", "euribor3m", "euribor6m"});
template <>
inline constexpr auto names_of<QuoteKind> = std::to_array<std::string_view>(
    {"swap", "deposit", "future", "average-future", "fra", "basis-swap", "zero-rate"});
template <>
inline constexpr auto names_of<Frequency> =
    std::to_array<std::string_view>({"annual", "semiannual", "quarterly", "monthly"});
template <>
inline constexpr auto names_of<DayCount> =
    std::to_array<std::string_view>({"act/360", "act/365", "act/act", "30/360", "30e/360"});
template <>
inline constexpr auto names_of<Stub> =
    std::to_array<std::string_view>({"short-front", "long-front", "short-back", "long-back"});
template <>
inline constexpr auto names_of<Settlement> =
    std::to_array<std::string_view>({"physical", "cash", "par-yield"});
template <>
inline constexpr auto names_of<Payment::Kind> =
    std::to_array<std::string_view>({"fixed", "floating", "caplet", "floorlet", "premium"});

template <>
inline constexpr auto names_of<OptionType> = std::to_array<std::string_view>(
    {"european", "digital", "asian", "barrier", "bermudan", "american", "script"});
template <>
inline constexpr auto names_of<OptionSide> = std::to_array<std::string_view>({"call", "put"});
template <>
inline constexpr auto names_of<Average> = std::to_array<std::string_view>({"arithmetic", "geometric"});
template <>
inline constexpr auto names_of<Knock> =
    std::to_array<std::string_view>({"down-out", "up-out", "down-in", "up-in"});
template <>
inline constexpr auto names_of<Combine> = std::to_array<std::string_view>({"sum", "best", "worst"});
template <>
inline constexpr auto names_of<Monitoring> = std::to_array<std::string_view>({"discrete", "continuous"});

template <class Enum>
std::string_view name_of(Enum value) {
  return names_of<Enum>[static_cast<std::size_t>(value)];
}

/// The position of `word` among `known`, in any letter case and with any blanks, hyphens and underscores, or
/// by another usual name. Refuses any other word, as a value of `key`.
std::size_t choose(std::string_view key, std::string_view word, std::span<const std::string_view> known);

/// Reads true, yes, y or 1, or their opposites. Refuses any other word, as a value of `key`.
bool parse_flag(std::string_view key, std::string_view word);

/// The code of the major currency that a text names by its code or its sign, such as "USD". Otherwise
/// nothing.
std::string currency_named(std::string_view text);

/// Returns a name such as "SOFR" or "EURIBOR6M".
std::string index_name(Index index);
/// The squeezed names that an index goes by in files, such as "usdsofr". "USD-SOFR-3M" is another index.
Names names_of_index(Index index);
std::optional<Index> index_named(std::string_view label);
/// Takes any of those names, and refuses another as a value of `key`.
Index parse_index(std::string_view key, std::string_view label);

template <class Enum>
Enum choose(std::string_view key, std::string_view word) {
  return static_cast<Enum>(choose(key, word, names_of<Enum>));
}

}  // namespace gridstride::io
