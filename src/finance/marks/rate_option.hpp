#pragma once

#include <optional>

#include "finance/market/cash_flows.hpp"

namespace gridstride::finance {

/// The terms that say which quotes value a plain swaption or caplet.
struct PlainTerms {
  Index index;
  bool is_caplet;
  /// These are the adjusted bounds of its swap or period.
  Date start;
  Date end;
  double notional;
  /// A caplet's is net of any spread over the index.
  double strike;
};

/// The right to take some cash flows at `time`: a swaption, one date of a Bermudan, or a caplet.
struct RateOption {
  double time;
  CashFlows flows;
  /// This is -1 for an option that the trade has sold, as a collar has its floor.
  double weight = 1;
  /// If `flows` are projected on a curve of their own, this is the annuity on which its basis is paid.
  CashFlows carrier{};

  /// The rest is for dated trades. This is 1 if the holder would pay the fixed rate, and otherwise -1.
  double direction = 1;
  /// This is the fixed leg at a rate of one, as the side that receives it.
  CashFlows annuity{};
  /// An option has none if its notional or rates change, or if it starts long after its expiry.
  std::optional<PlainTerms> plain{};
};

}  // namespace gridstride::finance
