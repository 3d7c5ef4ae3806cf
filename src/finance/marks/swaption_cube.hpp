/// Interpolates swaption quotes across expiries, tenors and strikes.
///
/// The volatility at the money is linear in expiry and in tenor, and flat beyond the quotes. The smile is a
/// mixture of those of the four nodes around, each stretched to that volatility. A mixture of densities is a
/// density, so it is free of arbitrage as they are.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "finance/marks/market_tape.hpp"
#include "finance/marks/smile.hpp"

namespace gridstride::finance {

/// The quotes of one expiry and tenor, as positions in a Calibration's lists.
struct CubeNode {
  std::optional<std::size_t> at_the_money;
  std::vector<std::size_t> smile;
};
/// Returns the nodes by expiry and tenor. The smile quotes must be in order of strike within each.
std::map<std::pair<double, double>, CubeNode> cube_nodes(const Calibration& fit);

/// Returns a node's quotes in order of strike, for an expiry `time` years away. Each smile quote is an input
/// of the tape as its spread to the quote at the money, or as it stands if the node has none.
std::vector<SmilePoint> smile_points(MarketTape& market, const Calibration& fit, const CubeNode& node,
                                     double time);

class SwaptionCube {
 public:
  /// It keeps references to both. There must be quotes.
  SwaptionCube(MarketTape& market, const Calibration& fit);

  [[nodiscard]] bool has_smiles() const { return !fit_.smile.empty(); }
  /// Returns the deviation at the money of an option that expires at `time`, on a swap of `length` years.
  Active deviation(double time, double length);
  /// The cube must have smiles.
  Active time_value(double time, double length, const Active& moneyness);

 private:
  struct Node {
    CubeNode quotes;
    double time;
    /// These are made on first use, and kept on the tape.
    std::optional<Smile> smile{};
    std::optional<Active> deviation{};
  };
  /// The nodes by time to expiry, and then by the length of their swaps.
  using Grid = std::map<double, std::map<double, Node*>>;

  template <class Term>
  static Active interpolated(const Grid& grid, double time, double length, const Term& term);
  const Smile& smile_of(Node& node);
  Active deviation_of(Node& node);

  MarketTape& market_;
  const Calibration& fit_;
  std::vector<Node> nodes_;
  Grid all_;
  Grid with_smiles_;
};

}  // namespace gridstride::finance
