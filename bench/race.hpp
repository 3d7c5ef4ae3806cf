/// Times gridstride beside its peers on one piece of work, with the same arrays.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "gridstride/context.hpp"

namespace gridstride::benchmarks {

struct Race {
  using Call = std::function<void()>;

  /// The median of whole calls after a warm-up, each until the device is idle. `prepare` is not timed.
  /// An engine that is timed in several arrangements keeps its best.
  void time(const std::string& engine, const Call& call, const Call& prepare = {});

  /// A peer that is fast because it does other work would prove nothing.
  static void agree(double own, double peer, double tolerance = 0);

  Context context;
  /// For run.py.
  std::map<std::string, double> figures{};
};

/// Its name is arrays/device/work. The CPU has one thread.
void add_race(const std::string& device, const std::string& work, const std::function<void(Race&)>& body);

}  // namespace gridstride::benchmarks
