/// Compiles an equity book into tables of what is observed and paid at each point of a path.
#pragma once

#include <span>
#include <vector>

#include "finance/equity/timeline.hpp"

namespace gridstride::finance::equity {

/// The tables of a Program that come from its book.
template <class Real>
struct EventTables {
  std::vector<Event<Real>> events;
  std::vector<Update> updates;
  std::vector<Settlement<Real>> settlements;
  std::vector<ExpiryPayoff<Real>> payoffs;

  /// The slot of the average with the most dates, or -1, and the timeline points of those dates.
  int leading_sum = -1;
  std::span<const int> leading_dates;
  int first_period_events = 0;
  int state_size = 0;

  /// Where each trade's pair of outputs starts, or -1 if it has none. They are its payoff at expiry for each
  /// unit of notional, which is not discounted, and its control variate.
  std::vector<int> trades;
  /// The number of outputs for the trades, not counting the book's sensitivities.
  int outputs = 0;
  /// The kernel computes the book's sensitivities divided by this notional.
  double largest_notional = 0;
};

/// Builds the tables for the trades that are simulated with this numeraire.
template <class Real>
EventTables<Real> make_event_tables(const EquityModel& model, const Timeline& timeline,
                                    std::span<const Contract> book, Greeks greeks, Numeraire numeraire);

}  // namespace gridstride::finance::equity
