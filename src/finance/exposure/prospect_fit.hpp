/// Values open payments by backward regression (Tsitsiklis and Van Roy, 2001).
///
/// Each time regresses the fitted value at a later one, its anchor, and not what the path finally gets.
/// Diffusion then smooths away the noise of the later fits, and the fits at two near times differ by little
/// more than the market's move, which an exposure under collateral depends on. Each link of that chain loses
/// a little of the value's variance, so the anchors do not get closer together as the dates do.
#pragma once

#include "finance/exposure/fits.hpp"

namespace gridstride::finance::exposure {

/// Where the members of an Outlook lie among the samples.
struct OutlookSamples {
  int is_open;
  int decided;
  std::vector<int> variables{};
  std::vector<int> flags{};
  /// These are the shocks of a SplineFit, until the next anchor or the end.
  std::vector<int> shocks{};
  bool is_anchor = true;
  int fineness = 1;
};

struct ProspectSamples {
  std::vector<OutlookSamples> outlooks;
  int total;
};

/// Each list has an entry for each outlook.
struct ProspectFit {
  std::vector<OutlookFit> fits;
  /// These are deflated.
  std::vector<Samples> values;
};

/// `deflators` has the sample of each of the schedule's times.
ProspectFit fit_prospect(const script::SampleTable& table, const ProspectSamples& prospect,
                         std::span<const int> deflators);

}  // namespace gridstride::finance::exposure
