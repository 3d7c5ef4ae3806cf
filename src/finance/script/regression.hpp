/// Fits a trade's exercise rules by Longstaff and Schwartz's (2001) method.
#pragma once

#include "finance/script/plan.hpp"

namespace gridstride::finance::script {

/// Where the members of a Decision lie among the samples of paths that never take an amount.
struct DecisionSamples {
  bool is_holders;
  int offered;
  int amount;
  int deflator;
  int paid;
  std::vector<int> variables;
};

struct TradeSamples {
  std::vector<DecisionSamples> decisions;
  /// This sample has the value of all that the trade pays.
  int value;
};

/// The bits of the result do not depend on the threads.
std::vector<Rule> fit_rules(const SampleTable& table, const TradeSamples& samples, int threads,
                            const std::function<void(double)>& watch);

}  // namespace gridstride::finance::script
