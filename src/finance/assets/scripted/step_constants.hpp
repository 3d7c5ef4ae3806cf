/// The constants of the assets' steps in a script's graph, and the Greeks that act through them. Those are
/// the ones that ModelTables::scenarios has as differences: by Heston's parameters, by the correlation of two
/// Heston assets, and by time.
#pragma once

#include "finance/assets/model_tables.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::assets {

/// The members are those of a Step, a VarianceRow and a Scenario.
struct StepValues {
  script::Value root_length;
  VarianceRow<script::Value> row;
  script::Value lean;
  script::Value upright;
};

/// The scenarios give each constant's derivative, and the adjoint does the rest. But far past Feller's
/// condition a pathwise derivative has infinite variance. The Greeks of such an asset are differences of
/// whole paths.
class StepConstants {
 public:
  /// It keeps references to its arguments.
  StepConstants(script::Graph& graph, const SteppedMarket& stepped, const ModelTables<double>& tables);

  StepValues at(int place, int step);
  script::Value first_variance(int place);
  /// Returns what an asset's draw takes of its partner's dual. That is a constant zero if their correlation's
  /// Greek is a difference of paths, and otherwise nothing.
  [[nodiscard]] std::optional<script::Value> shift(int place, int partner) const;
  void add_differences(const script::SweptBook& book);

 private:
  /// A valuation in which the assets have these scenarios in the place of their own.
  struct Side {
    double weight;
    std::map<int, Scenario<double>> scenarios;
  };
  struct Difference {
    int output;
    std::vector<Side> sides;
    bool by_paths;
    script::Value input;
  };
  /// One number of an asset, which `read` finds in any scenario.
  struct Constant {
    int place;
    std::function<double(const Scenario<double>&)> read;
    script::Value value;
    /// These are inputs, with its derivatives by them.
    std::vector<std::pair<script::Value, script::Value>> slopes;
  };

  void find_differences();
  std::size_t add_constant(int place, std::function<double(const Scenario<double>&)> read);
  [[nodiscard]] script::Value tied(std::size_t constant) const;

  script::Graph& graph_;
  const SteppedMarket& stepped_;
  const ModelTables<double>& tables_;
  std::vector<Difference> differences_;
  std::vector<Constant> constants_;
  /// Steps of an asset share their constants if they are as long, and are stretched alike. This has the
  /// first.
  std::map<std::array<int, 3>, std::size_t> of_steps_;
  std::map<std::pair<int, int>, std::size_t> shifts_;
};

}  // namespace gridstride::finance::assets
