#pragma once

#include <vector>

#include "parallel/batch_sums.hpp"

namespace gridstride::finance {

/// The sums of some Greeks, with what their errors need.
///
/// A price is flat in a Bermudan's rule near the best one, but a Greek that holds the rule fixed is not, and
/// the noise of training can outweigh that of the paths. So the Greeks are also found on a few paths under
/// other rules.
struct GreekSums {
  parallel::BatchSums main;
  /// Those of the Bermudans alone, on common draws, under each of several independently trained rules.
  std::vector<parallel::BatchSums> trials;
  /// A trial's training paths over the main rule's.
  double trial_share;

  [[nodiscard]] GreekSums only(int index) const;
  /// As BatchSums::less().
  [[nodiscard]] GreekSums less(const GreekSums& other, double scale) const;
  [[nodiscard]] std::vector<Estimate> estimates() const;
};

}  // namespace gridstride::finance
