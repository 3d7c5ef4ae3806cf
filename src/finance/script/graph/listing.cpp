#include "finance/script/graph/listing.hpp"

#include "core/require.hpp"

namespace gridstride::finance::script {

Listing::Listing(Graph& graph)
    : nodes(std::move(graph.nodes)),
      block_starts{0},
      numbers(std::move(graph.numbers)),
      quarter_numbers(std::move(graph.quarter_numbers)),
      look_ups(std::move(graph.look_ups)),
      curve(std::move(graph.curve)),
      node_sets(graph.node_sets) {
  const auto size = static_cast<int>(nodes.size());
  std::vector<char> needed(size);
  for (int index = size - 1; index >= 0; --index) {
    const Node& node = nodes[index];
    if (has_effect(node.op)) needed[index] = 1;
    const int count = is_alias(node.op) ? 1 : operand_count(node.op);
    for (int k = 0; needed[index] != 0 && k < count; ++k) needed[node.operand(k)] = 1;
  }
  std::vector<int> renumbered(size);
  int kept = 0;
  bool block_has_work = false;
  auto next_block = graph.block_starts.begin();
  for (int index = 0; index < size; ++index) {
    if (next_block != graph.block_starts.end() && index == *next_block) {
      if (std::exchange(block_has_work, false)) block_starts.push_back(kept);
      ++next_block;
    }
    Node node = nodes[index];
    if (needed[index] == 0) continue;
    if (is_alias(node.op)) {
      renumbered[index] = renumbered[node.a];
      continue;
    }
    for (int k = 0; k < operand_count(node.op); ++k) node.operand(k) = renumbered[node.operand(k)];
    block_has_work = block_has_work || !is_number(node.op);
    renumbered[index] = kept;
    nodes[kept++] = node;
  }
  if (block_has_work) block_starts.push_back(kept);
  nodes.resize(kept);
}

Instructions instructions_of(const Listing& listing, int first_place) {
  constexpr int max_places = 1 << 23;
  // Going back, a value takes its place at its last use, and frees it where it is made.
  Instructions found{std::vector<Instruction>(listing.nodes.size()), first_place + 1};
  std::vector<int> places(listing.nodes.size(), -1);
  std::vector<int> free;
  for (std::size_t index = listing.nodes.size(); index-- > 0;) {
    Node node = listing.nodes[index];
    if (places[index] >= 0) free.push_back(places[index]);
    for (int k = 0; k < operand_count(node.op); ++k) {
      int& place = places[node.operand(k)];
      if (place < 0) {
        if (free.empty()) free.push_back(found.memory_size++);
        place = free.back();
        free.pop_back();
      }
      node.operand(k) = place;
    }
    require(found.memory_size < max_places, "a path of the scripted trades would keep more than {} numbers",
            max_places);
    const auto op = static_cast<int>(is_number(node.op) ? Op::constant : node.op);
    found.list[index] = {op | (std::max(places[index], first_place) << 8), node.a, node.b, node.c};
  }
  return found;
}

}  // namespace gridstride::finance::script
