#include "finance/market/curve_instruments.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/grouped_warnings.hpp"
#include "core/require.hpp"

namespace gridstride::finance {
namespace {

constexpr double max_tenor = 100;
/// Two quotes for the same days may differ by this much, as stale or rounded ones do. More is a mistake.
constexpr double most_disagreement = 5e-4;
/// At a volatility of 100 bp, the convexity of a future that ends later than this is over 2 bp.
constexpr double years_of_slight_convexity = 2.25;

void check_quote(const CurveQuote& quote) {
  require(quote.end_date || (quote.tenor > 0 && quote.tenor <= max_tenor),
          "a tenor is {:g} years; it must be above 0 and at most {}", quote.tenor, max_tenor);
  require(std::isfinite(quote.rate), "the {} quote is not a finite number", tenor_label(quote.tenor));
  require((!is_future(quote) && quote.kind != QuoteKind::fra) || (quote.start_date && quote.end_date),
          "a future or an FRA needs its start and end dates");
  require(quote.compounding >= 0 && quote.compounding <= 365, "compounding is {}; it must be from 0 to 365",
          quote.compounding);
}

bool is_swap(const CurveQuote& quote) {
  return quote.kind == QuoteKind::swap || quote.kind == QuoteKind::basis_swap;
}

/// The days over which a quote accrues. A swap's end is not yet adjusted.
struct Period {
  Date start;
  Date end;
};

Period period_of(const Calendar& calendar, const CurveQuote& quote) {
  const bool swap = is_swap(quote);
  const Date start = quote.start_date.value_or(swap ? calendar.spot(calendar.today()) : calendar.today());
  if (quote.end_date) return {start, *quote.end_date};
  // Deposits keep to month ends, even where swaps do not. A zero rate's date is just its tenor from today.
  const Date end = calendar.maturity(start, {quote.tenor, quote.tenor_in_days},
                                     swap ? std::nullopt : std::optional(quote.kind != QuoteKind::zero_rate));
  return {start, swap ? end : calendar.adjust(end)};
}

std::string label_of(const Calendar& calendar, const CurveQuote& quote, Period period) {
  const auto [start, end] = period;
  if (quote.kind == QuoteKind::fra) {
    const double spot = calendar.time(calendar.spot(calendar.today()));
    const auto months_to = [&](Date date) { return std::lround(12 * (calendar.time(date) - spot)); };
    return fmt::format("{}x{} FRA", months_to(start), months_to(end));
  }
  if (is_future(quote)) {
    // As in ORE's files, an overnight future goes by the month in which its period ends, and Euribor's by its
    // start. A monthly one ends with its month, though its last rate accrues into the next.
    const bool by_end = quote.kind == QuoteKind::future && calendar.conventions().is_overnight();
    return fmt::format("{:.0f}M future {}", 12 * (calendar.time(end) - calendar.time(start)),
                       iso(by_end ? end : start).substr(0, 7));
  }
  std::string term = quote.end_date ? fmt::format("{} to {}", iso(start), iso(end))
                                    : tenor_label({quote.tenor, quote.tenor_in_days});
  if (quote.kind == QuoteKind::swap) return term;
  if (quote.kind == QuoteKind::basis_swap) return term + " basis";
  if (quote.kind == QuoteKind::zero_rate) return (quote.end_date ? iso(end) : term) + " zero";
  constexpr std::array one_day_deposits{"ON", "TN", "SN"};
  for (int lag = 0; lag < 3 && end == calendar.advance(start, 1); ++lag) {
    if (end == calendar.advance(calendar.today(), lag + 1)) return one_day_deposits.at(lag);
  }
  return term + " deposit";
}

/// The log of what daily margining adds to the growth that a future expects, under Ho and Lee's (1986) model.
/// It is the covariance of the rate's integral over the period with its integral from today to the end. A
/// term rate is known at the start, and so lacks the part from within the period.
double convexity(double volatility, double start, double end, bool overnight) {
  const double length = end - start;
  return volatility * volatility * length *
         ((start * start / 2) + (start * length) + (overnight ? length * length / 3 : 0));
}

/// One unit, lent at the index over the period, against one borrowed at the quoted rate.
void add_loan(const Projection& own, Period period, double futures_volatility, CurveInstrument& loan) {
  const Calendar& calendar = own.calendar;
  const bool overnight = calendar.conventions().is_overnight();
  const CurveQuote& quote = loan.quote;
  require(period.start < period.end, "it ends on {}, which is not after its start on {}", iso(period.end),
          iso(period.start));
  require(overnight || period.start >= calendar.today(), "its period began on {}", iso(period.start));
  loan.maturity = loan.pillar = calendar.time(period.end);
  const double from = std::max(loan.start, 0.0);
  double lent = compounded(calendar, *own.fixings, period.start, calendar.today());
  if (is_future(quote)) lent *= std::exp(convexity(futures_volatility, from, loan.maturity, overnight));
  const double accrual = year_fraction(calendar.conventions().day_count, period.start, period.end);
  double owed = 1 + (quote.rate * accrual);
  double owed_by_rate = accrual;
  if (quote.kind == QuoteKind::average_future) {
    // Compounding the mean rate daily gives the growth at the daily rates, to a few hundredths of a basis
    // point.
    owed = std::pow(1 + (quote.rate / 360), 360 * accrual);
    owed_by_rate = accrual * owed / (1 + (quote.rate / 360));
  }
  loan.flows = {{lent, from, 0, 0, own.curve}, {-owed, loan.maturity, 0, 0, own.curve}};
  loan.annuity = {{owed_by_rate, loan.maturity, 0, 0, own.curve}};
}

void add_zero_rate(double time, int curve, CurveInstrument& bond) {
  bond.maturity = bond.pillar = time;
  const int times = bond.quote.compounding;
  const double each = times == 0 ? 1 : 1 + (bond.quote.rate / times);
  const double owed = times == 0 ? std::exp(bond.quote.rate * time) : std::pow(each, times * time);
  bond.flows = {{1, 0}, {-owed, time, 0, 0, curve}};
  bond.annuity = {{owed * time / each, time, 0, 0, curve}};
}

/// Returns six-month Euribor less three-month, with the quarterly annuity that the spread is paid on.
SwapLegs basis_legs(const Projection& own, const Curve* discounting, Period period) {
  const Index index = own.calendar.index();
  require(!own.calendar.conventions().is_overnight() && discounting != nullptr &&
              discounting->curve_of(other_euribor(index)) != nullptr,
          "a basis swap builds one Euribor's curve from the other's, which must come first");
  const Projection other = Projection::of(*discounting, other_euribor(index));
  const auto& [short_leg, long_leg] =
      index == Index::euribor_3m ? std::tie(own, other) : std::tie(other, own);
  const Calendar& calendar = short_leg.calendar;
  const Leg quarterly =
      standard_leg(calendar, calendar.schedule(period.start, period.end, Frequency::quarterly), true);
  SwapLegs legs{long_leg.swap(period.start, period.end).floating, leg_flows(quarterly, short_leg, true)};
  append(legs.floating, leg_flows(quarterly, short_leg), -1);
  return legs;
}

void add_swap(const Projection& own, const Curve* discounting, Period period, CurveInstrument& swap) {
  const SwapLegs legs = swap.quote.kind == QuoteKind::swap ? own.swap(period.start, period.end)
                                                           : basis_legs(own, discounting, period);
  swap.flows = legs.payer(swap.quote.rate);
  swap.annuity = legs.annuity;
  swap.maturity = own.calendar.time(own.calendar.adjust(period.end));
  swap.pillar = legs.annuity.back().time;
}

/// Of several instruments that mature on one day, the first by this key is kept: a deposit for a day, or
/// else a swap, and a tenor in months before one in days.
auto order_of(const CurveInstrument& instrument) {
  const CurveQuote& quote = instrument.quote;
  const bool overnight = quote.kind == QuoteKind::deposit && quote.tenor < 0.01;
  const bool in_months = !quote.tenor_in_days && std::abs(std::remainder(12 * quote.tenor, 1)) < 1e-3;
  return std::tuple(instrument.maturity, !overnight, quote.kind, !in_months, instrument.start);
}

/// A curve has one discount factor for a day, so it can fit only one of the quotes that mature on it.
void keep_one_for_each_maturity(std::vector<CurveInstrument>& instruments, bool overnight,
                                GroupedWarnings& left_out) {
  std::ranges::stable_sort(instruments, {}, order_of);
  std::vector<CurveInstrument> kept;
  for (CurveInstrument& instrument : instruments) {
    if (kept.empty() || instrument.maturity - kept.back().maturity > 1e-9) {
      kept.push_back(std::move(instrument));
      continue;
    }
    const CurveInstrument& twin = kept.back();
    const bool alike = overnight || instrument.quote.kind == twin.quote.kind;
    const bool conflict = alike && instrument.start == twin.start &&
                          std::abs(instrument.quote.rate - twin.quote.rate) > most_disagreement;
    require(!conflict, "the {} quote: it has the same maturity as {}, but a rate of {:g}% against {:g}%",
            instrument.label, twin.label, 100 * instrument.quote.rate, 100 * twin.quote.rate);
    left_out.add(instrument.label, "left out of the curve, which has another quote of that maturity",
                 twin.label);
  }
  instruments = std::move(kept);
}

void add_flows(const Projection& own, const Curve* discounting, Period period, double futures_volatility,
               CurveInstrument& instrument) {
  if (is_swap(instrument.quote)) {
    add_swap(own, discounting, period, instrument);
  } else if (instrument.quote.kind == QuoteKind::zero_rate) {
    require(period.start == own.calendar.today(), "a zero rate starts today");
    add_zero_rate(own.calendar.time(period.end), own.curve, instrument);
  } else {
    add_loan(own, period, futures_volatility, instrument);
  }
}

}  // namespace

std::vector<CurveInstrument> par_bonds(std::span<const CurveQuote> yields) {
  std::vector<CurveInstrument> bonds;
  for (const CurveQuote& quote : yields) {
    const bool is_zero_rate = quote.kind == QuoteKind::zero_rate;
    require((quote.kind == QuoteKind::swap || is_zero_rate) && !quote.start_date && !quote.end_date,
            "deposits, futures and dates need a curve with an index");
    check_quote(quote);
    if (is_zero_rate) {
      CurveInstrument& bond =
          bonds.emplace_back(CurveInstrument{quote, tenor_label(quote.tenor) + " zero", {}, {}});
      add_zero_rate(quote.tenor, 0, bond);
      continue;
    }
    // A bill or a bond at par is a swap: its price less its principal pays for its coupons, which roll back
    // from maturity.
    const double tenor = quote.tenor;
    SwapLegs legs{.floating = {{1, 0}, {-1, tenor}}, .annuity = {}};
    for (int coupon = 0; coupon == 0 || tenor - (0.5 * coupon) > 1e-9; ++coupon) {
      const double time = tenor - (0.5 * coupon);
      legs.annuity.push_back({std::min(time, 0.5), time});
    }
    bonds.push_back({quote, tenor_label(tenor), legs.payer(quote.rate), legs.annuity, 0, tenor, tenor});
  }
  std::ranges::sort(bonds, {}, &CurveInstrument::maturity);
  const auto twin = std::ranges::adjacent_find(
      bonds, [](const auto& first, const auto& second) { return second.maturity - first.maturity < 1e-9; });
  if (twin != bonds.end()) refuse("the {} quote: another has the same maturity", twin->label);
  return bonds;
}

std::vector<CurveInstrument> index_instruments(const Calendar& calendar, const Curve* discounting,
                                               std::span<const CurveQuote> quotes,
                                               const BootstrapOptions& options,
                                               std::vector<std::string>& warnings) {
  require(options.futures_volatility >= 0 && options.futures_volatility <= 0.05,
          "futures_volatility is {}; it is a normal volatility, such as 0.01 or \"100bp\"",
          options.futures_volatility);
  const Projection own{calendar,
                       discounting == nullptr ? 0 : 1 + static_cast<int>(discounting->projections().size()),
                       &options.fixings};
  GroupedWarnings doubts("quote");
  std::vector<CurveInstrument> instruments;
  for (const CurveQuote& quote : quotes) {
    check_quote(quote);
    const Period period = located(fmt::format("the {} quote", tenor_label(quote.tenor)),
                                  [&] { return period_of(calendar, quote); });
    const std::string label = label_of(calendar, quote, period);
    // Only a swap's first period can have been fixed before it starts.
    const bool may_have_begun = is_swap(quote) || period.start < calendar.today();
    if (quote.end_date && std::min(period.end, calendar.adjust(period.end)) <= calendar.today()) {
      doubts.add(label, "left out of the curve, since the period has ended");
    } else if (const auto day = first_missing_fixing(calendar, options.fixings, period.start);
               day && may_have_begun) {
      doubts.add(label, "left out of the curve, since the period has begun and fixings are missing",
                 "none for " + iso(*day));
    } else {
      CurveInstrument& instrument =
          instruments.emplace_back(CurveInstrument{quote, label, {}, {}, calendar.time(period.start)});
      located(fmt::format("the {} quote", label),
              [&] { add_flows(own, discounting, period, options.futures_volatility, instrument); });
      if (is_future(quote) && options.futures_volatility == 0 &&
          instrument.maturity > years_of_slight_convexity)
        doubts.add(label, "so far out that convexity matters; give futures_volatility to adjust for it");
    }
  }
  require(!instruments.empty(), "every quote's period has ended, or has begun and lacks fixings");
  keep_one_for_each_maturity(instruments, calendar.conventions().is_overnight(), doubts);
  // A swap's value hardly depends on the curve between its maturity and its last payment. So if the pillar
  // before it stood at or past its maturity, nothing would be left to fit it with.
  for (std::size_t k = 1; k < instruments.size(); ++k) {
    if (instruments[k].maturity < instruments[k - 1].pillar + 1e-9)
      instruments[k - 1].pillar = instruments[k - 1].maturity;
  }
  doubts.append_to(warnings);
  return instruments;
}

}  // namespace gridstride::finance
