/// A graph as it runs, and its instructions for an interpreter.
#pragma once

#include "finance/script/graph/graph.hpp"
#include "finance/script/kernel/path.hpp"

namespace gridstride::finance::script {

/// It has only the nodes that lead to an effect, with no aliases and no empty blocks.
struct Listing {
  /// It takes the graph's tables.
  explicit Listing(Graph& graph);

  [[nodiscard]] bool has_routines() const { return curve.reserved > 0; }

  std::vector<Node> nodes;
  /// The end of the last block follows its start.
  std::vector<int> block_starts;
  std::vector<Number> numbers;
  std::vector<QuarterNumber> quarter_numbers;
  std::vector<double> look_ups;
  CurveLists curve;
  int node_sets;
};

struct Instructions {
  std::vector<Instruction> list;
  int memory_size = 0;
};

/// Gives each value a place in a path's memory, from `first_place` on, which it frees after its last use.
Instructions instructions_of(const Listing& listing, int first_place);

}  // namespace gridstride::finance::script
