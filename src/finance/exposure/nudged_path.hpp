/// A second path, whose draws before the book's first decision are a little larger. It keeps the first path's
/// decisions, so the changes in a margin of exercise show that margin's slope.
#pragma once

#include "finance/exposure/set_jumps.hpp"
#include "finance/exposure/training.hpp"

namespace gridstride::finance::exposure {

/// Where the changes in a decision's margin, and in that of its Hindsight, lie among the samples.
struct MarginChanges {
  int fitted;
  int in_hindsight;
};

class NudgedPath {
 public:
  /// The scenario must have only its model so far.
  NudgedPath(Scenario& scenario, const Portfolio& portfolio);

  /// Returns the samples for each of a set's jumps that has a Hindsight. The `blocks` are the set's. It
  /// returns none on a model that routines step, since they cannot be replayed.
  std::vector<MarginChanges> record_changes(Recorder& record, script::Blocks blocks, const SetJumps& choices);

 private:
  std::optional<script::Replay> replay_;
};

}  // namespace gridstride::finance::exposure
