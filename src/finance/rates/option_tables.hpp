/// Packs the options of each event date into the blocks and strips that the rates kernel reads.
#pragma once

#include <span>
#include <vector>

#include "finance/exercise/regression.hpp"
#include "finance/rates/grid_option.hpp"
#include "finance/rates/kernel/payoff_program.hpp"

namespace gridstride::finance::rates {

/// One Observation of an exercise opportunity, or one stage of a Bermudan. OptionQuad explains the terms.
struct OptionEntry {
  const GridOption* option;
  int trade;
  int residual = 0;
  double share = 0;
  double floor = 0;
  double weight = 0;
  /// For a Bermudan, this numbers the decision or the stage.
  int decision = -1;
};

/// Most members are the tables of the same names in Payoffs.
template <class Real>
struct OptionTables {
  /// Padding adds zero to the `spare` output. Without `residuals`, blocks have no carriers.
  OptionTables(int spare, bool residuals) : spare_(spare), residuals_(residuals) {}

  /// Adds the entries of an event date whose EventDate::period is `period`. It sorts them.
  void add_blocks(int period, std::span<OptionEntry> entries, bool recording);
  /// The entries must suit a Strip.
  void add_strip(std::span<const OptionEntry> entries);

  std::vector<Block> blocks;
  std::vector<Quad<Real>> rows;
  std::vector<OptionQuad<Real>> option_quads;
  /// This has each OptionEntry::decision, in the order in which the quads refer to them.
  std::vector<int> decisions;
  std::vector<Strip> strips;
  std::vector<Caplet<Real>> caplets;
  std::vector<CapletOutputs<Real>> caplet_outputs;

 private:
  using Entries = std::span<const OptionEntry>;
  void add_quad(Entries entries);
  BlockRows add_rows(int period, std::span<const Entries> quads, bool carriers);

  int spare_;
  bool residuals_;
};

}  // namespace gridstride::finance::rates
