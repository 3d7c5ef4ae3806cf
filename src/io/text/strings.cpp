#include "io/text/strings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>

#include "core/require.hpp"
#include "finance/market/calendar.hpp"

namespace gridstride::io {
namespace {

/// Each name is followed by the others that it goes by, with no blanks, hyphens or underscores in them.
constexpr auto rates_synonyms = std::to_array<std::string_view>(
    {"payer pay", "receiver rec receive", "swap irs ois", "swaption europeanswaption",
     "bermudan bermudanswaption", "cancellable cancelable cancellableswap cancelableswap callableswap",
     "fra forwardrateagreement", "cash cashprice collateralizedcashprice collateralisedcashprice",
     "paryield paryieldcurve irr cashirr", "physical cleared physicalotc physicalcleared",
     "30/360 bondbasis 30/360bondbasis t360", "30e/360 eurobondbasis 30e/360eurobondbasis", "annual 1y 12m 1",
     "semiannual 6m semi 2", "quarterly 3m 4", "monthly 1m 12", "act/360 a360 actual/360",
     "act/365 a365 a365f actual/365 act/365f act/365fixed actual/365fixed",
     "act/act actual/actual actactisda act/actisda actual/actualisda"});
constexpr auto equity_synonyms = std::to_array<std::string_view>(
    {"call c", "put p", "digital binary", "european vanilla", "downout downandout", "upout upandout",
     "downin downandin", "upin upandin", "blackscholes black\u2013scholes", "localvolatility localvol dupire",
     "sum basket", "best bestof max", "worst worstof min"});

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector distance(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& here = distance[i][j];
      here = i + j;
      if (i == 0 || j == 0) continue;
      here = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1,
                       distance[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        here = std::min(here, distance[i - 2][j - 2] + 1);
    }
  }
  return distance.back().back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\r", "\n", "\u00A0", "\u202F", "\u200B", "\uFEFF"}) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string normalized(std::string_view text) {
  std::string lower(trim(text));
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string replaced(std::string text, std::initializer_list<std::string_view> olds, std::string_view fresh) {
  for (const std::string_view old : olds) {
    std::string start;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(old, from)) != std::string::npos; from = at + old.size())
      start.append(text, from, at - from).append(fresh);
    if (from > 0) text = start.append(text, from);
  }
  return text;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  const std::string lower = normalized(text);
  for (std::string_view rest = lower; !rest.empty(); rest.remove_prefix(1)) {
    for (const std::string_view gap : {"\u00A0", "\u202F", "\u2013"}) {
      if (!rest.starts_with(gap)) continue;
      rest.remove_prefix(gap.size());
      in_word = false;
    }
    if (rest.empty()) break;
    const auto byte = static_cast<unsigned char>(rest[0]);
    const bool letter = std::isalnum(byte) != 0 || byte >= 0x80;
    if (byte == '%' || (letter && !in_word)) words.emplace_back();
    if (byte == '%' || letter) words.back() += rest[0];
    in_word = letter;
  }
  return words;
}

std::string squeezed(std::string_view text) {
  return fmt::to_string(fmt::join(words_of(text), ""));
}

std::vector<std::string_view> split(std::string_view list, char separator) {
  std::vector<std::string_view> names;
  for (const auto name : std::views::split(list, separator)) names.emplace_back(name.begin(), name.end());
  return names;
}

bool is_one_of(std::string_view name, Names names) {
  return std::ranges::find(names, name) != names.end();
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_blank(std::string_view cell) {
  return cell.empty() || is_one_of(normalized(cell), {"", "n/a", "na", "nd", "nan", "null", "-", "."});
}

bool is_error_value(std::string_view cell) {
  constexpr auto errors = std::to_array<std::string_view>(
      {"#n/a", "#ref!", "#value!", "#div/0!", "#name?", "#num!", "#null!", "#spill!", "#calc!"});
  return is_one_of(normalized(cell), errors);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t k = 0; k < text.size(); ++k) {
    const auto byte = static_cast<unsigned char>(text[k]);
    const bool c1_control =
        byte == 0xC2 && k + 1 < text.size() && static_cast<unsigned char>(text[k + 1]) < 0xA0;
    if (c1_control) ++k;
    if (c1_control || byte < 0x20 || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[k]));
    } else {
      shown += text[k];
    }
  }
  return shown;
}

std::string excerpt(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string(text);
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80)
    --length;  // not inside a character
  return fmt::format("{}...", text.substr(0, length));
}

std::optional<std::string_view> likely_meant(std::string_view word, std::span<const std::string_view> known) {
  const std::string typed = normalized(excerpt(word));
  const auto distance = [&](std::string_view candidate) {
    const bool shortened = typed.size() >= 3 && candidate.starts_with(typed);
    return shortened ? 1 : edit_distance(typed, candidate);
  };
  const std::string_view nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) > std::max<std::size_t>(1, nearest.size() / 3)) return std::nullopt;
  return nearest;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known) {
  if (const auto meant = likely_meant(word, known)) return fmt::format("did you mean '{}'?", *meant);
  return fmt::format("expected one of: {}", fmt::join(known, ", "));
}

std::size_t choose(std::string_view key, std::string_view word, std::span<const std::string_view> known) {
  const auto joined = [](std::string_view text) {
    std::string letters = normalized(text);
    std::erase_if(letters, [](char c) { return c == '_' || c == ' ' || c == '-' || c == '(' || c == ')'; });
    return letters;
  };
  std::string typed = joined(word);
  // A book has a few such words in each of its rows, so the usual spelling is tried first.
  if (const auto usual = std::ranges::find(known, typed); usual != known.end()) return usual - known.begin();
  static const auto usual_names = [] {
    std::map<std::string_view, std::string_view> names;
    for (const Names synonyms : {Names(rates_synonyms), Names(equity_synonyms)}) {
      for (const std::string_view list : synonyms) {
        for (const std::string_view name : split(list)) names[name] = split(list)[0];
      }
    }
    return names;
  }();
  if (const auto usual = usual_names.find(typed); usual != usual_names.end()) typed = usual->second;
  const auto found = std::ranges::find(known, typed, joined);
  if (found == known.end()) refuse("unknown {} '{}'; {}", key, excerpt(word), suggestion(word, known));
  return found - known.begin();
}

bool parse_flag(std::string_view key, std::string_view word) {
  const std::string typed = normalized(word);
  if (is_one_of(typed, {"true", "yes", "y", "1"})) return true;
  require(is_one_of(typed, {"false", "no", "n", "0"}), "{} is '{}'; it must be true or false", key,
          excerpt(word));
  return false;
}

std::string currency_named(std::string_view text) {
  constexpr auto codes = std::to_array<std::string_view>(
      {"USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK", "CNY", "HKD", "SGD"});
  constexpr auto signs = std::to_array<std::string_view>({"$", "\u20AC", "\u00A3", "\u00A5"});
  const auto is_code = [name = trim(text)](std::string_view code) {
    return std::ranges::equal(name, code, {}, [](unsigned char c) { return std::toupper(c); });
  };
  for (std::size_t k = 0; k < codes.size(); ++k) {
    if (is_code(codes[k]) || (k < signs.size() && text.find(signs[k]) != std::string_view::npos))
      return std::string(codes[k]);
  }
  return {};
}

std::string index_name(Index index) {
  return std::string(finance::conventions_of(index).name);
}

Names names_of_index(Index index) {
  // ESTR's last three are the ECB's key for the series, its heading in the ECB's download, and FRED's name.
  // The Bank of England's code for SONIA is IUDSOIA.
  static const std::array<std::vector<std::string_view>, finance::all_indices.size()> names{
      split("sofr usdsofr usdsofr1d usdsofron sofron sofrois usdsofrois usdsofrcompound usdsofroiscompound "
            "sofrrate sofrrateindex securedovernightfinancingrate"),
      split("estr ester \u20ACstr eurestr eurester eur\u20ACstr eurostr eureurostr eureurostrcompound estron "
            "estrois eurestrois estrrate euroshorttermrate estbeu000a2x2a25wt "
            "euroshorttermratevolumeweightedtrimmedmeanrateestbeu000a2x2a25wt ecbestrvolwgttrmdmnrt"),
      split("sonia gbpsonia soniaois gbpsoniaois gbpsoniacompound gbpsoniaoiscompound soniarate iudsoia"),
      split("tona tonar jpytona jpytonar tonaois jpytonaois jpytonaoiscompound"),
      split("saron chfsaron saronois chfsaronois chfsaronoiscompound"),
      split(
          "fedfunds fedfund usdfedfunds federalfunds effr dff usdeffr fedfundsois effectivefederalfundsrate"),
      split("euribor3m 3meuribor eureuribor3m eur3m eur003m euribor3month euribor3months 3montheuribor"),
      split("euribor6m 6meuribor eureuribor6m eur6m eur006m euribor6month euribor6months 6montheuribor")};
  return names.at(static_cast<std::size_t>(index));
}

std::optional<Index> index_named(std::string_view label) {
  const std::string name = squeezed(label);
  for (const finance::IndexConventions& each : finance::all_indices) {
    if (is_one_of(name, names_of_index(each.index))) return each.index;
  }
  // The ECB heads a series with its description and then its key.
  return name.ends_with("estbeu000a2x2a25wt") ? std::optional(Index::estr) : std::nullopt;
}

Index parse_index(std::string_view key, std::string_view label) {
  const std::optional<Index> index = index_named(label);
  return index ? *index : choose<Index>(key, label);
}

}  // namespace gridstride::io
