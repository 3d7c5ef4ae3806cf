/// Compiles an equity book into tables of what is observed, decided and paid at each point of a path.
#pragma once

#include <span>
#include <vector>

#include "finance/equity/timeline.hpp"

namespace gridstride::finance::equity {

/// The indices of a contract's outputs, or -1. Each starts a pair: a value per unit notional and its control.
struct TradeOutputs {
  /// The pair for the payoff at expiry, which is not discounted.
  int expiry_payoff = -1;
  int exercises = -1;
};

/// The tables of a Program that come from its book.
template <class Real>
struct EventTables {
  std::vector<Event<Real>> events;
  std::vector<Update> updates;
  std::vector<ExerciseDecision<Real>> exercises;
  std::vector<Settlement<Real>> settlements;
  std::vector<ExpiryPayoff<Real>> payoffs;

  /// The slot of the average with the most dates, or -1, and the timeline points of those dates.
  int leading_sum = -1;
  std::span<const int> leading_dates;
  int first_period_events = 0;
  int state_size = 0;

  std::vector<TradeOutputs> trades;
  /// The number of outputs for the trades, not counting the book's sensitivities.
  int outputs = 0;
  /// The kernel computes the book's sensitivities divided by this notional.
  double largest_notional = 0;
  Decisions decisions;
};

/// Builds the tables. With `training` they hold only the exercise decisions, and no payoffs at expiry.
template <class Real>
EventTables<Real> make_event_tables(const EquityModel& model, const Timeline& timeline,
                                    std::span<const Contract> book, Greeks greeks, bool training);

}  // namespace gridstride::finance::equity
