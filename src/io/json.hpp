/// The pieces that every command's JSON shares.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "gridstride/context.hpp"
#include "gridstride/simulation.hpp"
#include "io/reports.hpp"
#include "io/run_report.hpp"
#include "io/words.hpp"

namespace gridstride::io {

using Json = nlohmann::ordered_json;

inline Json to_json(const Estimate& estimate) {
  return {{"value", estimate.value}, {"error", estimate.error ? Json(*estimate.error) : Json()}};
}

inline Json run_json(const std::string& device, Precision precision, double seconds) {
  return {
      {"version", version()}, {"device", device}, {"precision", name_of(precision)}, {"seconds", seconds}};
}

inline Json run_json(const ArrayRun& run) {
  Json json = run_json(run.device, run.precision, run.seconds);
  json["machine"] = run.machine;
  return json;
}

inline Json run_json(const Simulation& simulation, const Run& run, const std::string& machine) {
  Json json = run_json(run.device, simulation.precision, run.seconds);
  json.update({{"seed", simulation.seed},
               {"paths", run.paths},
               {"partial", run.partial},
               {"sampler", draws_name(simulation)},
               {"antithetic", simulation.antithetic},
               {"machine", machine}});
  if (simulation.target_error) json["target_error"] = *simulation.target_error;
  return json;
}

}  // namespace gridstride::io
