#include "io/section.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "io/dates.hpp"
#include "io/file.hpp"
#include "io/numbers.hpp"

namespace gridstride::io {

// NOLINTNEXTLINE(misc-use-internal-linkage): Section::Node holds one
struct Document {
  std::string text;
  toml::table top;
};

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

std::shared_ptr<const Document> parse(const std::filesystem::path& file) {
  const std::string text = read_text(file);
  check_key_depth(file, text);
  try {
    return std::make_shared<Document>(Document{text, toml::parse(text)});
  } catch (const toml::parse_error& error) {
    refuse("{}:{}: this is not valid TOML: {}", file.string(), error.source().begin.line,
           error.description());
  }
}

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

struct Section::Node {
  std::filesystem::path file;
  std::shared_ptr<const Document> document;
  const toml::table* table;  // null if the file lacks it
  std::string name;          // such as "[model]"

  [[nodiscard]] const toml::node* find(std::string_view key) const {
    return table == nullptr ? nullptr : table->get(key);
  }

  [[nodiscard]] std::string place(const toml::node* node) const {
    if (node == nullptr || node == &document->top) return file.string();
    return fmt::format("{}:{}", file.string(), node->source().begin.line);
  }

  [[nodiscard]] double number(std::string_view key, const toml::node& node) const {
    const auto text = scalar_text(node);
    if (const auto value = parse_rate(text.value_or(""))) return *value;
    refuse("{}: {} must be a finite number{}", place(&node), key,
           text ? fmt::format(", not '{}'", excerpt(*text)) : "");
  }
};

Section::Section(const std::filesystem::path& file) {
  const auto document = parse(file);
  node_ = std::make_shared<Node>(Node{file, document, &document->top, "the job"});
}

std::string Section::place(std::string_view key) const {
  return node_->place(has(key) ? node_->find(key) : node_->table);
}

const std::string& Section::file_text() const {
  return node_->document->text;
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> all;
  if (node_->table == nullptr) return all;
  for (const auto& [key, value] : *node_->table) all.emplace_back(key.str());
  return all;
}

bool Section::has(std::string_view key) const {
  return node_->find(key) != nullptr;
}

bool Section::is_table(std::string_view key) const {
  return has(key) && node_->find(key)->is_table();
}

bool Section::is_list(std::string_view key) const {
  return has(key) && node_->find(key)->is_array();
}

void Section::allow(std::span<const std::string_view> keys) const {
  if (node_->table == nullptr) return;
  for (const auto& [key, value] : *node_->table) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    refuse("{}: unknown key '{}' in {}; {}", node_->place(&value), excerpt(key.str()), node_->name,
           suggestion(key.str(), keys));
  }
}

void Section::need(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) require(has(key), "{}: {} needs '{}'", place(), node_->name, key);
}

Section Section::table(std::string_view key) const {
  const toml::node* node = node_->find(key);
  require(node == nullptr || node->is_table(), "{}: {} must be a table, under the line [{}]", place(key), key,
          key);
  return Section(std::make_shared<Node>(Node{
      node_->file, node_->document, node == nullptr ? nullptr : node->as_table(), fmt::format("[{}]", key)}));
}

std::vector<Section> Section::tables(std::string_view key) const {
  const toml::node* node = node_->find(key);
  if (node == nullptr) return {};
  if (node->is_table()) return {table(key)};
  if (node->is_array() && node->as_array()->empty()) return {};
  require(node->is_array_of_tables(), "{}: each {} must be a table, under a line [[{}]]", place(key), key,
          key);
  std::vector<Section> sections;
  for (const toml::node& element : *node->as_array()) {
    sections.push_back(Section(std::make_shared<Node>(
        Node{node_->file, node_->document, element.as_table(), fmt::format("[[{}]]", key)})));
  }
  return sections;
}

std::optional<std::string> Section::text(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  auto text = scalar_text(*node_->find(key));
  if (!text) refuse("{}: {} must be one string, number or date", place(key), key);
  return text;
}

std::vector<std::string> Section::texts(std::string_view key) const {
  if (!is_list(key)) return has(key) ? std::vector{text(key).value_or("")} : std::vector<std::string>{};
  std::vector<std::string> all;
  for (const toml::node& element : *node_->find(key)->as_array()) {
    const auto text = scalar_text(element);
    if (!text) refuse("{}: {} must be a list of strings", place(key), key);
    all.push_back(*text);
  }
  return all;
}

std::optional<double> Section::number(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  return node_->number(key, *node_->find(key));
}

std::optional<bool> Section::flag(std::string_view key) const {
  if (!has(key)) return std::nullopt;
  require(node_->find(key)->is_boolean(), "{}: {} must be true or false, without quotes", place(key), key);
  return node_->find(key)->value<bool>();
}

std::vector<double> Section::numbers(std::string_view key) const {
  if (!has(key)) return {};
  const toml::array* list = node_->find(key)->as_array();
  if (list == nullptr) return {node_->number(key, *node_->find(key))};
  std::vector<double> values;
  for (const toml::node& element : *list) values.push_back(node_->number(key, element));
  return values;
}

std::optional<std::filesystem::path> Section::path(std::string_view key) const {
  const auto name = text(key);
  if (!name) return std::nullopt;
  require(!name->empty() && name->find('\0') == std::string::npos, "{}: {} must name a file", place(key),
          key);
  return node_->file.parent_path() / *name;
}

}  // namespace gridstride::io
