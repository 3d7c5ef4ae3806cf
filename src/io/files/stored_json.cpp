#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {

std::string_view reason_of(const Json::exception& error) {
  const std::string_view text = error.what();
  return text.substr(text.find(' ') + 1);
}

int json_depth(std::string_view text) {
  int deepest = 0;
  int depth = 0;
  bool quoted = false;
  for (std::size_t k = 0; k < text.size(); k += text[k] == '\\' ? 2 : 1) {
    quoted = quoted != (text[k] == '"');
    if (!quoted && (text[k] == '[' || text[k] == '{')) deepest = std::max(deepest, ++depth);
    if (!quoted && (text[k] == ']' || text[k] == '}') && --depth == 0) break;
  }
  return deepest;
}

Json parse_json(std::string_view text, std::string_view meaning) {
  // The parser's own callback for this takes quadratic time in a long list of objects.
  require(json_depth(text) < 16, "it is nested too deeply to be {}", meaning);
  return Json::parse(text);
}

std::string result_json(Json document, const std::vector<std::string>& warnings) {
  document["warnings"] = warnings;
  // The library escapes only the controls below a space, unless it escapes all that is not ASCII. A file's
  // name in a warning may not be UTF-8.
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string stored_json(const StoredFormat& format, const Json& content) {
  Json saved{{"format", format.name}, {"version", format.version}};
  saved.update(content);
  return saved.dump(1) + '\n';
}

void load_json(const Source& source, const StoredFormat& format,
               const std::function<void(const Json&)>& read) {
  const std::string text = read_text(source);
  located(source.name.string(), [&] {
    try {
      const Json saved = parse_json(text, format.meaning);
      require(saved.is_object() && saved.value("format", "") == format.name, "this is not {}",
              format.meaning);
      require(saved.at("version").is_number_unsigned() && saved["version"] > 0, "its version is not a count");
      require(saved.at("version") <= format.version,
              "its format version is {}, and this gridstride reads up to version {}; upgrade gridstride",
              excerpt(saved.at("version").dump()), format.version);
      read(saved);
    } catch (const Json::exception& error) {
      refuse("this is not a whole {}: {}", format.noun, reason_of(error));
    }
  });
}

}  // namespace gridstride::io
