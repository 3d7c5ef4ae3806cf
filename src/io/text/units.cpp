#include "io/text/units.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using Words = std::span<const std::string>;

constexpr std::size_t longest_unit = 5;  // words, as in "basis points per business day"
constexpr auto unit_names = std::to_array<std::pair<std::string_view, Unit>>({
    {"decimal", Unit::decimal},
    {"decimals", Unit::decimal},
    {"%", Unit::percent},
    {"pct", Unit::percent},
    {"percent", Unit::percent},
    {"bp", Unit::basis_points},
    {"bps", Unit::basis_points},
    {"basispoints", Unit::basis_points},
    {"y", Unit::years},
    {"yrs", Unit::years},
    {"years", Unit::years},
    {"months", Unit::months},
    {"weeks", Unit::weeks},
    {"days", Unit::days},
    {"m", Unit::months},
});

/// The words by which titles speak of a file's rates.
constexpr auto rate_subjects = std::to_array<std::string_view>(
    {"rate",   "rates",  "quote",   "quotes",    "vol",    "vols",  "volatility", "volatilities", "value",
     "values", "fixing", "fixings", "yield",     "yields", "unit",  "units",      "strike",       "strikes",
     "sofr",   "estr",   "ester",   "\u20ACstr", "swap",   "swaps", "curve",      "figures"});

/// The unit that the words spell exactly. A rate's may go on to say "a year" or "a day".
Unit unit_spelt(Words words) {
  constexpr auto yearly = std::to_array<std::string_view>(
      {"", "pa", "perannum", "yr", "year", "peryear", "ayear", "annualised", "annualized"});
  constexpr auto daily = std::to_array<std::string_view>({"d", "day", "perday", "aday", "perbusinessday"});
  const std::string text = fmt::to_string(fmt::join(words, ""));
  for (const auto& [name, unit] : unit_names) {
    if (!text.starts_with(name)) continue;
    const std::string_view rest = std::string_view(text).substr(name.size());
    if (rest.empty() || (is_rate_unit(unit) && is_one_of(rest, yearly))) return unit;
    if (unit == Unit::basis_points && is_one_of(rest, daily)) return Unit::basis_points_a_day;
  }
  return magnitude_named(text);
}

/// The longest unit that the words start with.
Unit leading_unit(Words words) {
  for (std::size_t count = std::min(words.size(), longest_unit); count > 0; --count) {
    if (const Unit unit = unit_spelt(words.first(count)); unit != Unit::none) return unit;
  }
  return Unit::none;
}

}  // namespace

Unit stated_rate_unit(std::string_view text) {
  constexpr auto other_quantities = std::to_array<std::string_view>(
      {"change", "changes", "chg", "shift", "shifts", "spread", "spreads", "bump", "move", "moves", "range",
       "shock", "shifted", "bumped", "margin", "error", "tolerance"});
  // A bracket or a comma introduces a unit as the word "in" does.
  std::string marked;
  for (const char c : text)
    marked += c == '(' || c == '[' || c == ',' ? std::string(" in ") : std::string(1, c);
  const std::vector<std::string> words = words_of(marked);
  bool of_subject = true;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool introduced =
        at == 0 ? words.size() == 1 : words[at - 1] == "in" || is_one_of(words[at - 1], rate_subjects);
    const bool of_other = at + 1 < words.size() && is_one_of(words[at + 1], other_quantities);
    const Unit unit = leading_unit(Words(words).subspan(at));
    if (is_rate_unit(unit) && of_subject && introduced && !of_other) return unit;
    // The unit is that of the last quantity that was named, or of the whole if it opens the text.
    if (is_one_of(words[at], rate_subjects)) {
      of_subject = true;
    } else if (is_one_of(words[at], other_quantities) ||
               (at == 0 && words[at] != "in" && words[at] != "all")) {
      of_subject = false;
    }
  }
  return Unit::none;
}

Unit title_rate_unit(const Table& table) {
  std::set<Unit> stated;
  for (const Row& title : table.titles) stated.insert(stated_rate_unit(title.text()));
  stated.erase(Unit::none);
  return stated.size() == 1 ? *stated.begin() : Unit::none;
}

bool is_rate_unit(Unit unit) {
  return unit >= Unit::decimal && unit <= Unit::basis_points_a_day;
}

Heading parse_heading(std::string_view text) {
  // An aside may speak of the whole table, as in "Tenor (rates in %)".
  if (const std::size_t open = text.find('('); open != std::string_view::npos && open > 0) {
    const std::vector<std::string> aside = words_of(text.substr(open));
    const bool of_rates = aside.size() > 2 && is_one_of(aside[0], rate_subjects) && aside[1] == "in";
    if (const Unit unit = unit_spelt(of_rates ? Words(aside).subspan(2) : Words()); unit != Unit::none)
      return {squeezed(text.substr(0, open)), unit};
  }
  const std::vector<std::string> words = words_of(text);
  for (std::size_t at = words.size() - std::min(words.size(), longest_unit); at < words.size(); ++at) {
    const Unit unit = unit_spelt(Words(words).subspan(at));
    if (unit == Unit::none || at == 0) continue;
    const std::size_t kept = at > 1 && words[at - 1] == "in" ? at - 1 : at;
    return {fmt::to_string(fmt::join(Words(words).first(kept), "")), unit};
  }
  return {squeezed(text)};
}

Unit magnitude_named(std::string_view word) {
  if (is_one_of(word, {"k", "000", "000s", "thousand", "thousands"})) return Unit::thousands;
  if (is_one_of(word, {"m", "mm", "mn", "mio", "mln", "million", "millions"})) return Unit::millions;
  return is_one_of(word, {"bn", "billion", "billions"}) ? Unit::billions : Unit::none;
}

std::string with_unit(std::string_view cell, Unit unit) {
  constexpr auto suffixes =
      std::to_array<std::string_view>({"", "", "%", "bp", "bp/day", "Y", "M", "W", "D", "k", "mm", "bn"});
  const auto names_unit = [](unsigned char c) { return std::isalpha(c) != 0 || c == '%'; };
  const bool bare = !is_blank(cell) && (parse_decimal(cell) || std::ranges::none_of(cell, names_unit));
  return fmt::format("{}{}", cell, bare ? suffixes.at(static_cast<std::size_t>(unit)) : "");
}

void RateReader::learn(std::string_view cell) {
  if (const auto rate = parse_rate(cell); rate && !parse_decimal(cell)) examples_.insert(*rate);
}

double RateReader::distance_to_examples(double rate) const {
  const auto above = examples_.lower_bound(rate);
  return std::min(above == examples_.end() ? HUGE_VAL : *above - rate,
                  above == examples_.begin() ? HUGE_VAL : rate - *std::prev(above));
}

double RateReader::read(std::string_view cell) const {
  const std::string text = with_unit(cell, unit_);
  const auto value = parse_rate(text);
  if (!value) refuse("'{}' is not a rate", excerpt(text));
  if (unit_ != Unit::none || !parse_decimal(cell)) return *value;
  const bool fits_percent = distance_to_examples(*value / 100) < distance_to_examples(*value) / 2;
  require(
      std::abs(*value) < most_decimal_ && !fits_percent,
      "{0} does not look like a decimal, and its unit is not given; write {0}% or {0}bp, put (%) or (bp) in "
      "the heading, or state the unit in the file's layout",
      cell);
  return *value;
}

Unit layout_unit(const FileLayout& layout) {
  if (layout.unit.empty()) return Unit::none;
  const Unit unit = unit_spelt(words_of(layout.unit));
  require(is_rate_unit(unit), "unknown unit '{}'; expected one of: %, bp, decimal, bp/day",
          excerpt(layout.unit));
  return unit;
}

Unit first_stated(std::initializer_list<Unit> units) {
  const auto* const found = std::ranges::find_if(units, [](Unit unit) { return unit != Unit::none; });
  return found == units.end() ? Unit::none : *found;
}

}  // namespace gridstride::io
