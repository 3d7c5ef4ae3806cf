/// Fits a trade's exercise rules by Longstaff and Schwartz's (2001) method.
///
/// What a path goes on to get is a noisy target, and with many dates that noise makes a rule stop too soon.
/// So each stage takes off a martingale, as Schoenmakers, Zhang and Huang (2013) do: half the difference
/// between the next stage's fitted value on the path and on its mirror image, whose mean is zero however poor
/// that fit is.
#pragma once

#include "finance/script/plan.hpp"

namespace gridstride::finance::script {

/// Where the members of a Decision lie among the samples of paths that never take an amount. The trade's end
/// has only `paid`.
struct StateSamples {
  int offered = 0;
  int amount = 0;
  int deflator = 0;
  int paid = 0;
  std::vector<int> variables{};
};

/// A decision, or the trade's end.
struct StageSamples {
  /// It is 1 for the holder, -1 for the issuer, and 0 at the end.
  int side;
  StateSamples own;
  /// This is the state had the draws since the stage before had the opposite signs.
  StateSamples mirrored;
};

/// The bits of the result do not depend on the threads.
std::vector<Rule> fit_rules(const SampleTable& table, std::span<const StageSamples> stages, int threads,
                            const std::function<void(double)>& watch);

}  // namespace gridstride::finance::script
