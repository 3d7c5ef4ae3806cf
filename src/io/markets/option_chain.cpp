/// Chooses the lines of one underlying on one day, and makes a chain of them.
#include "io/markets/option_chain.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <set>

#include "io/files/file.hpp"
#include "io/markets/chain_lines.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using LineKind = ChainLine::Kind;

/// Returns what the titles give for one of the labels, as in "Last: 4273.79", or in the cell after the label.
std::vector<std::string> titled_values(const Table& table, std::initializer_list<std::string_view> labels) {
  std::vector<std::string> values;
  for (const Row& title : table.titles) {
    for (std::size_t k = 0; k < title.cells.size(); ++k) {
      const std::string_view cell = title.cells[k];
      const std::size_t colon = std::min(cell.find_first_of(":="), cell.size());
      if (!is_one_of(squeezed(cell.substr(0, colon)), labels)) continue;
      const std::string_view rest = trim(cell.substr(std::min(colon + 1, cell.size())));
      values.emplace_back(rest.empty() ? title.cell(k + 1) : rest);
    }
  }
  return values;
}

std::optional<Date> titled_date(const Table& table) {
  for (const std::string& text : titled_values(table, {"date", "asof", "quotedate", "valuationdate"})) {
    const auto [month_first, day_first] = read_date(text.substr(0, text.find(" at ")));
    if (month_first && day_first && month_first != day_first) continue;
    if (month_first || day_first) return month_first ? month_first : day_first;
  }
  return std::nullopt;
}

/// Takes the lines through each stage in turn. It keeps a reference to the table.
class ChainAssembly {
 public:
  ChainAssembly(const Table& table, std::vector<ChainLine> lines, const ChainRequest& request)
      : table_(table), lines_(std::move(lines)), file_{.date = request.date, .spot = request.spot} {
    keep_underlying(request.name);
    keep_date();
    keep_one_kind();
    keep_one_series();
    find_spot();
    leave_out([&](const ChainLine& line) { return is_option(line) && years_to(line) <= 0; },
              "options that expire today or before are left out");
    warn_of([](const ChainLine& line) { return line.crossed; },
            "quotes whose bid is above their ask are not used");
    add_quotes();
    add_zero_rates();
  }

  [[nodiscard]] const ChainFile& file() const { return file_; }
  [[nodiscard]] std::vector<const Row*> used_rows() const {
    std::vector<const Row*> rows;
    rows.reserve(lines_.size());
    for (const ChainLine& line : lines_)
      rows.push_back(&*std::ranges::lower_bound(table_.rows, line.line, {}, &Row::line));
    return rows;
  }

 private:
  static bool is_option(const ChainLine& line) { return line.kind != LineKind::spot; }
  [[nodiscard]] bool has(LineKind kind) const {
    return std::ranges::count(lines_, kind, &ChainLine::kind) > 0;
  }
  [[nodiscard]] std::string place(const ChainLine& line) const {
    return fmt::format("{}:{}", table_.file, line.line);
  }

  template <class Matches>
  void warn_of(const Matches& matches, std::string_view what) {
    const auto first = std::ranges::find_if(lines_, matches);
    if (first == lines_.end()) return;
    file_.warnings.push_back(
        fmt::format("{}: {} ({} in all)", place(*first), what, std::ranges::count_if(lines_, matches)));
  }

  template <class Matches>
  void leave_out(const Matches& matches, std::string_view why) {
    warn_of(matches, why);
    std::erase_if(lines_, matches);
  }

  void keep_underlying(const std::string& wanted) {
    std::set<std::string> series;
    for (const ChainLine& line : lines_) series.insert(line.series);
    std::map<std::string, std::string> names;
    for (ChainLine& line : lines_) {
      // A weekly series has a W after the name of the standard one.
      const std::string standard = line.series.substr(0, line.series.size() - 1);
      if (line.underlying.empty())
        line.underlying = line.series.ends_with('W') && series.contains(standard) ? standard : line.series;
      if (is_option(line)) names.try_emplace(squeezed(line.underlying), excerpt(line.underlying));
    }
    require(!names.empty(), "{}: it has no quotes of equity options", table_.file);
    // ORE's "RIC:.SPX" also goes by "SPX".
    const auto is_wanted = [&](const auto& name) {
      return name.first == squeezed(wanted) || squeezed(split(name.second, ':').back()) == squeezed(wanted);
    };
    const bool alone = names.size() == 1;
    if (!alone && std::ranges::count_if(names, is_wanted) != 1) {
      std::vector<std::string> listed;
      for (auto name = names.begin(); name != names.end() && listed.size() < 20; ++name)
        listed.push_back(name->second);
      refuse("{}: it has options on {} underlyings ({}); give the asset the name of one", table_.file,
             names.size(), fmt::join(listed, ", "));
    }
    const std::string chosen = (alone ? names.begin() : std::ranges::find_if(names, is_wanted))->first;
    std::erase_if(lines_, [&](const ChainLine& line) { return squeezed(line.underlying) != chosen; });
  }

  void keep_date() {
    if (lines_[0].date) {
      file_.date = keep_one_date(table_.file, lines_, file_.date);
    } else if (const std::optional stated = titled_date(table_)) {
      require(file_.date.value_or(*stated) == *stated, "{}: its title has the date {}, but today is {}; {}",
              table_.file, iso(*stated), iso(file_.date.value_or(*stated)), title_advice);
      file_.date = stated;
    } else if (file_.date) {
      warn_of_title_date(table_, *file_.date, file_.warnings);
    }
  }

  /// Prices outrank volatilities, since they give the forwards too. A volatility at the forward has no known
  /// strike, which does not matter if it is all of a flat smile.
  void keep_one_kind() {
    const auto of_kind = [](LineKind kind) {
      return [kind](const ChainLine& line) { return line.kind == kind; };
    };
    if (has(LineKind::price)) {
      std::erase_if(lines_,
                    [](const ChainLine& line) { return is_option(line) && line.kind != LineKind::price; });
    } else if (has(LineKind::volatility)) {
      leave_out(of_kind(LineKind::forward_volatility),
                "volatilities at the forward are left out, for those at strikes");
    }
    leave_out(of_kind(LineKind::unsupported),
              "strikes that are given by delta or by the forward are left out");
  }

  /// Two series that expire on one day do so at different hours. The one with more quotes is kept.
  void keep_one_series() {
    std::map<ChainExpiry, std::map<std::string, int>> counts;
    for (const ChainLine& line : lines_) ++counts[line.expiry][line.series];
    leave_out(
        [&](const ChainLine& line) {
          const auto count = [](const auto& series) { return series.second; };
          return std::ranges::max_element(counts.at(line.expiry), {}, count)->first != line.series;
        },
        "where two series expire on one day, the options of the smaller are left out");
  }

  void find_spot() {
    const std::optional<double> given = std::exchange(file_.spot, {});
    find_own_spot();
    if (!given) return;
    const double own = std::exchange(file_.spot, given).value_or(*given);
    require(std::abs(*given - own) <= 0.01 * own,
            "{}: its quotes are at a spot of {}, and the job's is {}; leave that out, or to price at another "
            "spot save the fit and give it as 'file'",
            table_.file, own, *given);
    if (own != *given)
      file_.warnings.push_back(
          fmt::format("{}: the job's spot of {} is used, and not its own of {}", table_.file, *given, own));
    std::erase_if(lines_, std::not_fn(is_option));
  }

  void find_own_spot() {
    for (const ChainLine& line : lines_) {
      if (!line.spot) continue;
      const double first = file_.spot.value_or(*line.spot);
      require(*line.spot > 0, "{}: the spot is {}; it must be above zero", place(line), *line.spot);
      require(std::abs(*line.spot - first) < 0.01 * first, "{}: the spot is {} here, and {} above",
              place(line), *line.spot, first);
      file_.spot = first;
    }
    const std::vector titled = titled_values(table_, {"last", "spot", "spotprice", "underlyingprice"});
    if (!file_.spot && !titled.empty())
      file_.spot = located(table_.file, [&] { return parse_number("the spot in its title", titled[0]); });
  }

  [[nodiscard]] double years_to(const ChainLine& line) const {
    const Date* day = std::get_if<Date>(&line.expiry);
    if (day == nullptr) return std::get<double>(line.expiry);
    if (!file_.date)
      refuse("{}: its expiries are dates, and it does not say which day its quotes are of; give the date",
             table_.file);
    return static_cast<double>((std::chrono::sys_days(*day) - std::chrono::sys_days(*file_.date)).count()) /
           365;
  }

  [[nodiscard]] double spot() const {
    if (!file_.spot)
      refuse("{}: its quotes need the spot, which it does not have; give the spot", table_.file);
    return *file_.spot;
  }

  void add_quotes() {
    std::map<std::tuple<double, double, OptionSide>, const ChainLine*> quotes;
    for (const ChainLine& line : lines_) {
      if (!is_option(line)) continue;
      const double strike = line.strike * (line.strike_is_share_of_spot ? spot() : 1);
      require(strike > 0, "{}: the strike is {}; it must be above zero", place(line), strike);
      require(line.value >= 0, "{}: the quote is {}; it must not be negative", place(line), line.value);
      require(line.kind == LineKind::price || (line.value >= 0.005 && line.value <= 4),
              "{}: the volatility is {:g}%; it must be from 0.5% to 400%", place(line), 100 * line.value);
      const ChainLine& first =
          *quotes.try_emplace({years_to(line), strike, line.side.value_or(OptionSide::call)}, &line)
               .first->second;
      require(first.value == line.value, "{}: this option is quoted at {}, and on line {} at {}", place(line),
              line.value, first.line, first.value);
    }
    require(!quotes.empty(), "{}: it has no quotes of options that can be used", table_.file);
    for (const auto& [option, line] : quotes) {
      const auto [expiry, strike, side] = option;
      const bool is_call = side == OptionSide::call;
      if (line->kind == LineKind::price) {
        file_.chain.prices.push_back({expiry, strike, side, line->crossed ? 0 : line->value});
      } else if (!quotes.contains({expiry, strike, is_call ? OptionSide::put : OptionSide::call}) ||
                 is_call == (strike >= spot())) {
        // Where a call and a put each have a volatility, this is the one out of the money.
        file_.chain.volatilities.push_back({expiry, strike, line->value});
      }
    }
  }

  void add_zero_rates() {
    std::map<double, double> rates;
    for (const ChainLine& line : lines_) {
      if (!line.zero_rate) continue;
      const double first = rates.try_emplace(years_to(line), *line.zero_rate).first->second;
      require(first == *line.zero_rate, "{}: the rate to this expiry is {} here, and {} above", place(line),
              *line.zero_rate, first);
    }
    for (const auto& [tenor, rate] : rates)
      file_.zero_rates.push_back({.tenor = tenor, .rate = rate, .kind = QuoteKind::zero_rate});
  }

  const Table& table_;
  std::vector<ChainLine> lines_;
  ChainFile file_;
};

}  // namespace

ChainFile read_option_chain(const Source& source, const ChainRequest& request,
                            std::vector<MarketLines>& counts) {
  const std::string text = read_text(source);
  if (const std::optional<Table> table = ore_market_table(source, text)) {
    const ChainAssembly assembly(*table, ore_chain_lines(*table, request.date.has_value()), request);
    count_lines(*table, assembly.used_rows(), counts);
    ChainFile file = assembly.file();
    if (file.chain.prices.empty() &&
        !ore_lines(*table, {"equity_dividend/rate", "equity_fwd/price"}, true).empty()) {
      file.warnings.push_back(
          fmt::format("{}: its EQUITY_DIVIDEND and EQUITY_FWD lines are not read; the forwards are those of "
                      "the job's dividends",
                      table->file));
    }
    return file;
  }
  const Table table = read_table(
      source, text,
      {.expected =
           "an option chain as ORE's date,key,value lines, as expiry,strike,type,bid,ask, as "
           "expiry,strike,volatility, or as a matrix with a row for each expiry and strikes across the top",
       .is_header = [&](const Row& row) { return is_chain_header(row, source.layout); }});
  return ChainAssembly(table, listed_chain_lines(table), request).file();
}

}  // namespace gridstride::io
