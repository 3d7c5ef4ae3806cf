/// The parts of a result's JSON that say how it was made.
#pragma once

#include "gridstride/context.hpp"
#include "io/reports/reports.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {

inline void add_market_lines(Json& document, const std::vector<MarketLines>& lines) {
  for (const auto& [file, kind, used, skipped] : lines)
    document["market_lines"].push_back(
        {{"file", file}, {"kind", kind}, {"used", used}, {"skipped", skipped}});
}

inline Json run_json(const ArrayRun& run) {
  return {{"version", version()},
          {"device", run.device},
          {"machine", run.machine},
          {"ranks", run.ranks},
          {"precision", name_of(run.precision)},
          {"seconds", run.seconds}};
}

inline Json run_json(const Simulation& simulation, const Run& run, const std::string& machine) {
  Json json = run_json({run.device, machine, simulation.precision, run.seconds, run.ranks});
  json.update({{"seed", simulation.seed},
               {"paths", run.paths},
               {"partial", run.partial},
               {"sampler", simulation.normals ? "replay" : name_of(simulation.sampler)},
               {"antithetic", simulation.antithetic}});
  if (simulation.target_error) json["target_error"] = *simulation.target_error;
  return json;
}

}  // namespace gridstride::io
