#include "io/jobs/nested_value.hpp"

#include <algorithm>

#include "io/jobs/toml_table.hpp"

namespace gridstride::io {

const NestedValue* NestedValue::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &NestedValue::key);
  return found == items.end() ? nullptr : &*found;
}

NestedValue parse_inline_table(std::string_view key, std::string_view text) {
  // A key of JSON has a colon after it, where one of TOML has an equals sign.
  const std::size_t mark = text.find_first_of(":=");
  const bool is_json = mark != std::string_view::npos && text[mark] == ':';
  JobSource source;
  source.changes = {is_json ? fmt::format(R"({{"{}": {}}})", key, text) : fmt::format("{} = {}", key, text)};
  try {
    const TomlTable top(source);
    top.allow({key});
    return top.nested(key);
  } catch (const InputError& error) {
    // The message starts with the name of a job that does not exist.
    const std::string_view message = error.what();
    refuse("{} '{}' is not a table: {}", key, excerpt(text), message.substr(message.find(": ") + 2));
  }
}

}  // namespace gridstride::io
