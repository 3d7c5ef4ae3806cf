#pragma once

#include <optional>
#include <string>

#include "gridstride/context.hpp"

namespace gridstride::cli {

enum ExitStatus { done = 0, run_failed = 1, bad_input = 2, interrupted = 130 };

/// The flags of every command, as typed.
struct CommonFlags {
  ContextOptions context;
  std::optional<std::string> precision;
  bool json = false;
  std::optional<std::string> output;
};

struct PriceFlags {
  std::string job;
  std::optional<std::string> paths;
  std::optional<std::string> seed;
  std::optional<std::string> greeks;
  std::optional<std::string> scheme;
  std::optional<std::string> sampler;
};

struct CurveFlags {
  std::string file;
  std::optional<std::string> date;
};

ExitStatus run_price(const CommonFlags& common, const PriceFlags& flags);
ExitStatus run_curve(const CommonFlags& common, const CurveFlags& flags);

}  // namespace gridstride::cli
