#include "finance/exposure/prospect_fit.hpp"

#include <algorithm>

namespace gridstride::finance::exposure {
namespace {

/// Returns the open paths in each case of the flags.
std::vector<std::vector<int>> paths_by_case(const script::SampleTable& table, const OutlookSamples& outlook) {
  Samples cases(table.paths());
  for (std::size_t k = 0; k < outlook.flags.size(); ++k) {
    const Samples flag = table.column(outlook.flags[k]);
    for (std::size_t path = 0; path < cases.size(); ++path)
      cases[path] += flag[path] * static_cast<float>(1U << k);
  }
  const Samples is_open = table.column(outlook.is_open);
  std::vector<std::vector<int>> paths(std::size_t{1} << outlook.flags.size());
  for (int path = 0; path < table.paths(); ++path) {
    if (is_open[path] > 0) paths[static_cast<std::size_t>(cases[path])].push_back(path);
  }
  return paths;
}

/// Returns the bounds of CaseFit, from what the paths go on to get. Where that has one sign, the bound at
/// zero is a hair beyond it, so that the value has that sign too.
std::pair<float, float> bounds_of(const Samples& outcomes, std::span<const int> paths) {
  float least = HUGE_VALF;
  float most = -HUGE_VALF;
  for (const int path : paths) {
    least = std::min(least, outcomes[path]);
    most = std::max(most, outcomes[path]);
  }
  const float size = std::max(most, -least);
  const float hair = 1e-9F * size;
  const float rounding = 1e-5F * size;
  return {std::abs(least) < rounding ? hair : least, std::abs(most) < rounding ? -hair : most};
}

}  // namespace

ProspectFit fit_prospect(const script::SampleTable& table, const ProspectSamples& prospect,
                         std::span<const int> deflators) {
  const std::size_t count = prospect.outlooks.size();
  const auto path_count = static_cast<std::size_t>(table.paths());
  ProspectFit found{std::vector<OutlookFit>(count), std::vector<Samples>(count)};
  const Samples total = table.column(prospect.total);
  // This is the estimate of the total, as of the next anchor after the time that is being fitted.
  Samples expected = total;
  Samples targets(path_count);
  Samples outcomes(path_count);
  for (std::size_t k = count; k-- > 0;) {
    const OutlookSamples& outlook = prospect.outlooks[k];
    const Samples decided = table.column(outlook.decided);
    const Samples deflator = table.column(deflators[k]);
    const std::vector<Samples> variables = columns_of(table, outlook.variables);
    const std::vector<Samples> shocks = columns_of(table, outlook.shocks);
#pragma omp simd
    for (std::size_t path = 0; path < path_count; ++path) {
      const float bank_account = undeflated(1.0F, deflator[path]);
      targets[path] = (expected[path] - decided[path]) * bank_account;
      outcomes[path] = (total[path] - decided[path]) * bank_account;
    }
    if (outlook.is_anchor) expected = decided;
    Samples& values = found.values[k] = Samples(path_count);
    const std::vector<std::vector<int>> cases = paths_by_case(table, outlook);
    for (int flags = 0; flags < std::ssize(cases); ++flags) {
      const std::vector<int>& paths = cases[flags];
      if (paths.empty()) continue;
      const auto [least, most] = bounds_of(outcomes, paths);
      found.fits[k].push_back(
          {flags,
           {variables, shocks, targets, paths, SplineFit::Index::fitted, values, outlook.fineness},
           least,
           most});
      // The next regression takes the fit without its bounds, which would otherwise add up to a bias.
      for (const int path : paths) {
        if (outlook.is_anchor) expected[path] += values[path] * deflator[path];
        values[path] = std::min(std::max(values[path], least), most) * deflator[path];
      }
    }
  }
  return found;
}

}  // namespace gridstride::finance::exposure
