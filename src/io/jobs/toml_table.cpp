#include "io/jobs/toml_table.hpp"

#include <toml++/toml.h>

#include "io/files/file.hpp"
#include "io/text/dates.hpp"
#include "io/text/json.hpp"
#include "io/text/numbers.hpp"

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

/// A list of that one value. Whatever TOML has no type for becomes its text, which is how a Section reads it.
toml::array as_toml(const Json& value) {
  toml::array holder;
  if (value.is_object()) {
    lay_over(holder.emplace_back<toml::table>(), value);
  } else if (value.is_array()) {
    auto& list = holder.emplace_back<toml::array>();
    for (const Json& element : value) list.push_back(std::move(as_toml(element).front()));
  } else if (value.is_boolean()) {
    holder.push_back(value.get<bool>());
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

std::optional<std::string> scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (node.is_date() || node.is_date_time()) {
    const toml::date date = node.is_date() ? node.as_date()->get() : node.as_date_time()->get().date;
    return iso(std::chrono::year(date.year) / date.month / date.day);
  }
  return std::nullopt;
}

}  // namespace

/// A job's tables. Values that came from its changes have no line.
struct JobDocument {
  explicit JobDocument(JobSource given) : source(std::move(given)) {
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

  JobSource source;
  /// The file's.
  std::string text;
  toml::table top;
};

struct TomlTable::Node {
  std::shared_ptr<const JobDocument> document;
  const toml::table* table;  // null if the file lacks it
  std::string name;          // such as "[model]"
  std::size_t position = 0;  // from 1, in a list of tables

  [[nodiscard]] const toml::node* find(std::string_view key) const {
    return table == nullptr ? nullptr : table->get(key);
  }

  [[nodiscard]] std::string place(const toml::node* node) const {
    std::string file = document->source.name().string();
    if (node == nullptr || node == &document->top) return file;
    if (const auto line = node->source().begin.line; line > 0) return fmt::format("{}:{}", file, line);
    return position > 0 ? fmt::format("{}, {} {}", file, name, position) : file;
  }

  [[nodiscard]] double number(std::string_view key, const toml::node& node) const {
    const auto text = scalar_text(node);
    if (const auto value = parse_rate(text.value_or(""))) return *value;
    refuse("{}: {} must be a finite number{}", place(&node), key,
           text ? fmt::format(", not '{}'", excerpt(*text)) : "");
  }
};

TomlTable::TomlTable(const JobSource& source) {
  const auto document = std::make_shared<const JobDocument>(source);
  node_ = std::make_shared<Node>(Node{document, &document->top, "the job"});
}

std::string TomlTable::place(std::string_view key) const {
  return node_->place(has(key) ? node_->find(key) : node_->table);
}

const std::string& TomlTable::file_text() const {
  return node_->document->text;
}

std::vector<std::string> TomlTable::keys() const {
  std::vector<std::string> all;
  if (node_->table == nullptr) return all;
  for (const auto& [key, value] : *node_->table) all.emplace_back(key.str());
  return all;
}

bool TomlTable::has(std::string_view key) const {
  return node_->find(key) != nullptr;
}

bool TomlTable::is_table(std::string_view key) const {
  return has(key) && node_->find(key)->is_table();
}

bool TomlTable::is_list(std::string_view key) const {
  return has(key) && node_->find(key)->is_array();
}

void TomlTable::allow(std::span<const std::string_view> keys) const {
  for (const std::string& key : this->keys()) {
    if (!is_one_of(key, keys))
      refuse("{}: unknown key '{}' in {}; {}", place(key), excerpt(key), node_->name, suggestion(key, keys));
  }
}

void TomlTable::need(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) require(has(key), "{}: {} needs '{}'", place(), node_->name, key);
}

TomlTable TomlTable::table(std::string_view key) const {
  const toml::node* node = node_->find(key);
  require(node == nullptr || node->is_table(), "{}: {} must be a table, under the line [{}]", place(key), key,
          key);
  return TomlTable(std::make_shared<Node>(
      Node{node_->document, node == nullptr ? nullptr : node->as_table(), fmt::format("[{}]", key)}));
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  const toml::node* node = node_->find(key);
  if (node == nullptr) return {};
  if (node->is_table()) return {table(key)};
  if (node->is_array() && node->as_array()->empty()) return {};
  require(node->is_array_of_tables(), "{}: each {} must be a table, under a line [[{}]]", place(key), key,
          key);
  std::vector<TomlTable> sections;
  for (const toml::node& element : *node->as_array()) {
    sections.push_back(TomlTable(std::make_shared<Node>(
        Node{node_->document, element.as_table(), fmt::format("[[{}]]", key), sections.size() + 1})));
  }
  return sections;
}

std::optional<std::string> TomlTable::text(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  auto text = scalar_text(*node_->find(key));
  if (!text) refuse("{}: {} must be one string, number or date", place(key), key);
  return text;
}

std::vector<std::string> TomlTable::texts(std::string_view key) const {
  if (!is_list(key)) return has(key) ? std::vector{text(key).value_or("")} : std::vector<std::string>{};
  std::vector<std::string> all;
  for (const toml::node& element : *node_->find(key)->as_array()) {
    const auto text = scalar_text(element);
    if (!text) refuse("{}: {} must be a list of strings", place(key), key);
    all.push_back(*text);
  }
  return all;
}

std::optional<double> TomlTable::number(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return node_->number(key, *node_->find(key));
}

std::optional<bool> TomlTable::flag(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  require(node_->find(key)->is_boolean(), "{}: {} must be true or false, without quotes", place(key), key);
  return node_->find(key)->value<bool>();
}

std::vector<double> TomlTable::numbers(std::string_view key) const {
  if (!has(key)) return {};
  const toml::array* list = node_->find(key)->as_array();
  if (list == nullptr) return {node_->number(key, *node_->find(key))};
  std::vector<double> values;
  for (const toml::node& element : *list) values.push_back(node_->number(key, element));
  return values;
}

std::vector<std::array<double, 3>> TomlTable::triples(std::string_view key) const {
  std::vector<std::array<double, 3>> rows;
  require(is_list(key), "{}: {} must be a list of lists of three numbers", place(key), key);
  for (const toml::node& element : *node_->find(key)->as_array()) {
    const toml::array* row = element.as_array();
    if (row == nullptr || row->size() != 3)
      refuse("{}: each of {} must be a list of three numbers", node_->place(&element), key);
    rows.push_back(
        {node_->number(key, (*row)[0]), node_->number(key, (*row)[1]), node_->number(key, (*row)[2])});
  }
  return rows;
}

std::optional<std::filesystem::path> TomlTable::path(std::string_view key) const {
  const auto name = text(key);
  if (!name) return std::nullopt;
  require(!name->empty() && name->find('\0') == std::string::npos, "{}: {} must name a file", place(key),
          key);
  const JobSource& job = node_->document->source;
  require(!job.attached.contains(*name), "{}: {} must name a file here", place(key), key);
  return node_->find(key)->source().begin.line > 0 ? job.name().parent_path() / *name
                                                   : std::filesystem::path(*name);
}

std::optional<Source> TomlTable::source(std::string_view key, bool array) const {
  if (!has(key)) return std::nullopt;
  const auto& attached = node_->document->source.attached;
  const auto found = attached.find(text(key).value_or(""));
  if (found == attached.end()) return path(key);
  require(found->second.array.has_value() == array, "{}: {} must be a file or {}", place(key), key,
          array ? "an array" : "a table");
  return found->second;
}

}  // namespace gridstride::io
