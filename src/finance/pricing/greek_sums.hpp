#pragma once

#include <optional>
#include <vector>

#include "montecarlo/batch_sums.hpp"

namespace gridstride::finance {

/// The sums of some Greeks, with what their errors need.
///
/// A price is flat in a Bermudan's rule near the best one, but a Greek that holds the rule fixed is not, and
/// the noise of training can outweigh that of the paths. So the Greeks are also found on a few paths under
/// other rules.
struct GreekSums {
  montecarlo::BatchSums main;
  /// Each set has the sums of some trades, on common draws, under the rules from each of several equal parts
  /// of the training paths. The sets were trained apart, and may be empty.
  std::vector<std::vector<montecarlo::BatchSums>> alternatives;
  /// If any derivative of a jump was smoothed, these measure what that added. The errors take in as much of
  /// it as stands out from its own noise.
  std::optional<montecarlo::BatchSums> bias{};

  [[nodiscard]] GreekSums only(int index) const;
  /// Subtracts as BatchSums::minus() does.
  [[nodiscard]] GreekSums minus(const GreekSums& other, double scale) const;
  [[nodiscard]] std::vector<Estimate> estimates() const;
};

}  // namespace gridstride::finance
