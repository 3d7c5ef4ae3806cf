/// Tells the kinds of curve file apart, and bootstraps the quotes in one.
#include <algorithm>
#include <tuple>

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/jobs/readers.hpp"
#include "io/markets/curve_quotes.hpp"
#include "io/markets/ore_file.hpp"

namespace gridstride::io {
namespace {

/// Moves to the skipped lines those that the bootstrap left out, such as a running future with no fixings.
void count_left_out(const Table& table, const Curve& curve, const OvernightQuotes& found,
                    std::vector<MarketLines>& counts) {
  const auto kind_of = [](const CurveQuote& quote) -> std::string_view {
    if (quote.kind == QuoteKind::swap) return "IR_SWAP/RATE";
    return quote.kind == QuoteKind::deposit ? "MM/RATE" : "OI_FUTURE/PRICE";
  };
  for (MarketLines& count : counts) {
    if (count.file != table.file) continue;
    const auto left_out = std::ranges::count(found.quotes, count.kind, kind_of) -
                          std::ranges::count(curve.pillars(), count.kind,
                                             [&](const auto& pillar) { return kind_of(pillar.quote); });
    count.used -= left_out;
    count.skipped += left_out;
  }
}

Curve bootstrap(const std::string& file, const OvernightQuotes& found, const CurveRequest& request) {
  BootstrapOptions options = request.options;
  if (request.fixings) options.fixings = fixings_from(*request.fixings, found.index);
  Curve curve = located(
      file, [&] { return Curve::from_overnight_swaps(found.index, found.date, found.quotes, options); });
  if (request.fixings) check_fixings_suit_curve(*request.fixings, curve);
  curve.warnings.insert(curve.warnings.begin(), found.warnings.begin(), found.warnings.end());
  return curve;
}

}  // namespace

void OvernightQuotes::add(const CurveQuote& quote, std::string_view name) {
  const auto terms = [](const CurveQuote& of) {
    return std::tuple(of.tenor, of.tenor_in_days, of.kind, of.start_date, of.end_date);
  };
  const auto twin = std::ranges::find(quotes, terms(quote), terms);
  require(twin == quotes.end() || twin->rate == quote.rate, "{} has another rate on an earlier line", name);
  require(quotes.size() < Curve::max_quotes, "a curve may have {} quotes, and this is one more",
          Curve::max_quotes);
  if (twin == quotes.end()) quotes.push_back(quote);
}

Curve curve_from(const Source& source, const CurveRequest& request, std::vector<MarketLines>& counts) {
  const std::string text = read_text(source);
  if (const std::optional<Table> table = ore_market_table(source, text)) {
    const OvernightQuotes found = ore_curve_quotes(*table, request.date, request.index, counts);
    Curve curve = bootstrap(table->file, found, request);
    count_left_out(*table, curve, found, counts);
    return curve;
  }
  const Table table = read_table(
      source, text,
      {.expected =
           "the Treasury's daily par yield curve rates (a header with 'Date' and tenors like '1 Mo' and '10 "
           "Yr'), or overnight swaps as tenor,rate or as ORE's date,key,value lines",
       .is_header =
           [&](const Row& row) {
             return is_treasury_header(row, source.layout) || is_curve_list_header(row, source.layout);
           },
       .implied_header = implied_curve_header});
  if (!is_treasury_header(table.header, table.layout))
    return bootstrap(table.file, listed_curve_quotes(table, request.date, request.index), request);
  require(!request.index && !request.fixings,
          "{}: it has the layout of Treasury par yields, which take no index and no fixings", table.file);
  return treasury_curve(table, request.date);
}

}  // namespace gridstride::io
