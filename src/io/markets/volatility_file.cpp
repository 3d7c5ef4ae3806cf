/// Normal volatilities in a table: a list, a matrix of swaptions at the money, or a row of strikes for each
/// swaption or cap.
#include <algorithm>
#include <cmath>
#include <set>

#include "io/files/file.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/markets/volatility_quotes.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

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

/// Returns the index that a table's quotes are on: the curve's own, unless it names only another of its
/// currency.
Index index_of_table(const Table& table, const Columns& columns, const VolatilityRequest& request) {
  const finance::IndexConventions& own = request.market.conventions();
  std::set<Index> named;
  for (const Row& row : table.rows) {
    if (const auto index = index_named(columns.cell(row, "index"))) named.insert(*index);
  }
  if (!columns.find("index")) {
    for (const Index index : indices_in_titles(table)) named.insert(index);
    if (named.empty() && !title_word(table, split("euribor")).empty()) named.insert(Index::euribor_6m);
  }
  // A title that names ESTR beside Euribor speaks of the discounting.
  if (!columns.find("index") && named.size() > 1 && own.index == Index::estr) named.erase(own.index);
  std::erase_if(named, [&](Index index) {
    return finance::conventions_of(index).currency != own.currency || !request.has_curve(index);
  });
  const Index index = named.empty() || named.contains(own.index) ? own.index : *named.rbegin();
  if (!columns.find("index")) check_titles(table, index);
  return index;
}

/// Returns the rows that are normal volatilities of the index on the curve's day, and that the reader
/// `can_use`.
std::vector<const Row*> rows_to_use(const Table& table, const Columns& columns, Index index,
                                    const VolatilityRequest& request,
                                    const std::function<bool(const Row&)>& can_use = {}) {
  constexpr auto normal =
      std::to_array<std::string_view>({"", "normal", "nvol", "ratenvol", "bachelier", "n"});
  const Date today = request.market.today();
  const auto date_column = columns.find("date");
  if (!date_column) warn_of_title_date(table, today, request.warnings);
  const std::vector<Date> dates =
      date_column ? read_dates(table, date_column->position) : std::vector(table.rows.size(), today);
  std::vector<const Row*> rows;
  std::vector<Date> their_dates;
  for (std::size_t k = 0; k < dates.size(); ++k) {
    const Row& row = table.rows[k];
    if (is_of_index(table, columns, row, index) && (!can_use || can_use(row)) &&
        is_one_of(squeezed(columns.cell(row, "type")), normal)) {
      rows.push_back(&row);
      their_dates.push_back(dates[k]);
    }
  }
  if (rows.size() < table.rows.size()) {
    request.warnings.push_back(
        fmt::format("{}: {} of its rows are left out, as not normal volatilities of {}{}", table.file,
                    table.rows.size() - rows.size(), index_name(index),
                    can_use ? " at the money or at an offset from it" : ""));
  }
  const Date day = day_to_use(table, their_dates, request);
  std::erase_if(rows, [&](const Row* row) { return dates[row - table.rows.data()] != day; });
  return rows;
}

/// Reads strikes such as "ATM", "ATM+50bp", "-1%" or "0.025".
class StrikeReader {
 public:
  /// Bare numbers are in `unit`. Without one, offsets are in basis points if any of the `cells` is 10 or
  /// more.
  StrikeReader(Unit unit, const std::vector<std::string_view>& cells) {
    const auto is_large = [](std::string_view cell) {
      return std::abs(parse_decimal(number_in(cell)).value_or(0)) >= 10;
    };
    rates_ =
        RateReader(unit == Unit::none && std::ranges::any_of(cells, is_large) ? Unit::basis_points : unit);
  }

  static bool is_strike(std::string_view cell) {
    return !is_blank(cell) && (number_in(cell).empty() || parse_rate(number_in(cell)));
  }
  static bool is_relative(std::string_view cell) { return normalized(cell).starts_with("atm"); }
  [[nodiscard]] double read(std::string_view cell) const {
    require(!is_blank(cell), "the strike is missing");
    return number_in(cell).empty() ? 0 : located("the strike", [&] { return rates_.read(number_in(cell)); });
  }

 private:
  static std::string number_in(std::string_view cell) {
    std::string text = normalized(cell);
    std::erase(text, ' ');
    if (text.starts_with("atm")) text.erase(0, text.starts_with("atmf") ? 4 : 3);
    return text;
  }

  RateReader rates_;
};

/// Reads the swaptions of a table, where `add` takes a row and its offset from the money.
VolatilityQuotes read_swaptions(const Table& table, const Columns& columns, Unit unit,
                                const VolatilityRequest& request,
                                const std::function<void(QuoteCollector&, const Row&, double)>& add) {
  refuse_titles(table, "cap caps caplet caplets", "swaption swaptions", "swaption volatilities");
  const Index index = index_of_table(table, columns, request);
  const auto strike = columns.find("strike");
  std::vector<std::string_view> strikes;
  strikes.reserve(table.rows.size());
  for (const Row& row : table.rows) strikes.push_back(columns.cell(row, "strike"));
  const StrikeReader offsets(strike && is_rate_unit(strike->unit) ? strike->unit : Unit::none, strikes);
  const bool has_offsets = !strike || holds_offsets(table, *strike);
  const auto is_relative = [&](const Row& row) {
    return has_offsets || StrikeReader::is_relative(columns.cell(row, "strike"));
  };
  QuoteCollector collector(table, unit);
  for (const Row* row : rows_to_use(table, columns, index, request, is_relative))
    add(collector, *row,
        strike ? located(table.place(*row), [&] { return offsets.read(row->cell(strike->position)); }) : 0);
  collector.add_up_spreads();
  VolatilityQuotes quotes = collector.quotes(request.warnings);
  quotes.swaption_index = index;
  return quotes;
}

Unit unit_of_values(const Column& value) {
  return first_stated({value.unit, squeezed(value.heading) == "bpvol" ? Unit::basis_points : Unit::none});
}

VolatilityQuotes read_list(const Table& table, const VolatilityRequest& request) {
  const Columns columns(table, list_format());
  const Column value = columns.need("volatility");
  if (!columns.find("strike")) check_titles_are_at_the_money(table);
  return read_swaptions(table, columns, unit_of_values(value), request,
                        [&](QuoteCollector& collector, const Row& row, double offset) {
                          collector.add_swaption(row, columns.measure(row, "expiry"),
                                                 columns.measure(row, "tenor"), offset,
                                                 row.cell(value.position));
                        });
}

std::vector<std::string_view> own_headings(const Table& table, const Columns& columns) {
  std::vector<std::string_view> headings;
  for (const std::size_t column : columns.own()) headings.push_back(table.header.cell(column));
  return headings;
}

/// Reads a cube that has a row for each swaption, and a column for each offset.
VolatilityQuotes read_smiles(const Table& table, const VolatilityRequest& request) {
  TableFormat format = list_format();
  format.is_own_heading = StrikeReader::is_strike;
  const Columns columns(table, format);
  const std::vector<std::string_view> headings = own_headings(table, columns);
  const StrikeReader offsets(Unit::none, headings);
  const auto is_offset = [](std::string_view cell) {
    return StrikeReader::is_relative(cell) || cell.starts_with('-');
  };
  require(std::ranges::any_of(headings, is_offset),
          "{}: its strikes must be offsets from the money, such as -50bp, ATM and +50bp",
          table.place(table.header));
  return read_swaptions(
      table, columns, Unit::none, request, [&](QuoteCollector& collector, const Row& row, double /*offset*/) {
        for (const std::size_t column : columns.own()) {
          if (row.cell(column).empty()) continue;
          const double offset =
              located(table.place(table.header), [&] { return offsets.read(table.header.cell(column)); });
          collector.add_swaption(row, columns.measure(row, "expiry"), columns.measure(row, "tenor"), offset,
                                 row.cell(column));
        }
      });
}

TableFormat cap_format() {
  TableFormat format = list_format();
  std::erase_if(format.meanings,
                [](const Meaning& meaning) { return meaning.key == "expiry" || meaning.key == "tenor"; });
  format.meanings.push_back({"maturity", {"tenor", "term", "cap", "captenor", "capmaturity", "expiry"}});
  format.is_own_heading = StrikeReader::is_strike;
  return format;
}

/// Returns the column of the maturities, if the headings after it are strikes. A bare number of 0.2 or more
/// could be a swaption's tenor, unless the corner speaks of strikes.
std::optional<std::size_t> cap_corner_of(const Row& header) {
  const auto first = std::ranges::find_if(header.cells, StrikeReader::is_strike);
  if (first == header.cells.begin() || first == header.cells.end() || parse_tenor(first[-1]) ||
      is_date(first[-1]))
    return std::nullopt;
  const auto could_be_tenor = [](const std::string& cell) {
    return parse_decimal(cell) >= most_decimal_rate;
  };
  const bool says_strike = squeezed(first[-1]).find("strike") != std::string::npos;
  const bool are_strikes = std::all_of(first, header.cells.end(), StrikeReader::is_strike) &&
                           (says_strike || (header.cells.end() - first > 1 &&
                                            std::none_of(first, header.cells.end(), could_be_tenor)));
  return are_strikes ? std::optional<std::size_t>(first - header.cells.begin() - 1) : std::nullopt;
}

/// Reads a matrix of maturities by strikes, or a list.
VolatilityQuotes read_caps(Table& table, const VolatilityRequest& request) {
  refuse_titles(table, "caplet caplets optionlet optionlets swaption swaptions", "caps cap",
                "the flat volatilities of caps");
  Unit unit = Unit::none;
  if (const auto corner = cap_corner_of(table.header)) {
    const std::string text = std::exchange(table.header.cells[*corner], "maturity");
    if (squeezed(text).find("vol") != std::string::npos) unit = stated_rate_unit(text);
  }
  const Columns columns(table, cap_format());
  const bool is_list = columns.own().empty();
  const Index index = index_of_table(table, columns, request);
  const StrikeReader strikes(is_list ? columns.need("strike").unit : Unit::none, {});
  QuoteCollector collector(table, is_list ? unit_of_values(columns.need("volatility")) : unit);
  for (const Row* row : rows_to_use(table, columns, index, request)) {
    const auto add = [&](const Row& holder, std::string_view strike, std::string_view cell) {
      const double rate = located(table.place(holder), [&] { return strikes.read(strike); });
      require(rate == 0 || !StrikeReader::is_relative(strike),
              "{}: a cap's strike is a rate or ATM, and not '{}'", table.place(holder), excerpt(strike));
      collector.add_cap(*row, index, columns.measure(*row, "maturity"),
                        StrikeReader::is_relative(strike) ? std::nullopt : std::optional(rate), cell);
    };
    if (is_list) add(*row, columns.cell(*row, "strike"), columns.cell(*row, "volatility"));
    for (const std::size_t column : columns.own()) {
      if (!row->cell(column).empty()) add(table.header, table.header.cell(column), row->cell(column));
    }
  }
  return collector.quotes(request.warnings);
}

bool is_list_header(const Row& row, const FileLayout& layout) {
  const std::vector keys = list_format().keys_in(row, layout);
  return is_one_of("expiry", keys) && is_one_of("tenor", keys);
}

bool is_cap_header(const Row& row, const FileLayout& layout) {
  const std::vector keys = cap_format().keys_in(row, layout);
  return cap_corner_of(row) ||
         (is_one_of("maturity", keys) && is_one_of("strike", keys) && is_one_of("volatility", keys));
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
    const Corner before(header.cells[column - 1]);
    if (parse_tenor(cell) || (parse_decimal(cell) > 0 && before.names_expiry))
      return parse_tenor(header.cells[column - 1]) ? std::nullopt : std::optional(column - 1);
  }
  return std::nullopt;
}

VolatilityQuotes read_matrix(Table& table, const VolatilityRequest& request) {
  const std::size_t labels = corner_of(table.header).value_or(0);
  const Corner corner(std::exchange(table.header.cells[labels], "label"));
  TableFormat format = surface_format();
  format.is_own_heading = [](std::string_view cell) { return parse_tenor(cell) || parse_decimal(cell); };
  const Columns columns(table, format);
  require(!columns.own().empty(), "{}: its layout leaves no tenor to read", table.file);
  if (!columns.find("strike")) check_titles_are_at_the_money(table);
  const auto add_row = [&](QuoteCollector& collector, const Row& row, double offset) {
    if (row.width <= columns.own().back()) {
      request.warnings.push_back(
          fmt::format("{}: this row is short of cells, and its last tenors are taken as the missing ones",
                      table.place(row)));
    }
    for (const std::size_t column : columns.own()) {
      // An empty cell is a gap in the matrix.
      if (row.cell(column).empty()) continue;
      const std::string_view across = table.header.cell(column);
      const std::string_view down = row.cell(labels);
      collector.add_swaption(row, with_unit(corner.transposed ? across : down, corner.expiry_unit),
                             with_unit(corner.transposed ? down : across, corner.tenor_unit), offset,
                             row.cell(column));
    }
  };
  VolatilityQuotes quotes = read_swaptions(table, columns, corner.rate_unit, request, add_row);
  const std::vector<SwaptionQuote>& list = quotes.swaptions;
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
  return quotes;
}

}  // namespace

VolatilityQuotes volatilities_from(const Source& source, const VolatilityRequest& request) {
  const std::string text = read_text(source);
  if (const std::optional<Table> table = ore_market_table(source, text))
    return ore_volatilities(*table, request);
  const FileLayout& layout = source.layout;
  Table table = read_table(
      source, text,
      {.expected =
           "swaption volatilities as ORE's date,key,value lines, as a matrix with a row for each expiry and "
           "tenors like 5Y across the top, or as expiry,tenor,volatility; or those of caps, with a row for "
           "each maturity and strikes like 4% across the top",
       .is_header = [&](const Row& row) {
         return is_list_header(row, layout) || corner_of(row) || is_cap_header(row, layout);
       }});
  if (is_list_header(table.header, layout) && !corner_of(table.header)) {
    const bool has_values = is_one_of("volatility", list_format().keys_in(table.header, layout));
    return !has_values && std::ranges::any_of(table.header.cells, StrikeReader::is_strike)
               ? read_smiles(table, request)
               : read_list(table, request);
  }
  return is_cap_header(table.header, layout) ? read_caps(table, request) : read_matrix(table, request);
}

}  // namespace gridstride::io
