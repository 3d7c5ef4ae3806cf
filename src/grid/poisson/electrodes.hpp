/// Which fixed nodes belong to which electrode. All of it is on the host.
#pragma once

#include <span>
#include <vector>

#include "gridstride/poisson.hpp"

namespace gridstride::grid {

class Electrodes {
 public:
  Electrodes(Context& context, const ConstView& fixed, const PoissonOptions& options);

  /// Their charges are zero.
  [[nodiscard]] const std::vector<Electrode>& list() const { return list_; }
  /// Returns the sum of a value on the nodes over each electrode.
  [[nodiscard]] std::vector<double> totals(std::span<const double> values) const;
  /// Returns fixed values that are 1 on one electrode of the list, and 0 at every other fixed node.
  [[nodiscard]] std::vector<double> raising(std::size_t electrode) const;

 private:
  void follow_labels(const std::vector<double>& labels);
  void find_touching(const PoissonOptions& options);

  Shape shape_;
  std::vector<double> fixed_;
  /// Each node's place in the list, or −1.
  std::vector<int> owners_;
  std::vector<Electrode> list_;
};

}  // namespace gridstride::grid
