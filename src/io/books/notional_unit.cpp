#include "io/books/notional_unit.hpp"

#include <algorithm>
#include <ranges>

#include "core/require.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// What one heading, or one clause of a title, says.
struct Clause {
  explicit Clause(std::string_view text) {
    constexpr auto notionals = std::to_array<std::string_view>(
        {"notional", "notionals", "nominal", "nominals", "amount", "amounts", "figures"});
    constexpr auto results =
        std::to_array<std::string_view>({"npv", "npvs", "pv", "pvs", "mtm", "dv01", "pv01", "pnl", "risk"});
    constexpr auto fillers = std::to_array<std::string_view>({"all", "are", "is", "in", "of", "units"});
    bool after_number = false;
    for (const std::string& word : words_of(text)) {
      // The word in "5 million" is that number's own.
      const Unit magnitude = after_number ? Unit::none : magnitude_named(word);
      after_number = magnitude == Unit::none && parse_decimal(word) && word.size() < 4;
      if (magnitude != Unit::none) {
        unit.scale = magnitude;
      } else if (const std::string code = currency_named(word); !code.empty()) {
        unit.currencies.push_back(code);
      } else if (is_one_of(word, notionals)) {
        of_notionals = true;
      } else if (is_one_of(word, results)) {
        of_results = true;
      } else {
        says_more = says_more || !is_one_of(word, fillers);
      }
    }
  }

  NotionalUnit unit;
  bool of_notionals = false;
  bool of_results = false;
  bool says_more = false;
};

}  // namespace

NotionalUnit notional_unit(const Table& table, const Column& notional) {
  // A sign such as that in "(€m)" would be part of its word.
  std::string heading(notional.heading);
  if (const std::size_t euro = heading.find("\u20AC"); euro != std::string::npos)
    heading.replace(euro, 3, " EUR ");
  NotionalUnit unit = Clause(heading).unit;
  const bool heading_has_scale = unit.scale != Unit::none;
  for (const Row& title : table.titles) {
    const std::string text = title.text();
    bool after_results = false;
    for (const auto part : std::views::split(text, ',')) {
      const Clause clause(std::string_view(part.begin(), part.end()));
      const bool plain = !clause.of_results && (clause.of_notionals || (!clause.says_more && !after_results));
      after_results = clause.of_results;
      if (plain && (clause.of_notionals || clause.unit.scale != Unit::none))
        std::ranges::copy(clause.unit.currencies, std::back_inserter(unit.currencies));
      if (heading_has_scale || clause.unit.scale == Unit::none || (clause.of_results && !clause.of_notionals))
        continue;
      if (plain && first_stated({unit.scale, clause.unit.scale}) == clause.unit.scale) {
        unit.scale = clause.unit.scale;
        continue;
      }
      require(table.layout.columns.contains("notional"),
              "{}: '{}' may or may not scale the notionals; write 'Notionals in millions' or the like, or to "
              "read "
              "them as they stand, pick the notional column in the file's layout",
              table.place(title), excerpt(text));
    }
  }
  return unit;
}

}  // namespace gridstride::io
