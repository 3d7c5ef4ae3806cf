/// The pieces that every command's JSON shares.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "gridstride/context.hpp"
#include "gridstride/devices.hpp"
#include "gridstride/simulation.hpp"
#include "io/reports.hpp"
#include "io/run_report.hpp"
#include "io/source.hpp"
#include "io/text/words.hpp"

namespace gridstride::io {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json to_json(const Estimate& estimate) {
  return {{"value", estimate.value}, {"error", or_null(estimate.error)}};
}

inline Json to_json(const Rates& rates) {
  return {{"bandwidth", rates.bandwidth},
          {"fp32", rates.fp32},
          {"fp64", rates.fp64},
          {"special", rates.special},
          {"tf32", or_null(rates.tf32)}};
}

/// A result as text, with its `warnings`. No control character is left in it.
std::string result_json(Json document, const std::vector<std::string>& warnings);

/// Without the library's number for it.
std::string_view reason_of(const Json::exception& error);
/// Refuses deep nesting, as something that is not `meaning`. Bad syntax throws Json::exception.
Json parse_json(std::string_view text, std::string_view meaning);

/// Of a file that users keep.
struct StoredFormat {
  std::string_view name;
  int version;
  /// For messages: "this is not a whole ...", and "this is not ...".
  std::string_view noun;
  std::string_view meaning;
};
/// With the format's name and version in front.
std::string stored_json(const StoredFormat& format, const Json& content);
/// Whatever is wrong, for `read` too, is an InputError that names the file.
void load_json(const Source& source, const StoredFormat& format,
               const std::function<void(const Json&)>& read);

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
               {"sampler", draws_name(simulation)},
               {"antithetic", simulation.antithetic}});
  if (simulation.target_error) json["target_error"] = *simulation.target_error;
  return json;
}

}  // namespace gridstride::io
