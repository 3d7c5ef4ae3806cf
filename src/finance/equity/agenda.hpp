/// What a book needs of each point of a path.
#pragma once

#include <span>
#include <vector>

#include "finance/equity/timeline.hpp"

namespace gridstride::finance::equity {

/// Where the kernel leaves a contract's pairs of outputs, for each unit of notional; -1 for none.
struct TradeOutputs {
  /// Undiscounted.
  int claim = -1;
  int choices = -1;
};

/// The tables of a Program that come from its book.
template <class Real>
struct Agenda {
  std::vector<Event<Real>> events;
  std::vector<Update> updates;
  std::vector<Choice<Real>> choices;
  std::vector<Settlement<Real>> settlements;
  std::vector<Claim<Real>> claims;

  /// The leading average's slot, or -1, and its points.
  int leading_sum = -1;
  std::span<const int> leading_dates;
  int opening_events = 0;
  int state_size = 0;

  std::vector<TradeOutputs> trades;
  /// For the trades alone.
  int outputs = 0;
  /// The kernel's sensitivities are those of the book over this.
  double largest_notional = 0;
  Decisions decisions;
};

/// For training, only the choices are made.
template <class Real>
Agenda<Real> make_agenda(const EquityModel& model, const Timeline& timeline, std::span<const Contract> book,
                         Greeks greeks, bool training);

}  // namespace gridstride::finance::equity
