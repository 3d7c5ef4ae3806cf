/// The points at which a netting set's CVA jumps along a path. script/jumps.hpp explains their derivatives.
#pragma once

#include "finance/exposure/set_path.hpp"

namespace gridstride::finance::exposure {

/// The `choices` are those that keep the price, and the `rules` are the choices that have a Hindsight.
enum class JumpKind : std::uint8_t { conditions, choices, rules };

/// It has the set's jumps of one kind. Each list has an entry for
/// each, in the order of the graph.
struct SetJumps {
  SetJumps(const SetFits& fits, const SetPath& path, JumpKind kind, double bandwidth);

  /// The `blocks` compute `cva`. The size of a jump is that of the set's whole CVA, since it may change the
  /// sign of later values.
  [[nodiscard]] script::PickedJump pick(script::Replay& replay, script::Blocks blocks,
                                        const Value& cva) const;
  /// Adds a multiple of what was picked to the adjoint of its margin.
  void seed(script::Adjoint& adjoint, const script::PickedJump& picked, const Value& multiple) const;

  std::vector<script::Jump> jumps;
  std::vector<double> scales;
  std::vector<double> widths;
  std::vector<std::optional<Hindsight>> hindsights;
};

}  // namespace gridstride::finance::exposure
