/// Follows a netting set's exposure along the training paths, for what depends on the whole set.
#pragma once

#include "finance/exposure/fits.hpp"

namespace gridstride::finance::exposure {

/// The scale of a margin is found from this many paths, which is the fewest that training takes.
inline constexpr std::size_t scale_paths = 1024;

/// A view of a set on the training paths. Each list has an entry for each of the schedule's times.
struct ViewSamples {
  /// These are deflated.
  std::vector<Samples> values{};
  /// These are the samples of HoldingPath::paid, if payments are suspended.
  std::vector<int> paid{};
};

/// Where a set's state at one time lies among the samples.
struct SetStateSamples {
  int deflator = 0;
  /// If anything is open, these have each prospect's Outlook::is_open, and the guiding_variables().
  std::vector<int> are_open{};
  std::vector<int> variables{};
};

/// Fills in the call weights of view number `view`, and for the first the quantiles and the expected
/// exposures.
void fit_closeouts(const script::SampleTable& table, const HeldSet& set,
                   std::span<const SetStateSamples> states, const ViewSamples& samples, std::size_t view,
                   double quantile, int threads, SetFits& fits);

}  // namespace gridstride::finance::exposure
