/// Estimates a conditional mean by least squares, as projection pursuit does (Friedman and Stuetzle, 1981).
///
/// A linear regression first finds the mix of the variables that the target follows most closely, the
/// "index". For an option that is its underlying, whatever the variables are. The fit is then a fine linear
/// spline in the index, plus coarse splines in the other variables and their products with it.
///
/// Most of a target's noise comes from the market's next move. So the regression also takes functions of the
/// state times Hermite polynomials of that move. Their means are zero, and the fit leaves them out, but they
/// take the noise with them (Schoenmakers, Zhang and Huang, 2013).
#pragma once

#include <span>
#include <vector>

#include "finance/script/graph/graph.hpp"

namespace gridstride::finance::exposure {

/// It has one number for each training path.
using Samples = std::vector<float>;

/// It is one coordinate times another, the `factor`. If it has a `side`, it takes only the first one's
/// distance above the knot, or for -1 below it.
struct BasisFunction {
  int coordinate;
  int factor = 0;
  int side = 0;
  float knot = 0;
};

class SplineFit {
 public:
  enum class Index : std::uint8_t { fitted, first_variable };

  /// This fit is zero everywhere.
  SplineFit() = default;
  /// Any `shocks` are independent standard normals, which the variables do not depend on. It fits only these
  /// paths, and writes its values on them into `fitted`. The index's spline has up to `fineness` times its
  /// usual knots. The bits do not depend on the processor.
  SplineFit(std::span<const Samples> variables, std::span<const Samples> shocks, const Samples& targets,
            std::span<const int> paths, Index index, Samples& fitted, int fineness = 1);

  /// Writes the fit into a graph.
  [[nodiscard]] script::Value at(script::Graph& graph, std::span<const script::Value> variables) const;

 private:
  /// Returns the standardised index, and then the standardised variables that have splines of their own. If
  /// there are shocks, it also finds the `move`, which is the standard normal mix of them that the target
  /// follows.
  std::vector<Samples> choose_coordinates(std::span<const Samples> variables, std::span<const Samples> shocks,
                                          const Samples& targets, std::span<const int> paths, Index index,
                                          Samples& move);

  /// A variable is standardised as `scale` times it, plus `shift`.
  struct Variable {
    float scale;
    float shift;
    float weight_in_index = 0;
  };
  std::vector<Variable> variables_;
  /// These are the positions of the variables that have splines of their own.
  std::vector<int> others_;
  std::vector<BasisFunction> functions_;
  /// A fit with too few paths for its basis has only the constant.
  std::vector<float> coefficients_;
};

}  // namespace gridstride::finance::exposure
