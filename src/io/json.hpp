/// The pieces that every command's JSON shares.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "gridstride/context.hpp"
#include "gridstride/simulation.hpp"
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

}  // namespace gridstride::io
