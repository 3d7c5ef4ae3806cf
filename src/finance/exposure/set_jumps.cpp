#include "finance/exposure/set_jumps.hpp"

#include <map>

namespace gridstride::finance::exposure {

SetJumps::SetJumps(const SetFits& fits, const SetPath& path, JumpKind kind, double bandwidth) {
  struct Found {
    script::Jump jump;
    double scale;
    double width;
    std::optional<Hindsight> hindsight;
  };
  std::map<int, Found> by_node;
  const auto add = [&](const JumpGroup& group, std::span<const double> own_scales) {
    if (group.keeps_price == (kind == JumpKind::conditions) ||
        (kind == JumpKind::rules && group.hindsights.empty()))
      return;
    const std::vector<double> own_widths = half_widths(group.jumps, own_scales, bandwidth);
    for (std::size_t k = 0; k < own_widths.size(); ++k) {
      if (own_widths[k] > 0 && group.jumps[k].truth.graph != nullptr)
        by_node[group.jumps[k].truth.node] = {
            group.jumps[k], own_scales[k], own_widths[k],
            group.hindsights.empty() ? std::nullopt : std::optional(group.hindsights[k])};
    }
  };
  for (std::size_t h = 0; h < path.holdings.size(); ++h) {
    const std::vector<JumpGroup>& groups = path.holdings[h].jump_groups;
    for (std::size_t g = 0; g < groups.size(); ++g) add(groups[g], fits.margin_scales[h][g]);
  }
  for (const JumpGroup& group : path.transfers) add(group, group.scales);
  for (const auto& [node, found] : by_node) {
    jumps.push_back(found.jump);
    scales.push_back(found.scale);
    widths.push_back(found.width);
    hindsights.push_back(found.hindsight);
  }
}

script::PickedJump SetJumps::pick(script::Replay& replay, script::Blocks blocks, const Value& cva) const {
  if (jumps.empty() || cva.graph == nullptr) return {0, 0};
  return pick_jump(replay, blocks, cva, jumps, scales, widths, spare_uniform(*cva.graph));
}

void SetJumps::seed(script::Adjoint& adjoint, const script::PickedJump& picked, const Value& multiple) const {
  if (picked.seed.graph == nullptr) return;
  script::Graph& graph = *picked.seed.graph;
  const Value seed = picked.seed * multiple;
  for (std::size_t k = 0; k < jumps.size(); ++k) {
    graph.cut();
    adjoint.seed(jumps[k].margin,
                 select(equal(picked.number, graph.constant(static_cast<double>(k))), seed, 0));
  }
}

}  // namespace gridstride::finance::exposure
