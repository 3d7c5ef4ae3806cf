/// Reads a table with a row for each option.
#include <set>

#include "io/markets/chain_lines.hpp"
#include "io/markets/chain_shapes.hpp"
#include "io/markets/market_table.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

constexpr std::string_view names_in_days = "days dte daystoexpiry daystoexpiration daystomaturity";

const TableFormat& chain_format() {
  const auto joined = [](std::vector<std::string_view> names, std::string_view more) {
    std::ranges::copy(split(more), std::back_inserter(names));
    return names;
  };
  static const TableFormat format{
      .meanings =
          {{"expiry",
            split("expiries expiration expirydate expirationdate expiredate expdate exdate exp maturity "
                  "maturitydate"),
            joined(split(names_in_days), "tenor term years t ttm tte timetoexpiry timetomaturity months")},
           {"strike", split("strikes strikeprice exerciseprice k"), {"moneyness"}},
           {"side", split("type optiontype callput putcall cp pc cpflag callorput right")},
           {"price",
            {},
            split("mid midprice midpoint mark settlement settlementprice settle settleprice "
                  "dailysettlementprice premium optionprice")},
           {"bid", split("bidprice bestbid pxbid bideod")},
           {"ask", split("askprice offer bestask bestoffer pxask askeod")},
           {"last", {}, split("lastprice lastsale pxlast close closeprice")},
           {"volatility",
            split("iv impliedvol impliedvolatility implvol implvolatility ivol sigma"),
            {"midiv", "midvol", "vol"}},
           {"spot", split("spotprice underlyingprice underlyinglast underlyingclose stockprice indexlevel")},
           {"zero_rate", split("rate riskfreerate interestrate r")},
           {"contract", split("contractsymbol contractname optionsymbol contractid option")},
           {"underlying", split("underlyingsymbol asset"), split("symbol ticker name")},
           quote_date_meaning},
      .harmless = with_quote_companions(split(
          "net %change percentchange %chg openinterest openint oi delta gamma vega theta rho size bidsize "
          "asksize bidiv askiv lasttradedate lasttrade inthemoney contractsize multiplier currency ccy "
          "exchange root quotetime quoteunixtime quotereadtime quotetimehours expireunix strikedistance")),
      .value_key = "price"};
  return format;
}

/// The Options Clearing Corporation's symbol of an option, such as SPXW230616C04300000.
struct OccSymbol {
  std::string root;
  Date expiry;
  OptionSide side;
  double strike;
};

std::optional<OccSymbol> parse_occ_symbol(std::string_view text) {
  constexpr std::size_t tail_size = 15;
  if (text.size() <= tail_size) return std::nullopt;
  const std::string tail = normalized(text.substr(text.size() - tail_size));
  if (tail.size() != tail_size || !is_digits(tail.substr(7)) || (tail[6] != 'c' && tail[6] != 'p'))
    return std::nullopt;
  const std::optional<Date> expiry = read_date("20" + tail.substr(0, 6)).day_first;
  if (!expiry) return std::nullopt;
  return OccSymbol{std::string(trim(text.substr(0, text.size() - tail_size))), *expiry,
                   tail[6] == 'c' ? OptionSide::call : OptionSide::put, std::stod(tail.substr(7)) / 1000};
}

/// It keeps a reference to the table.
class ChainListReader {
 public:
  /// `side` is that of every row, if the table is half of one with calls and puts side by side.
  ChainListReader(const Table& table, std::optional<OptionSide> side)
      : table_(table),
        columns_(table, chain_format()),
        side_(side),
        value_key_(value_key()),
        dates_(located(table.file, [&] { return DateReader(table.layout); })),
        volatilities_(volatility_unit(), most_decimal_volatility),
        rates_(columns_.find("zero_rate").value_or(Column{}).unit),
        decimal_mark_(decimal_mark()) {
    for (const Row& row : table.rows) {
      for (const std::string_view key : {"date", "expiry"}) dates_.learn(columns_.cell(row, key));
      if (value_key_ == "volatility") volatilities_.learn(columns_.cell(row, "volatility"));
      rates_.learn(columns_.cell(row, "zero_rate"));
    }
  }

  void read(std::vector<ChainLine>& lines) const {
    if (value_key_.empty()) return;
    for (const Row& row : table_.rows) {
      ChainLine line{.line = row.line, .side = side_};
      located(table_.place(row), [&] {
        if (!read_value(row, line)) return;
        read_option(row, line);
        read_market(row, line);
        lines.push_back(std::move(line));
      });
    }
  }

 private:
  static constexpr double most_decimal_volatility = 4;

  /// Returns the key of the column to read, which is "bid" for the middle of the bid and the ask.
  [[nodiscard]] std::string_view value_key() const {
    for (const std::string_view key : {"price", "volatility", "last"}) {
      if (table_.layout.columns.contains(std::string(key))) return key;
    }
    if (columns_.find("price")) return "price";
    if (columns_.find("bid") && columns_.find("ask")) return "bid";
    if (columns_.find("last")) return "last";
    if (columns_.find("volatility")) return "volatility";
    require(side_.has_value(), "{}: it has no column of prices, of bids and asks, or of volatilities",
            table_.place(table_.header));
    return {};
  }

  [[nodiscard]] Unit volatility_unit() const {
    const std::optional column = columns_.find("volatility");
    if (!column) return Unit::none;
    // No volatility is 400% or more, so numbers that are all as large are in percent.
    const bool all_large = std::ranges::all_of(table_.rows, [&](const Row& row) {
      return parse_decimal(row.cell(column->position)).value_or(HUGE_VAL) >= most_decimal_volatility;
    });
    return first_stated({located(table_.file, [&] { return layout_unit(table_.layout); }), column->unit,
                         title_rate_unit(table_), all_large ? Unit::percent : Unit::none});
  }

  /// Returns the decimal mark, if the numbers show one and not the other. It decides what "4.200" means.
  [[nodiscard]] std::optional<char> decimal_mark() const {
    std::set<char> shown;
    for (const Row& row : table_.rows) {
      for (const std::string_view key : {value_key_, std::string_view("strike"), std::string_view("spot")}) {
        const bool with_point = parse_amount(columns_.cell(row, key), '.').has_value();
        const bool with_comma = parse_amount(columns_.cell(row, key), ',').has_value();
        if (with_point != with_comma) shown.insert(with_point ? '.' : ',');
      }
    }
    return shown.size() == 1 ? std::optional(*shown.begin()) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> number(const Row& row, std::string_view key) const {
    const std::string_view cell = columns_.cell(row, key);
    if (is_blank(cell) || cell == "--") return std::nullopt;
    if (const auto amount = decimal_mark_ ? parse_amount(cell, *decimal_mark_) : std::nullopt) return amount;
    return parse_number(fmt::format("the {}", key), cell);
  }

  /// It returns false if the row has no quote.
  bool read_value(const Row& row, ChainLine& line) const {
    if (value_key_ == "volatility") {
      const std::string_view cell = columns_.cell(row, value_key_);
      line.kind = ChainLine::Kind::volatility;
      line.value = is_blank(cell) ? 0 : volatilities_.read(cell);
      return line.value != 0;
    }
    const std::optional bid = number(row, "bid");
    const std::optional ask = number(row, "ask");
    line.crossed = bid && ask && *ask > 0 && *bid > *ask;
    if (value_key_ != "bid") {
      const std::optional price = number(row, value_key_);
      line.value = price.value_or(0);
      line.crossed = line.crossed && !table_.layout.columns.contains(std::string(value_key_));
      return price.has_value();
    }
    require(bid.value_or(0) >= 0 && ask.value_or(0) >= 0, "a bid or an ask is negative");
    line.value = bid && ask && *bid > 0 && *ask > 0 ? (*bid + *ask) / 2 : 0;
    return bid || ask;
  }

  void read_strike(const Row& row, const Column& column, ChainLine& line) const {
    const std::string text = columns_.measure(row, "strike");
    const std::optional share = text.ends_with('%') ? parse_rate(text) : std::nullopt;
    const std::optional strike = share ? share : number(row, "strike");
    if (!strike) refuse("the strike is missing");
    const bool is_moneyness = squeezed(column.heading).starts_with("moneyness");
    line.strike_is_share_of_spot = share || is_moneyness;
    // A moneyness is near 1 or near 100.
    line.strike = is_moneyness && !share && *strike >= 10 ? *strike / 100 : *strike;
  }

  [[nodiscard]] ChainExpiry expiry(const Row& row, const Column& column) const {
    const std::string name = squeezed(column.heading);
    Unit unit = column.unit;
    if (is_one_of(name, split(names_in_days))) unit = Unit::days;
    if (name == "months") unit = Unit::months;
    if (name == "years") unit = Unit::years;
    return read_chain_expiry(with_unit(row.cell(column.position), unit), dates_);
  }

  void read_option(const Row& row, ChainLine& line) const {
    std::optional symbol = parse_occ_symbol(columns_.cell(row, "contract"));
    line.underlying = columns_.cell(row, "underlying");
    if (const std::optional other = parse_occ_symbol(line.underlying)) {
      symbol = other;
      line.underlying.clear();
    }
    if (symbol) {
      line.series = symbol->root;
      line.expiry = symbol->expiry;
      line.strike = symbol->strike;
      line.side = symbol->side;
    } else {
      require(columns_.find("expiry") && columns_.find("strike"),
              "it needs an expiry and a strike, or a contract such as SPX230616C04300000");
    }
    if (const auto column = columns_.find("expiry"); column && !symbol) line.expiry = expiry(row, *column);
    if (const auto column = columns_.find("strike")) read_strike(row, *column, line);
    if (columns_.find("side")) line.side = read_option_side(columns_.cell(row, "side"));
    require(line.side || line.kind != ChainLine::Kind::price,
            "it does not say whether the price is a call's or a put's; add a column 'type'");
  }

  void read_market(const Row& row, ChainLine& line) const {
    if (columns_.find("date")) line.date = dates_.parse("the date", columns_.cell(row, "date"));
    line.spot = number(row, "spot");
    if (const auto cell = columns_.cell(row, "zero_rate"); !is_blank(cell))
      line.zero_rate = rates_.read(cell);
  }

  const Table& table_;
  Columns columns_;
  std::optional<OptionSide> side_;
  std::string_view value_key_;
  DateReader dates_;
  RateReader volatilities_;
  RateReader rates_;
  std::optional<char> decimal_mark_;
};

}  // namespace

ChainExpiry read_chain_expiry(std::string_view cell, const DateReader& dates) {
  if (is_date(cell) && !parse_tenor(cell) && (is_digits(cell) || !parse_decimal(cell)))
    return dates.parse("the expiry", cell);
  if (const auto tenor = parse_tenor(cell)) return tenor->years;
  const std::optional years = parse_decimal(cell);
  if (!years)
    refuse("the expiry is '{}'; it must be a date, a tenor such as 3M, or a number of years", excerpt(cell));
  require(*years < 28,
          "the expiry {0} could be in years or in days; write {0}Y or {0}D, or head the column 'days'", cell);
  return *years;
}

OptionSide read_option_side(std::string_view cell) {
  const std::string word = squeezed(cell);
  if (is_one_of(word, {"c", "call", "calls", "ce"})) return OptionSide::call;
  require(is_one_of(word, {"p", "put", "puts", "pe"}), "the option's type is '{}'; it must be call or put",
          excerpt(cell));
  return OptionSide::put;
}

bool is_chain_header(const Row& row, const FileLayout& layout) {
  const std::vector keys = chain_format().keys_in(row, layout);
  const auto has = [&](std::string_view key) { return is_one_of(key, keys); };
  return (keys.size() > 1 && (has("strike") || has("contract"))) || is_surface_matrix_header(row);
}

std::vector<ChainLine> listed_chain_lines(const Table& table) {
  require(!table.rows.empty(), "{}: it has no rows below its header", table.file);
  std::vector<ChainLine> lines;
  if (is_surface_matrix_header(table.header)) {
    ChainListReader(unfolded_surface_matrix(table), std::nullopt).read(lines);
  } else if (const std::optional sides = calls_and_puts(table)) {
    ChainListReader((*sides)[0], OptionSide::call).read(lines);
    ChainListReader((*sides)[1], OptionSide::put).read(lines);
  } else {
    ChainListReader(table, std::nullopt).read(lines);
  }
  return lines;
}

}  // namespace gridstride::io
