/// Files of the spreads of credit default swaps: a table, or ORE's market lines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/files.hpp"
#include "io/text/units.hpp"

namespace gridstride::io {

/// Adds a quote, unless it is there already. Refuses a second spread for one tenor, and a negative one.
void add_cds_quote(std::vector<CdsQuote>& quotes, std::string_view tenor, double spread);

/// The quotes of one day, for any number of names. A name's lines are checked only when it is asked for.
class CdsFile {
 public:
  /// It takes the quotes of `today`, or without that the newest.
  CdsFile(const Source& source, std::optional<Date> today, std::vector<std::string>& warnings);

  /// Whether it says whose its quotes are, and whether they are all of one curve.
  [[nodiscard]] bool has_names() const { return !curves_.begin()->second.name.empty(); }
  [[nodiscard]] bool has_one_curve() const { return curves_.size() == 1; }
  [[nodiscard]] bool has(std::string_view name) const { return !named(name).empty(); }

  /// `name` may go on to give a seniority, a currency or a clause, as in "ACME/SNRFOR/USD". It may be empty
  /// if the file has one curve. The recovery is the file's, if it has one.
  Credit credit(std::string_view name, std::vector<std::string>& warnings);
  /// Adds the lines of an ORE file to `counts`, as used or skipped.
  void count(std::vector<MarketLines>& counts) const;

 private:
  struct Line {
    enum class Kind { spread, hazard_rate, recovery };
    const Row* row;
    std::optional<Date> date;
    Kind kind;
    /// The party's name, and then whatever else tells its curves apart, with slashes between.
    std::string name;
    std::string tenor;
    std::string value;
  };
  struct NamedCurve {
    std::string name;
    std::vector<Line> lines{};
    bool used = false;
  };

  [[nodiscard]] std::vector<Line> table_lines(const Source& source, std::string_view text);
  [[nodiscard]] std::vector<Line> market_lines(bool has_date) const;
  void keep_one_day(std::vector<Line>& lines, std::optional<Date> today,
                    std::vector<std::string>& warnings) const;
  void list_tenor(std::string_view name, const std::string& tenor);
  void warn_of_gaps(const NamedCurve& curve, const Credit& credit, std::vector<std::string>& warnings);
  void sort_by_name(std::vector<Line> lines);
  /// Returns the keys in `curves_` that fit the name.
  [[nodiscard]] std::vector<std::string> named(std::string_view name) const;
  [[nodiscard]] NamedCurve& only_curve(std::string_view name);

  Table table_;
  bool is_ores_ = false;
  RateReader spreads_;
  /// These go by their names in lower case. There is at least one.
  std::map<std::string, NamedCurve> curves_;
  /// These are the tenors that each name has a place for, on any day and even if it is blank, by their years.
  std::map<std::string, std::map<double, std::string>> listed_tenors_;
  std::vector<const Row*> used_;
};

}  // namespace gridstride::io
