/// What training finds for a netting set, and what training and the simulation must agree on.
#pragma once

#include <array>

#include "finance/exposure/holding.hpp"
#include "finance/exposure/spline_fit.hpp"

namespace gridstride::finance::exposure {

/// The value of an Outlook's open payments, not deflated, in one case of its flags.
struct CaseFit {
  /// Bit k is flag k.
  int flags;
  SplineFit fit;
  /// A conditional mean lies between the least and the most that a path can get. So a bought option is never
  /// worth less than nothing, however poor its fit is far from the money.
  float least;
  float most;
};
/// It has the cases that some training path reached.
using OutlookFit = std::vector<CaseFit>;

/// Under collateral an exposure follows the value at the margin call, with a weight that is known only at the
/// close-out. These are the means of that weight given the state at each of the two times, for the positive
/// exposure and then for the negative one.
struct CallWeights {
  std::array<SplineFit, 2> now;
  std::array<SplineFit, 2> at_call;
};

/// The simulation counts the paths whose exposure passes each of a few levels around its quantile. These are
/// their distances from it, in standard errors of the training paths.
inline constexpr std::array level_offsets{-6.0, -2.5, -0.7, 0.7, 2.5, 6.0};

struct QuantileLevels {
  std::array<double, level_offsets.size()> levels;
  /// This is the rise in the exposure for each unit of probability, for use beyond the levels.
  double slope;
};

/// A netting set with some of its holdings.
struct View {
  std::vector<bool> includes;
  /// If it serves to find what just one proposed trade adds, this is that trade's position in the book.
  std::optional<std::size_t> new_trade{};
  /// Under collateral, there is one for each close-out.
  std::vector<CallWeights> call_weights{};
};

struct SetFits {
  /// The indices are [holding][prospect][time], and [holding][jump group][jump].
  std::vector<std::vector<std::vector<OutlookFit>>> outlooks;
  std::vector<std::vector<std::vector<double>>> margin_scales;
  /// The first has all the holdings. If any trades are proposed, the second has none of those, and if there
  /// are several each has a view with the old trades.
  std::vector<View> views;
  /// Each has an entry for each close-out of the first view. The second has the training paths' expected
  /// exposures.
  std::vector<QuantileLevels> quantiles;
  std::vector<double> epe;
  /// With a minimum transfer, each close-out also has the scale of its MarginAccount::excess.
  std::vector<double> transfer_scales;
  /// This is the first date, if any, at which the model's rates have an implausibly long upper tail.
  std::optional<double> wild_rates_from;
};

/// Returns the variables, after the set's own value, on which the CallWeights at one of its times depend.
/// They are those of the prospect that is open longest. There are none at all if nothing is open then.
std::optional<std::span<const Value>> guiding_variables(std::span<const HoldingPath> holdings, int time);

inline std::vector<Samples> columns_of(const script::SampleTable& table, std::span<const int> samples) {
  std::vector<Samples> columns(samples.size());
  std::ranges::transform(samples, columns.begin(), [&](int sample) { return table.column(sample); });
  return columns;
}

/// Returns the sum of something over the holdings of a view.
template <class Of>
Value sum_over(const View& view, script::Graph& graph, const Of& of_holding) {
  Value sum = 0;
  for (std::size_t h = 0; h < view.includes.size(); ++h) {
    if (view.includes[h]) sum += of_holding(h);
    graph.cut();
  }
  return sum;
}

}  // namespace gridstride::finance::exposure
