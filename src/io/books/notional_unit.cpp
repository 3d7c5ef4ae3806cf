
#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/require.hpp"
#include "io/books/trade_fields.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Holds what one heading, or one clause of a title, says of amounts.
struct Clause {
  explicit Clause(std::string_view text) : of_results(normalized(text).find("p&l") != std::string::npos) {
    std::string before;
    bool abbreviated = false;
    for (const std::string& word : words_of(text)) {
      if (const Unit scale = scale_named(before, word); scale != Unit::none) {
        unit.scale = scale;
        abbreviated = word.size() < 3;
      } else if (const std::string code = currency_named(word); !code.empty()) {
        unit.currencies.push_back(code);
      } else if (is_one_of(word, split("notional notionals nominal nominals amount amounts figures"))) {
        of_notionals = true;
      } else if (is_one_of(word, split("npv npvs pv pvs mtm dv01 pv01 pnl risk"))) {
        of_results = true;
      } else if (!is_one_of(word,
                            split("note all are is in of x units shown stated given quoted expressed"))) {
        says_more = true;
      }
      before = word;
    }
    is_stray = abbreviated && says_more && !of_notionals && unit.currencies.empty();
  }

  /// A word that follows a number, as in "5 million", is that number's own.
  static Unit scale_named(const std::string& before, const std::string& word) {
    const std::string factor = before == "x" ? before + word : word;
    if (factor == "x1000" || factor == "x1000000")
      return factor == "x1000" ? Unit::thousands : Unit::millions;
    return parse_decimal(before) ? Unit::none : magnitude_named(word);
  }

  NotionalUnit unit;
  bool of_notionals = false;
  bool of_results;
  /// It has other words too, as "Total notional (mm): 10" has.
  bool says_more = false;
  /// Its scale is only a letter or two among other words, as in "dd/mm/yyyy" or "K Smith".
  bool is_stray = false;
};

/// Splits a title at its commas. A number stays with the words before it, and its thousands with it.
std::vector<Clause> clauses_of(const Row& title) {
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  const std::string text = title.text();
  std::vector<Clause> clauses;
  std::string clause;
  for (const std::string_view piece : split(text, ',')) {
    const std::string_view part = trim(piece);
    if (part.empty()) continue;
    if (!is_digit(part[0]) && !clause.empty()) clauses.emplace_back(std::exchange(clause, {}));
    clause += clause.empty() || is_digit(clause.back()) ? std::string(part) : fmt::format(" {}", part);
  }
  clauses.emplace_back(clause);
  return clauses;
}

/// No trade is for a hundred billion, so a scale that would make one is not the notionals'.
bool could_scale(const Table& table, const Column& notional, Unit scale) {
  const double factor = parse_decimal(expand_magnitude(with_unit("1", scale))).value_or(1);
  return std::ranges::none_of(table.rows, [&](const Row& row) {
    return factor * std::abs(parse_amount(row.cell(notional.position), '.').value_or(0)) >= 1e11;
  });
}

}  // namespace

NotionalUnit notional_unit(const Table& table, const Column& notional) {
  // A sign such as that in "(€m)" would be part of its word.
  std::string heading(notional.heading);
  if (const std::size_t euro = heading.find("\u20AC"); euro != std::string::npos)
    heading.replace(euro, 3, " EUR ");
  NotionalUnit unit = Clause(heading).unit;
  const bool heading_has_scale = unit.scale != Unit::none;
  std::vector<Row> notes = table.titles;
  // A comment of more cells than this is a trade.
  std::ranges::copy_if(table.comments, std::back_inserter(notes),
                       [](const Row& row) { return row.cells.size() < 4; });
  for (const Row& note : notes) {
    bool after_results = false;
    for (const Clause& clause : clauses_of(note)) {
      const Unit scale = clause.is_stray ? Unit::none : clause.unit.scale;
      const bool plain = !clause.of_results && !clause.says_more && (clause.of_notionals || !after_results);
      after_results = clause.of_results;
      if (plain && (clause.of_notionals || scale != Unit::none))
        std::ranges::copy(clause.unit.currencies, std::back_inserter(unit.currencies));
      if (heading_has_scale || scale == Unit::none || scale == unit.scale ||
          (clause.of_results && !clause.of_notionals))
        continue;
      const bool could = could_scale(table, notional, scale);
      if (!plain && !could) continue;
      require(plain && could && unit.scale == Unit::none,
              "{}: '{}' may or may not scale the notionals; if it does, write 'Notionals in millions' or the "
              "like, and {}",
              table.place(note), excerpt(note.text()), title_advice);
      unit.scale = scale;
    }
  }
  return unit;
}

}  // namespace gridstride::io
