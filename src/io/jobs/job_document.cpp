#include "io/jobs/job_document.hpp"

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {
namespace {

constexpr int max_key_parts = 256;

/// toml++ limits the nesting of values, but recurses without limit on a key like a.b.c...
void check_key_depth(const std::filesystem::path& file, std::string_view text) {
  int dots = 0;
  char quote = 0;
  for (const char c : text) {
    if (c == '\n' || c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
    if (c == '\n' || (quote == 0 && (c == ',' || c == '='))) dots = 0;
    if (c == '.') ++dots;
    require(dots < max_key_parts, "{}: a key has more than {} dotted parts", file.string(), max_key_parts);
  }
}

toml::table parse_toml(const std::filesystem::path& name, std::string_view text) {
  check_key_depth(name, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    refuse("{}:{}: this is not valid TOML: {}", name.string(), error.source().begin.line,
           error.description());
  }
}

Json parse_changes(std::string_view text) try {
  return parse_json(text, "a job");
} catch (const Json::exception& error) {
  refuse("the job's text is not valid JSON: {}", reason_of(error));
}

// NOLINTBEGIN(misc-no-recursion): the parsers limit the depth
void lay_over(toml::table& table, const Json& changes);

/// A list of that one value. Whatever TOML has no type for becomes its text, as a TomlTable reads it.
toml::array as_toml(const Json& value) {
  toml::array holder;
  if (value.is_object()) {
    lay_over(holder.emplace_back<toml::table>(), value);
  } else if (value.is_array()) {
    auto& list = holder.emplace_back<toml::array>();
    for (const Json& element : value) list.push_back(std::move(as_toml(element).front()));
  } else if (value.is_boolean()) {
    holder.push_back(value.get<bool>());
  } else if (value.is_number_float()) {
    holder.push_back(value.get<double>());
  } else if (value.is_number() && (!value.is_number_unsigned() || value.get<std::uint64_t>() <= INT64_MAX)) {
    holder.push_back(value.get<std::int64_t>());
  } else {
    holder.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return holder;
}

void lay_over(toml::table& table, const Json& changes) {
  for (const auto& [key, value] : changes.items()) {
    if (toml::table* own = table[key].as_table(); own != nullptr && value.is_object()) {
      lay_over(*own, value);
    } else if (value.is_null()) {
      table.erase(key);
    } else {
      table.insert_or_assign(key, std::move(as_toml(value).front()));
    }
  }
}

void lay_over(toml::table& table, const toml::table& changes) {
  for (const auto& [key, value] : changes) {
    if (toml::table* own = table[key].as_table(); own != nullptr && value.is_table()) {
      lay_over(*own, *value.as_table());
    } else {
      table.insert_or_assign(key, value);  // a copy has no line
    }
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace

JobDocument::JobDocument(JobSource given) : source(std::move(given)) {
  if (source.file) {
    text = read_text(*source.file);
    top = parse_toml(*source.file, text);
  }
  for (const std::string& changes : std::exchange(source.changes, {})) {
    if (const auto first = changes.find_first_not_of(" \t\r\n");
        first != std::string::npos && changes[first] == '{') {
      lay_over(top, parse_changes(changes));
    } else if (source.file || !top.empty()) {
      lay_over(top, parse_toml("the changes", changes));
    } else {
      top = parse_toml(source.name(), changes);
    }
  }
}

}  // namespace gridstride::io
