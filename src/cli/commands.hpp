#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/warning_log.hpp"
#include "gridstride/context.hpp"
#include "gridstride/file_layout.hpp"
#include "gridstride/poisson.hpp"
#include "gridstride/simulation.hpp"
#include "runtime/ranks.hpp"

namespace gridstride::cli {

enum ExitStatus { done = 0, run_failed = 1, bad_input = 2, interrupted = 130, terminated = 143 };

/// The flags of every command, as typed.
struct CommonFlags {
  ContextOptions context;
  std::optional<std::string> precision;
  bool json = false;
  std::optional<std::string> output;
  /// The processes that run the command. Only the one that leads prints, and checks and writes files.
  std::shared_ptr<runtime::Ranks> ranks;
  mutable WarningLog warnings;

  [[nodiscard]] bool leads() const { return ranks->leads(); }
};

/// Those of `price` and `calibrate`.
struct JobFlags {
  std::string job;
  std::optional<std::string> paths;
  std::optional<std::string> seed;
  std::optional<std::string> scheme;
  std::optional<std::string> sampler;

  /// Flags override the job.
  void apply(const CommonFlags& common, Simulation& simulation) const;
};

struct PriceFlags : JobFlags {
  std::optional<std::string> greeks;
  std::optional<std::string> target_error;
  std::optional<std::string> steps_per_year;
  std::optional<bool> antithetic;
  std::optional<bool> control_variates;
  bool per_trade = false;
  bool ladder = false;
  std::optional<std::string> report;
};

struct CurveFlags {
  std::string file;
  std::optional<std::string> date;
  std::optional<std::string> index;
  std::optional<std::string> fixings;
  std::optional<std::string> futures_volatility;
  std::optional<std::string> column;
  FileLayout layout;
};

/// Those of `sum` and `dot`.
struct SumFlags {
  std::string x;
  std::string y;
};

struct DerivativeFlags {
  std::string f;
  int axis = -1;
  std::optional<std::string> spacing;
  std::optional<std::string> coordinates;
  std::optional<std::string> period;
  int order = 1;
  int accuracy = 8;
  bool periodic = false;
  std::string method = "stencil";
};

struct PoissonFlags {
  std::optional<std::string> fixed;
  std::optional<std::string> source;
  std::vector<std::string> spacing{"1"};
  std::vector<std::string> sides{"neumann"};
  std::optional<std::string> tolerance;
  int max_iterations = PoissonOptions().max_iterations;
  std::string method = "auto";
  bool balance = false;
  std::optional<std::string> plot;
};

struct ConvolveFlags {
  std::string x;
  std::string h;
  std::string mode = "full";
  std::string method = "auto";
};

struct FlowFlags {
  std::string job;
  std::optional<std::string> end;
  std::optional<std::string> seed;
  std::optional<std::string> members;
  std::optional<std::string> final;
  std::optional<std::string> frames;
  std::optional<std::string> spectrum;
  std::optional<std::string> checkpoint;
  bool resume = false;
  bool overwrite = false;
};

struct RenderFlags {
  std::string scene;
  std::optional<std::string> size;
  std::optional<std::string> samples;
  std::optional<std::string> depth;
  std::optional<std::string> seed;
  std::optional<std::string> camera;
  std::optional<std::string> sky;
  std::optional<std::string> exposure;
  std::optional<std::string> tone_map;
  std::vector<std::string> passes;
};

/// Those of `probe` and `bench`.
struct ProbeFlags {
  std::vector<std::string> names;
  bool list = false;
  std::optional<std::string> repeats;
  std::optional<std::string> memory;
  std::optional<std::string> save;
  std::optional<std::string> compare;
  bool fail_if_slower = false;
  std::optional<std::string> report;
};

ExitStatus run_price(const CommonFlags& common, const PriceFlags& flags);
ExitStatus run_calibrate(const CommonFlags& common, const JobFlags& flags);
ExitStatus run_curve(const CommonFlags& common, const CurveFlags& flags);
ExitStatus run_derivative(const CommonFlags& common, const DerivativeFlags& flags);
ExitStatus run_poisson(const CommonFlags& common, const PoissonFlags& flags);
ExitStatus run_convolve(const CommonFlags& common, const ConvolveFlags& flags);
ExitStatus run_flow(const CommonFlags& common, const FlowFlags& flags);
ExitStatus run_render(const CommonFlags& common, const RenderFlags& flags);
ExitStatus run_sum(const CommonFlags& common, const SumFlags& flags);
ExitStatus run_dot(const CommonFlags& common, const SumFlags& flags);
ExitStatus run_devices(const CommonFlags& common);
ExitStatus run_probe(const CommonFlags& common, const ProbeFlags& flags);
ExitStatus run_bench(const CommonFlags& common, const ProbeFlags& flags);

}  // namespace gridstride::cli
