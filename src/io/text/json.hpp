/// The pieces that every command's JSON shares.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "gridstride/devices.hpp"
#include "gridstride/simulation.hpp"
#include "io/files/source.hpp"
#include "io/text/strings.hpp"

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

/// Returns a result as text, with its `warnings`. No control character is left in it.
std::string result_json(Json document, const std::vector<std::string>& warnings);

/// Returns the error's message without the library's number for it.
std::string_view reason_of(const Json::exception& error);
/// Returns how deeply the first list or object in a text is nested.
int json_depth(std::string_view text);
/// Refuses deep nesting, as something that is not `meaning`. Bad syntax throws Json::exception.
Json parse_json(std::string_view text, std::string_view meaning);

/// The format of a file that users keep.
struct StoredFormat {
  std::string_view name;
  int version;
  /// Messages use these: "this is not a whole ...", and "this is not ...".
  std::string_view noun;
  std::string_view meaning;
};
/// Returns the content as text, with the format's name and version in front.
std::string stored_json(const StoredFormat& format, const Json& content);
/// Whatever is wrong, for `read` too, is an InputError that names the file.
void load_json(const Source& source, const StoredFormat& format,
               const std::function<void(const Json&)>& read);

}  // namespace gridstride::io
