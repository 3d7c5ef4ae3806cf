/// Reads ORE's keys EQUITY/PRICE/name/currency and EQUITY_OPTION/type/name/currency/expiry/strike/side.
#include "io/markets/chain_lines.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Reads the parts of a key that follow the expiry.
void read_ore_strike(std::span<const std::string> parts, ChainLine& line) {
  if (parts.size() > 1 && is_one_of(parts.back(), {"c", "p"})) {
    line.side = read_option_side(parts.back());
    parts = parts.first(parts.size() - 1);
  }
  const bool of_volatility = line.kind == ChainLine::Kind::volatility;
  const auto opens = [&](std::initializer_list<std::string_view> words) {
    return parts.size() >= words.size() && std::ranges::equal(parts.first(words.size()), words);
  };
  if (of_volatility && (opens({"atmf"}) || opens({"atm", "atmfwd"}))) {
    line.kind = ChainLine::Kind::forward_volatility;
    line.strike = 1;
    line.strike_is_share_of_spot = true;
  } else if (opens({"atm", "atmspot"}) || (parts.size() == 3 && opens({"mny", "spot"}))) {
    line.strike = parts[0] == "atm" ? 1 : parse_number("the moneyness", parts[2]);
    line.strike_is_share_of_spot = true;
  } else if (is_one_of(parts[0], {"atm", "atmf", "mny", "del"})) {
    line.kind = ChainLine::Kind::unsupported;
  } else {
    require(parts.size() == 1, "its key must end with the strike, and C or P");
    line.strike = parse_number("the strike", parts[0]);
  }
}

ChainLine ore_chain_line(const OreLine& given) {
  const std::vector<std::string>& key = given.key;
  const bool is_spot = key[0] == "equity";
  require(key.size() >= (is_spot ? 4 : 6), "its key '{}' has too few parts", excerpt(given.row->cell(1)));
  ChainLine line{.line = given.row->line,
                 .date = given.date,
                 .underlying = std::string(split(given.row->cell(1), '/').at(2)),
                 .value = parse_number("the value", given.value())};
  if (is_spot) {
    line.kind = ChainLine::Kind::spot;
    line.spot = line.value;
    return line;
  }
  line.kind = key[1] == "price" ? ChainLine::Kind::price : ChainLine::Kind::volatility;
  DateReader dates;
  dates.presume(DateOrder::day_first);
  line.expiry = read_chain_expiry(key[4], dates);
  read_ore_strike(std::span(key).subspan(5), line);
  // As in ORE, an option is a call unless its key says otherwise.
  line.side = line.side.value_or(OptionSide::call);
  return line;
}

}  // namespace

std::vector<ChainLine> ore_chain_lines(const Table& table, bool has_date) {
  std::vector<ChainLine> lines;
  for (const OreLine& line :
       ore_lines(table, {"equity/price", "equity_option/price", "equity_option/rate_lnvol"}, has_date))
    lines.push_back(located(table.place(*line.row), [&] { return ore_chain_line(line); }));
  return lines;
}

}  // namespace gridstride::io
