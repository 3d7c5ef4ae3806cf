/// The trades of a job as text, from its [[trade]] tables and its CSV book, for any kind of model.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/grouped_warnings.hpp"
#include "gridstride/files.hpp"
#include "io/jobs/toml_table.hpp"
#include "io/text/columns.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {

/// The scale and currency that a book states for its notionals.
struct NotionalUnit {
  Unit scale = Unit::none;
  /// The codes of the currencies that are named, such as "EUR".
  std::vector<std::string> currencies;
};

/// Reads the notional's heading and the titles, as in "Notional ($m)" or "All amounts in USD millions". It
/// refuses a title whose scale could be that of the notionals or of something else.
NotionalUnit notional_unit(const Table& table, const Column& notional);

using Keys = std::vector<std::string_view>;

struct BookFormat {
  /// A book's columns. Their keys are those of a [[trade]] table. Every book also has the id, type, position,
  /// currency, script, terms, netting set and counterparty, which are not listed here.
  std::vector<Meaning> meanings;
  /// The columns that a book must have. One for `start` stands in for `expiry`. With one for `script`, it
  /// needs only the type.
  Keys required;
  /// Numbers that are never grouped in thousands, or else dates; and numbers that may be grouped.
  Keys plain;
  Keys amounts;
  /// The names of the types of trade.
  Names types;
  /// Whether strikes are rates, which TradeFields::strikes then reads.
  bool strikes_are_rates;
  std::size_t most_trades;
  /// The keys that may hold a list. TradeFields::list() explains how one is written.
  Keys lists{};
  /// The keys that may be true or false.
  Keys flags{};
  /// The lists that may hold dates, besides those among `plain`.
  Keys dated{};
  /// The lists that may hold numbers by date or by name. TradeFields::pairs() explains how those are written.
  Keys paired{};
};

/// Most keys differ in length, which is quicker to compare than their letters.
struct ShortestFirst {
  bool operator()(std::string_view a, std::string_view b) const {
    return a.size() == b.size() ? a < b : a.size() < b.size();
  }
};

/// Holds the text of one trade's terms.
struct TradeFields {
  /// Returns an empty text if the value is blank or absent.
  [[nodiscard]] std::string_view operator[](std::string_view key) const;
  /// Whether the trade has such a key or column, even if it is blank.
  [[nodiscard]] bool has(std::string_view key) const { return values.contains(key); }
  /// Whether the trade has a value for the key that is not blank.
  [[nodiscard]] bool says(std::string_view key) const { return !is_blank((*this)[key]); }
  /// Refuses an empty value.
  [[nodiscard]] std::string_view given(std::string_view key) const;
  [[nodiscard]] double amount(std::string_view key) const;
  /// Returns the parts of a value between its semicolons or bars, or none if it is blank.
  [[nodiscard]] std::vector<std::string_view> list(std::string_view key) const;
  /// This is as list(), but also splits at commas or spaces if that leaves only parts that are items.
  [[nodiscard]] std::vector<std::string_view> items(
      std::string_view key, const std::function<bool(std::string_view)>& is_item) const;
  /// Returns the two sides of each item of a list such as "A=0.4|B=0.6", or none if it has no equals sign.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::string_view>> pairs(std::string_view key) const;
  /// Returns nothing if the value is a date.
  [[nodiscard]] std::optional<finance::Tenor> tenor(std::string_view key) const;
  /// The notional is negative if the trade is sold or short. With no such key or column, or a list, its size
  /// is 1. `position` says which way it goes, and may be blank.
  [[nodiscard]] double notional(std::string_view position) const;
  [[nodiscard]] TradeNetting netting() const;

  /// The file and line.
  std::string place{};
  /// A number has its heading's unit after it.
  std::map<std::string_view, std::string, ShortestFirst> values{};
  /// These are the decimal marks that its numbers may have: "." or "," or both.
  std::string decimal_marks = ".";
  /// The currencies that a heading or a title gives for the notionals.
  std::vector<std::string> stated_currencies{};
  DateReader dates{};
  RateReader strikes{};
  /// It is true if the book calls its tenor a maturity. A length of time could then count from today or the
  /// start.
  bool tenor_is_maturity = false;
  /// It is the trade's own table, or null for a row of a book. A script's keys are read from it, since they
  /// may hold more than a text can.
  const TomlTable* table = nullptr;
  /// A row names files from the folder of its book.
  std::filesystem::path folder{};
};

std::vector<std::string_view> list_in(std::string_view text);

/// Reads years or a tenor, as a value of `key`. Returns nothing if the text is a date.
std::optional<finance::Tenor> tenor_unless_date(std::string_view key, std::string_view text);

/// Returns 1 for a word such as "buy" or "long", and -1 for "sell" or "short".
std::optional<int> sign_of_position(std::string_view word);

/// An amount that may be grouped in thousands, as a value of `key`.
double read_amount(std::string_view key, std::string_view text, std::string_view decimal_marks);
/// A spot settles "100.125" where the file does not: one reading is then a thousand times the other.
double read_price(std::string_view key, std::string_view text, std::string_view decimal_marks, double spot);

/// Refuses a trade whose `key` differs from that of the trades before it. Blanks and letter case do not
/// count.
class OneValue {
 public:
  /// `reason` says why there must be one. `value` is the only one allowed, if that is known beforehand.
  OneValue(std::string_view key, std::string reason, std::string_view value = {})
      : key_(key), reason_(std::move(reason)), value_(value) {}
  void check(std::string_view value);

 private:
  std::string_view key_;
  std::string reason_;
  std::string value_;
};
/// Checks the trade's `currency`, the one stated for all notionals, and that of any sign beside an amount.
void check_currency(const TradeFields& fields, OneValue& currency);

/// Calls `add` on each trade, and puts its file, line and id in front of a refusal. Every trade has an id. It
/// leaves an ORE portfolio to the caller, which says how many trades it `has_read` from one.
void read_trades(const TomlTable& top, const BookFormat& format, std::vector<std::filesystem::path>& sources,
                 GroupedWarnings& warnings, const std::function<void(const TradeFields&)>& add,
                 std::optional<std::size_t> has_read = {});

}  // namespace gridstride::io
