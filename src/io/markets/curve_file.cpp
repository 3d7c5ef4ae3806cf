#include "io/markets/curve_file.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/require.hpp"
#include "finance/market/curve_set.hpp"
#include "io/files/file.hpp"
#include "io/markets/market_table.hpp"
#include "io/markets/ore_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

auto terms_of(const CurveQuote& quote) {
  return std::tuple(quote.tenor, quote.tenor_in_days, quote.kind, quote.start_date, quote.end_date);
}

bool has_kind(const IndexQuotes& found, QuoteKind kind) {
  return std::ranges::count(found.quotes, kind, &CurveQuote::kind) > 0;
}

}  // namespace

int parse_compounding(std::string_view key, std::string_view word) {
  constexpr auto names =
      std::to_array<std::string_view>({"continuous", "annual", "semiannual", "quarterly", "monthly"});
  return std::array{0, 1, 2, 4, 12}.at(choose(key, word, names));
}

std::size_t IndexQuotes::add(const CurveQuote& quote, std::string_view name) {
  const auto twin = std::ranges::find(quotes, terms_of(quote), terms_of);
  require(twin == quotes.end() || twin->rate == quote.rate, "{} has another rate on an earlier line", name);
  if (twin != quotes.end()) return twin - quotes.begin();
  require(quotes.size() < Curve::max_quotes, "a curve may have {} quotes, and this is one more",
          Curve::max_quotes);
  quotes.push_back(quote);
  return quotes.size() - 1;
}

CurveQuote zero_rate_quote(std::string_view maturity, const DateReader& dates,
                           std::optional<int> compounding) {
  if (!compounding) {
    refuse(
        "it has zero rates, which need their compounding; give compounding = \"continuous\" or \"annual\", "
        "or pick a column of par rates in the file's layout");
  }
  CurveQuote quote{.kind = QuoteKind::zero_rate, .compounding = *compounding};
  if (parse_decimal(maturity).value_or(1e4) >= 1e4 && is_date(maturity)) {
    quote.end_date = dates.parse("the maturity", maturity);
  } else {
    const finance::Tenor tenor = read_tenor(maturity);
    quote.tenor = tenor.years;
    quote.tenor_in_days = tenor.in_days;
  }
  return quote;
}

Date zero_rate_maturity(const finance::Calendar& calendar, const CurveQuote& quote) {
  return quote.end_date ? *quote.end_date
                        : calendar.adjust(
                              calendar.maturity(calendar.today(), {quote.tenor, quote.tenor_in_days}, false));
}

double rate_of_discount(const finance::Calendar& calendar, const CurveQuote& quote, std::string_view cell) {
  const double discount = parse_decimal(cell).value_or(0);
  require(discount > 0 && discount < 2, "'{}' is not a discount factor", excerpt(cell));
  const double time = calendar.time(zero_rate_maturity(calendar, quote));
  require(time > 0 || discount == 1, "the discount factor of today or before is {}, and not 1", discount);
  return time > 0 ? -std::log(discount) / time : 0;
}

CurveQuote fra_quote(const finance::Calendar& calendar, finance::Tenor start, finance::Tenor term) {
  const Date first = calendar.adjust(calendar.maturity(calendar.spot(calendar.today()), start, true));
  return {.kind = QuoteKind::fra,
          .start_date = first,
          .end_date = calendar.adjust(calendar.maturity(first, term, true))};
}

CurveFile::CurveFile(const Source& source, CurveRequest request, std::vector<MarketLines>& counts)
    : request_(std::move(request)), counts_(counts) {
  const std::string text = read_text(source);
  std::optional<Table> lines = ore_market_table(source, text);
  is_ores_ = lines.has_value();
  table_ =
      lines
          ? std::move(*lines)
          : read_table(
                source, text,
                {.expected =
                     "the Treasury's daily par yield curve rates (a header with 'Date' and tenors like "
                     "'1 Mo' and '10 Yr'), or overnight swaps as tenor,rate or as ORE's date,key,value lines",
                 .is_header =
                     [&](const Row& row) {
                       return is_treasury_header(row, source.layout) ||
                              is_curve_list_header(row, source.layout);
                     },
                 .implied_header = implied_curve_header});
  if (!is_ores_ && is_treasury_header(table_.header, table_.layout)) {
    require(
        !request_.index && !request_.fixings && !request_.compounding,
        "{}: it has the layout of Treasury par yields, which take no index, no fixings and no compounding",
        table_.file);
    warnings_ = curve_.emplace(treasury_curve(table_, request_.date)).warnings;
    return;
  }
  const IndexQuotes found = (is_ores_ ? ore_curve_quotes : listed_curve_quotes)(table_, request_, false);
  request_.date = found.date;
  request_.index = found.index;
  if (request_.fixings) fixings_.emplace(*request_.fixings);
  bootstrap(found);
}

const Curve& CurveFile::curve() const {
  return curve_.value();  // NOLINT(*-unchecked-optional-access): the constructor made it
}

IndexQuotes CurveFile::quotes_of(Index index) const {
  CurveRequest request{request_.date, index};
  request.compounding = request_.compounding;
  const bool suits = request_.index && finance::conventions_of(*request_.index).currency ==
                                           finance::conventions_of(index).currency;
  return suits ? (is_ores_ ? ore_curve_quotes : listed_curve_quotes)(table_, request, true)
               : IndexQuotes{index, {}};
}

void CurveFile::bootstrap(const IndexQuotes& found) {
  BootstrapOptions options = request_.options;
  if (curve_) options.fixings.clear();
  if (fixings_) options.fixings = fixings_->of(found.index, !curve_);
  curve_ = located(table_.file, [&] {
    if (!curve_) return Curve::from_overnight_swaps(found.index, found.date, found.quotes, options);
    return located(index_name(found.index),
                   [&] { return curve_->with_projection(found.index, found.quotes, options); });
  });
  const Curve& made = *curve().curve_of(found.index);
  if (fixings_) fixings_->check_that_they_suit(made);
  const std::string prefix = &made == &curve() ? "" : index_name(found.index) + ": ";
  for (const auto* warnings : {&found.warnings, &made.warnings}) {
    for (const std::string& warning : *warnings) warnings_.push_back(prefix + warning);
  }
  if (!is_ores_) return;
  // The bootstrap may have left some out, such as a running future with no fixings.
  std::vector<const Row*> used;
  for (const auto& [row, k] : found.lines) {
    if (std::ranges::count(made.pillars(), terms_of(found.quotes[k]),
                           [](const auto& pillar) { return terms_of(pillar.quote); }) > 0)
      used.push_back(row);
  }
  count_lines(table_, used, counts_);
}

bool CurveFile::can_project(Index index) const {
  if (curve().curve_of(index) != nullptr) return true;
  const IndexQuotes found = quotes_of(index);
  if (has_kind(found, QuoteKind::basis_swap))
    return has_kind(quotes_of(finance::other_euribor(index)), QuoteKind::swap);
  return has_kind(found, QuoteKind::swap) || has_kind(found, QuoteKind::zero_rate);
}

void CurveFile::project(Index index) {
  if (curve().curve_of(index) != nullptr) return;
  const IndexQuotes found = quotes_of(index);
  require(!found.quotes.empty(), "{}: it has no {} quotes of {} to project that index on", table_.file,
          index_name(index), iso(request_.date.value_or(Date{})));
  if (const Index other = finance::other_euribor(index);
      has_kind(found, QuoteKind::basis_swap) && curve().curve_of(other) == nullptr) {
    const IndexQuotes of_other = quotes_of(other);
    require(!of_other.quotes.empty() && !has_kind(of_other, QuoteKind::basis_swap),
            "{}: it has basis swaps for {}, but no swaps on either Euribor", table_.file, index_name(index));
    bootstrap(of_other);
  }
  bootstrap(found);
}

Curve CurveFile::finished() const {
  const auto has_fixings = [](const Curve* part) { return !part->options().fixings.empty(); };
  if (fixings_ && request_.index && std::ranges::none_of(finance::all_curves(curve()), has_fixings)) {
    // A desk keeps one file for all its books, so one with just Euribor's rates may come with a book that
    // needs none.
    const auto is_there = [&](Index index) { return !fixings_->of(index, false).empty(); };
    if (request_.index != Index::estr || !(is_there(Index::euribor_3m) || is_there(Index::euribor_6m)))
      fixings_->refuse_for_lack_of(*request_.index);
  }
  Curve whole = curve();
  whole.warnings = warnings_;
  return whole;
}

Curve curve_from(const Source& source, CurveRequest request, std::vector<MarketLines>& counts) {
  const std::optional<Index> wanted = request.index;
  if (wanted && !finance::conventions_of(*wanted).is_overnight()) request.index = Index::estr;
  CurveFile file(source, std::move(request), counts);
  if (wanted) file.project(*wanted);
  return file.finished();
}

}  // namespace gridstride::io
