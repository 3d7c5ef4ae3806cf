/// The commands and their flags, as --help shows them.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"

namespace gridstride::cli {

/// Where the parser puts each command's own flags.
struct AllFlags {
  PriceFlags price;
  JobFlags calibrate;
  CurveFlags curve;
  DerivativeFlags derivative;
  PoissonFlags poisson;
  ConvolveFlags convolve;
  FlowFlags flow;
  RenderFlags render;
  SumFlags sum;
  ProbeFlags probe;
  std::string shell;
};

void add_commands(CLI::App& app, CommonFlags& common, AllFlags& flags);

/// Whether it shares its work among ranks.
bool spreads(const CLI::App& command);

}  // namespace gridstride::cli
