/// Estimates a conditional mean by least squares, as projection pursuit does (Friedman and Stuetzle, 1981).
///
/// A linear regression first finds the mix of the variables that the target follows most closely, the
/// "index". For an option that is its underlying, whatever the variables are. The fit is then a fine linear
/// spline in the index, plus coarse splines in the other variables and their products with it.
#pragma once

#include <span>
#include <vector>

#include "finance/script/graph/graph.hpp"

namespace gridstride::finance::exposure {

/// It has one number for each training path.
using Samples = std::vector<float>;

class SplineFit {
 public:
  enum class Index : std::uint8_t { fitted, first_variable };

  /// This fit is zero everywhere.
  SplineFit() = default;
  /// It fits only these paths, and writes its values on them into `fitted`. Its bits do not depend on the
  /// processor.
  SplineFit(std::span<const Samples> variables, const Samples& targets, std::span<const int> paths,
            Index index, Samples& fitted);

  [[nodiscard]] bool empty() const { return coefficients_.empty(); }
  /// Writes the fit into a graph.
  [[nodiscard]] script::Value at(script::Graph& graph, std::span<const script::Value> variables) const;

 private:
  /// Returns the standardised index, and then the standardised variables that have splines of their own.
  std::vector<Samples> choose_coordinates(std::span<const Samples> variables, const Samples& targets,
                                          std::span<const int> paths, Index index);
  /// Calls `visit` with each function of the basis but the constant, and whether it starts a group of like
  /// ones. `knot(k)` gives `knots_[k]` as a Number.
  template <class Number, class Knot, class Visit>
  void each_function(std::span<const Number> coordinates, const Knot& knot, const Visit& visit) const;

  /// A variable is standardised as `scale` times it, plus `shift`.
  struct Variable {
    float scale;
    float shift;
    float weight_in_index = 0;
  };
  std::vector<Variable> variables_;
  /// These are the positions of the variables that have splines of their own.
  std::vector<int> others_;
  std::vector<float> knots_;
  /// A fit with too few paths for its basis has only the constant.
  std::vector<float> coefficients_;
};

}  // namespace gridstride::finance::exposure
