/// Approximate Gaussian elimination of a network (Kyng and Sachdeva, 2016; Gao, Kyng and Spielman, 2023).
///
/// Eliminating a node exactly would link every pair of its neighbours. Here they get a random tree with the
/// same expected weights, so the network never grows. As a preconditioner it needs no smoothness of the
/// coefficient, and it subtracts nothing, so any contrast is safe. It runs on one core of the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gridstride::grid {

struct Link {
  std::int32_t first;
  std::int32_t second;
  double conductance;
};

class ApproximateCholesky {
 public:
  /// The node numbered `nodes` is the ground, whose value is zero. The draws have a fixed seed.
  ApproximateCholesky(std::int32_t nodes, const std::vector<Link>& links);

  /// Replaces a right side by the approximate solution. `values` has one more place, for the ground.
  void solve(std::span<double> values) const;

 private:
  class Network;

  struct Pivot {
    std::int32_t node;
    std::int32_t neighbours;
    double inverse;
  };
  struct Share {
    std::int32_t node;
    double fraction;
  };

  /// The nodes in the order of their elimination, and each one's neighbours at that time.
  std::vector<Pivot> pivots_;
  std::vector<Share> shares_;
};

}  // namespace gridstride::grid
