/// At-the-money normal swaption volatilities: ORE's lines, a matrix, or a list.
#include <algorithm>
#include <cmath>
#include <map>

#include "core/grouped_warnings.hpp"
#include "io/files/file.hpp"
#include "io/jobs/readers.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// 500 bp. A lognormal volatility, or a normal one in percent, is above it.
constexpr double most_decimal_volatility = 0.05;
/// 15 bp. Volatilities for a day are all below it, and no market's for a year have all been.
constexpr double most_daily_volatility = 0.0015;
constexpr double trading_days_a_year = 252;

/// Gathers the quotes of one file.
class Surface {
 public:
  /// `of_heading` is the unit that the table gives above its numbers.
  Surface(const Table& table, Unit of_heading)
      : table_(table),
        unit_(first_stated({layout_unit(table.layout), of_heading, title_rate_unit(table)})),
        rates_(unit_ == Unit::basis_points_a_day ? Unit::basis_points : unit_, most_decimal_volatility) {
    require(
        unit_ != Unit::basis_points_a_day || !table.layout.unit.empty(),
        "{}: its volatilities are in bp/day, and desks count different numbers of days to a year; for {}, "
        "state the unit \"bp/day\" in the file's layout",
        table.file, trading_days_a_year);
  }

  void add(const Row& row, std::string_view expiry, std::string_view tenor, std::string_view cell) {
    if (is_blank(cell)) {
      blanks_.add(fmt::format("{}x{}", expiry, tenor), "left out, since the volatility is blank");
      return;
    }
    located(table_.place(row), [&] {
      const double value =
          rates_.read(cell) * (unit_ == Unit::basis_points_a_day ? std::sqrt(trading_days_a_year) : 1);
      require(value > 0 && value < most_decimal_volatility,
              "{} is {:g} bp, which is no normal volatility; lognormal ones are not supported", excerpt(cell),
              1e4 * value);
      require(values_.try_emplace({years_in(expiry), years_in(tenor)}, value).first->second == value,
              "{}x{} has another volatility earlier in the file", expiry, tenor);
    });
  }

  std::vector<SwaptionQuote> quotes(std::vector<std::string>& warnings) const {
    require(!values_.empty(), "{}: it has no at-the-money volatilities", table_.file);
    std::vector<SwaptionQuote> list;
    list.reserve(values_.size());
    for (const auto& [times, value] : values_) list.push_back({times.first, times.second, value});
    const double largest = std::ranges::max(list, {}, &SwaptionQuote::volatility).volatility;
    require(largest > most_daily_volatility || !table_.layout.unit.empty(),
            "{}: its largest volatility is read as {:g} bp, which looks like one for a day; state the unit "
            "in the file's layout, such as \"bp/day\" or \"bp\"",
            table_.file, 1e4 * largest);
    blanks_.append_to(warnings);
    return list;
  }

 private:
  static double years_in(std::string_view cell) {
    const finance::Tenor tenor = read_tenor(cell);
    require(!tenor.in_days || tenor.years != std::round(tenor.years),
            "'{}' is not always {:g}Y, and a swaption quote so long is in months or years", excerpt(cell),
            tenor.years);
    return tenor.years;
  }

  const Table& table_;
  Unit unit_;
  RateReader rates_;
  std::map<std::pair<double, double>, double> values_;
  GroupedWarnings blanks_{"quote"};
};

/// The curve's day if the file has it, and otherwise its newest.
Date day_to_use(const Table& table, const std::vector<Date>& dates, Date today,
                std::vector<std::string>& warnings) {
  if (dates.empty() || std::ranges::count(dates, today) > 0) return today;
  const Date newest = std::ranges::max(dates);
  warnings.push_back(fmt::format("{}: the volatilities are of {}, but the curve is of {}", table.file,
                                 iso(newest), iso(today)));
  return newest;
}

/// The key is SWAPTION/RATE_NVOL/currency/[index/]expiry/tenor/ATM, with perhaps P or R after it.
std::vector<SwaptionQuote> read_ore(const Table& table, const finance::Calendar& market,
                                    std::vector<std::string>& warnings, std::vector<MarketLines>& counts) {
  const std::string_view currency = finance::conventions_of(market.index()).currency;
  std::vector<OreLine> lines = ore_lines(table, {"swaption/rate_nvol"}, true);
  for (OreLine& line : lines) {
    if (line.key.back() == "p" || line.key.back() == "r") line.key.pop_back();
  }
  const auto names_index = [&](const OreLine& line) {
    return line.key.size() == 7 && index_named(line.key[3]) == market.index();
  };
  std::erase_if(lines, [&](const OreLine& line) {
    return line.key.back() != "atm" || (line.key.size() != 6 && !names_index(line)) ||
           line.key[2] != normalized(currency);
  });
  require(!lines.empty(),
          "{}: it has no at-the-money normal volatilities for {}, such as SWAPTION/RATE_NVOL/{}/5Y/10Y/ATM",
          table.file, index_name(market.index()), currency);
  std::vector<Date> dates(lines.size());
  std::ranges::transform(lines, dates.begin(),
                         [](const OreLine& line) { return line.date.value_or(Date{}); });
  keep_one_date(table.file, lines, day_to_use(table, dates, market.today(), warnings));
  // Lines that name the index come before those that give only its currency.
  if (std::ranges::any_of(lines, names_index)) std::erase_if(lines, std::not_fn(names_index));
  Surface surface(table, Unit::none);
  std::vector<const Row*> used;
  for (const OreLine& line : lines) {
    surface.add(*line.row, line.key[line.key.size() - 3], line.key[line.key.size() - 2], line.value());
    used.push_back(line.row);
  }
  count_lines(table, used, counts);
  return surface.quotes(warnings);
}

/// The columns that say which rows to use, in a list or beside a matrix.
TableFormat surface_format() {
  return {.meanings = {quote_date_meaning,
                       index_meaning,
                       currency_meaning(),
                       {"strike", {"strikeoffset", "offset", "moneyness", "strikespread"}},
                       {"type", {"voltype", "volatilitytype", "quotetype", "model"}}},
          .harmless = with_quote_companions(
              {"name", "id", "expirydate", "forward", "forwardrate", "atmrate", "atmstrike"}),
          .value_key = "volatility"};
}

TableFormat list_format() {
  TableFormat format = surface_format();
  format.meanings.insert(
      format.meanings.end(),
      {{"expiry", {"expiration", "option", "optionexpiry", "optiontenor", "optionterm", "expirytenor"}},
       {"tenor", {"term", "swap", "swaptenor", "swapterm", "swaplength", "underlyingtenor"}},
       {"volatility",
        {"vol", "normalvol", "normalvolatility", "nvol", "bpvol", "atmvol", "atmnormalvol", "impliedvol",
         "impliedvolatility", "marketvol", "mid", "midvol", "value", "quote"},
        {"last", "pxlast", "lastprice", "close"}}});
  return format;
}

/// Under a plain "strike", a 0 could be a strike of 0%. It is an offset from the money if all rows have it,
/// or if another has a plus sign or is a negative number of basis points.
bool holds_offsets(const Table& table, const Column& strike) {
  const auto is_zero = [&](const Row& row) { return parse_rate(row.cell(strike.position)) == 0; };
  const auto is_offset = [&](const Row& row) {
    const std::string_view cell = row.cell(strike.position);
    return cell.starts_with('+') || parse_decimal(cell).value_or(0) <= -10;
  };
  return parse_heading(strike.heading).name != "strike" || std::ranges::all_of(table.rows, is_zero) ||
         std::ranges::any_of(table.rows, is_offset);
}

/// A file may be one slice of a cube, with its offset in a title such as "ATM+50" or "Strike: -100bp".
void check_titles_are_at_the_money(const Table& table) {
  for (const Row& title : table.titles) {
    std::string text = normalized(title.text());
    std::erase_if(text, [](char c) { return c == ' ' || c == ':' || c == ',' || c == '='; });
    for (const std::string_view lead : split("atm+ atm- strike+ strike- offset+ offset-")) {
      const std::size_t at = std::min(text.find(lead), text.size());
      const std::string rest = text.substr(std::min(at + lead.size(), text.size()));
      const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
      // Four digits or more are a year, as in "ATM - 2025-02-10".
      require(digits == 0 || digits > 3 || rest[0] == '0' || rest.find_first_of("/-") == digits,
              "{}: its title says that its strikes are away from the money; {}", table.place(title),
              title_advice);
    }
  }
}

/// The rows of the curve's index and day that are at the money.
std::vector<const Row*> rows_to_use(const Table& table, const Columns& columns,
                                    const finance::Calendar& market, std::vector<std::string>& warnings) {
  constexpr auto normal =
      std::to_array<std::string_view>({"", "normal", "nvol", "ratenvol", "bachelier", "n"});
  if (!columns.find("index")) check_titles(table, market.index());
  refuse_titles(table, "cap caps caplet caplets", "swaption swaptions", "swaption volatilities");
  const auto date_column = columns.find("date");
  if (!date_column) warn_of_title_date(table, market.today(), warnings);
  const std::vector<Date> dates =
      date_column ? read_dates(table, date_column->position) : std::vector(table.rows.size(), market.today());
  const auto strike_column = columns.find("strike");
  if (!strike_column) check_titles_are_at_the_money(table);
  const bool has_offsets = strike_column && holds_offsets(table, *strike_column);
  std::vector<const Row*> rows;
  std::vector<Date> their_dates;
  for (std::size_t k = 0; k < dates.size(); ++k) {
    const Row& row = table.rows[k];
    const std::string_view strike = columns.cell(row, "strike");
    const bool at_the_money =
        !strike_column || squeezed(strike) == "atm" || (has_offsets && parse_rate(strike) == 0);
    if (is_of_index(table, columns, row, market.index()) && at_the_money &&
        is_one_of(squeezed(columns.cell(row, "type")), normal)) {
      rows.push_back(&row);
      their_dates.push_back(dates[k]);
    }
  }
  if (rows.size() < table.rows.size()) {
    warnings.push_back(
        fmt::format("{}: {} of its rows are left out, as not at-the-money normal volatilities of {}",
                    table.file, table.rows.size() - rows.size(), index_name(market.index())));
  }
  const Date day = day_to_use(table, their_dates, market.today(), warnings);
  std::erase_if(rows, [&](const Row* row) { return dates[row - table.rows.data()] != day; });
  return rows;
}

bool is_list_header(const Row& row, const FileLayout& layout) {
  const std::vector keys = list_format().keys_in(row, layout);
  return is_one_of("expiry", keys) && is_one_of("tenor", keys);
}

std::vector<SwaptionQuote> read_list(const Table& table, const finance::Calendar& market,
                                     std::vector<std::string>& warnings) {
  const Columns columns(table, list_format());
  const Column value = columns.need("volatility");
  Surface surface(table, first_stated({value.unit, squeezed(value.heading) == "bpvol" ? Unit::basis_points
                                                                                      : Unit::none}));
  for (const Row* row : rows_to_use(table, columns, market, warnings))
    surface.add(*row, columns.measure(*row, "expiry"), columns.measure(*row, "tenor"),
                row->cell(value.position));
  return surface.quotes(warnings);
}

/// What a matrix's corner, such as "expiry (months) \ tenor", says of its axes.
struct Corner {
  explicit Corner(std::string_view text) {
    Unit* last_named = nullptr;
    std::string before;
    for (const std::string& word : words_of(text)) {
      if (is_one_of(word, {"expiry", "expiries", "expiration", "exp", "option", "opt"})) {
        transposed = transposed || (names_tenor && !names_expiry);
        names_expiry = true;
        last_named = &expiry_unit;
      } else if (is_one_of(word, {"tenor", "tenors", "term", "swap", "underlying", "tail"}) &&
                 before != "option") {  // An "option tenor" is an expiry.
        names_tenor = true;
        last_named = &tenor_unit;
      } else if (const Unit unit = parse_heading("x " + word).unit;
                 unit >= Unit::years && last_named != nullptr) {
        *last_named = unit;
      }
      before = word;
    }
    const Unit last = parse_heading(text).unit;
    rate_unit = first_stated({stated_rate_unit(text), is_rate_unit(last) ? last : Unit::none});
  }

  bool names_expiry = false;
  bool names_tenor = false;
  bool transposed = false;
  Unit expiry_unit = Unit::none;
  Unit tenor_unit = Unit::none;
  Unit rate_unit = Unit::none;
};

/// The column of a matrix's row labels, which is the one before its first tenor. Bare numbers count as tenors
/// only after a corner that names an axis.
std::optional<std::size_t> corner_of(const Row& header) {
  for (std::size_t column = 1; column < header.cells.size(); ++column) {
    const std::string& cell = header.cells[column];
    if (parse_tenor(cell) || (parse_decimal(cell) && Corner(header.cells[column - 1]).names_expiry))
      return parse_tenor(header.cells[column - 1]) ? std::nullopt : std::optional(column - 1);
  }
  return std::nullopt;
}

std::vector<SwaptionQuote> read_matrix(Table& table, const finance::Calendar& market,
                                       std::vector<std::string>& warnings) {
  const std::size_t labels = corner_of(table.header).value_or(0);
  const Corner corner(std::exchange(table.header.cells[labels], "label"));
  TableFormat format = surface_format();
  format.is_own_heading = [](std::string_view cell) { return parse_tenor(cell) || parse_decimal(cell); };
  const Columns columns(table, format);
  require(!columns.own().empty(), "{}: its layout leaves no tenor to read", table.file);
  Surface surface(table, corner.rate_unit);
  for (const Row* row : rows_to_use(table, columns, market, warnings)) {
    if (row->width <= columns.own().back()) {
      warnings.push_back(
          fmt::format("{}: this row is short of cells, and its last tenors are taken as the missing ones",
                      table.place(*row)));
    }
    for (const std::size_t column : columns.own()) {
      // An empty cell is a gap in the matrix.
      if (row->cell(column).empty()) continue;
      const std::string_view across = table.header.cell(column);
      const std::string_view down = row->cell(labels);
      surface.add(*row, with_unit(corner.transposed ? across : down, corner.expiry_unit),
                  with_unit(corner.transposed ? down : across, corner.tenor_unit), row->cell(column));
    }
  }
  const std::vector<SwaptionQuote> list = surface.quotes(warnings);
  // A banner of expiries may stand over the columns, or a title may name the tenors first.
  const bool titled_transposed = std::ranges::any_of(table.titles, [](const Row& title) {
    const Corner axes(title.text());
    return axes.transposed || (axes.names_expiry && !axes.names_tenor && title.cell(0).empty());
  });
  const bool looks_transposed = titled_transposed || std::ranges::min(list, {}, &SwaptionQuote::tenor).tenor <
                                                         std::min(1.0, list.front().expiry);
  require(corner.names_expiry || (!looks_transposed && !corner.names_tenor),
          "{}: its rows could be expiries or tenors; write 'expiry\\tenor' in the corner if they are "
          "expiries, or 'tenor\\expiry'",
          table.place(table.header));
  return list;
}

}  // namespace

std::vector<SwaptionQuote> quotes_from(const Source& source, const Curve& curve,
                                       std::vector<std::string>& warnings, std::vector<MarketLines>& counts) {
  require(curve.index().has_value(), "swaption quotes need a curve of overnight swaps, with an index");
  const finance::Calendar market(curve);
  const std::string text = read_text(source);
  if (const std::optional<Table> table = ore_market_table(source, text))
    return read_ore(*table, market, warnings, counts);
  Table table = read_table(
      source, text,
      {.expected =
           "swaption volatilities as ORE's date,key,value lines, as a matrix with a row for each expiry and "
           "tenors like 5Y across the top, or as expiry,tenor,volatility",
       .is_header = [&](const Row& row) { return is_list_header(row, source.layout) || corner_of(row); }});
  return corner_of(table.header) ? read_matrix(table, market, warnings) : read_list(table, market, warnings);
}

}  // namespace gridstride::io
