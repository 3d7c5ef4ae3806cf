/// Divides a book's time steps into the panels that the rates kernel takes them in.
#pragma once

#include <span>
#include <vector>

#include "finance/rates/kernel/program.hpp"
#include "finance/rates/problem.hpp"

namespace gridstride::finance::rates {

/// What the kernel that will run the panels can do.
struct PanelLimits {
  int slice_depth;
  int diagonal_slices;
  /// The forward sweep may join diagonal panels up to this many slices, or not at all if it is 0.
  int joined_slices;
  /// Whether the reverse sweep rebuilds the curve, and so may need checkpoints.
  bool undoes_steps;
};

/// The panels of both sweeps. A step is in the same kind of panel whatever Greeks are asked for, so a price
/// keeps its bits.
struct PanelSchedule {
  /// This also gives the events their `seeds`. A path's history has its adjoint at the offset `adjoint`, and
  /// the seeds and checkpoints follow that.
  PanelSchedule(const Problem& problem, std::span<EventDate> events, const PanelLimits& limits, int adjoint);

  std::vector<Panel> forward;
  std::vector<Panel> reverse;
  /// The end of the seeds and checkpoints in a path's history.
  int history_end = 0;
  /// The number of forwards that a path holds.
  int rates = 0;
};

/// Returns a forward's state today (x in step.hpp), or 0 for one past the model's last.
double state_today(const Model& model, int i);

}  // namespace gridstride::finance::rates
