#include "io/jobs/toml_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/jobs/job_document.hpp"
#include "io/text/dates.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {

namespace {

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

// NOLINTNEXTLINE(misc-no-recursion): the parsers limit the depth
NestedValue nested_value(const toml::node& node) {
  using Kind = NestedValue::Kind;
  NestedValue value;
  if (const toml::table* table = node.as_table()) {
    value.kind = Kind::table;
    for (const auto& [key, item] : *table) value.items.emplace_back(nested_value(item)).key = key.str();
  } else if (const toml::array* list = node.as_array()) {
    value.kind = Kind::list;
    for (const toml::node& item : *list) value.items.push_back(nested_value(item));
  } else if (const auto* flag = node.as_boolean()) {
    value = {Kind::flag, fmt::to_string(flag->get())};
  } else {
    require(!node.is_time(), "it has a time of day without a date");
    value = {node.is_number() ? Kind::number : Kind::text, scalar_text(node).value_or("")};
    const auto first_line = std::int64_t{node.source().end.line} - std::ranges::count(value.text, '\n');
    if (std::cmp_greater_equal(first_line, node.source().begin.line))
      value.line = static_cast<int>(first_line);
  }
  return value;
}

}  // namespace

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

std::string TomlTable::file_name() const {
  return node_->place(nullptr);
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

bool TomlTable::is_flag(std::string_view key) const {
  return has(key) && node_->find(key)->is_boolean();
}

void TomlTable::allow(std::span<const std::string_view> keys) const {
  if (node_->table == nullptr) return;
  for (const auto& [key, value] : *node_->table) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    refuse("{}: unknown key '{}' in {}; {}", node_->place(&value), excerpt(key.str()), node_->name,
           suggestion(key.str(), keys));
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

TomlTable TomlTable::without_keys() const {
  return TomlTable(std::make_shared<Node>(Node{node_->document, nullptr, node_->name}));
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

std::vector<std::vector<double>> TomlTable::rows(std::string_view key) const {
  std::vector<std::vector<double>> all;
  require(is_list(key), "{}: {} must be a list of lists of numbers", place(key), key);
  for (const toml::node& element : *node_->find(key)->as_array()) {
    require(element.is_array(), "{}: {} must be a list of lists of numbers", node_->place(&element), key);
    std::vector<double>& row = all.emplace_back();
    for (const toml::node& entry : *element.as_array()) row.push_back(node_->number(key, entry));
  }
  return all;
}

bool TomlTable::holds_pairs(std::string_view key) const {
  if (!is_list(key)) return is_table(key);
  const toml::array& list = *node_->find(key)->as_array();
  return !list.empty() && !list[0].is_value();
}

std::string TomlTable::one_of(Names keys) const {
  const auto is_here = [&](std::string_view key) { return has(key); };
  require(std::ranges::count_if(keys, is_here) == 1, "{}: {} needs {}'{}'", place(), node_->name,
          keys.size() > 1 ? "just one of " : "", fmt::join(keys, "', '"));
  return text(*std::ranges::find_if(keys, is_here)).value_or("");
}

std::vector<TomlTable::Pair> TomlTable::pairs(std::string_view key, Names firsts, Names seconds) const {
  if (!has(key)) return {};
  std::vector<std::string_view> allowed(firsts.begin(), firsts.end());
  allowed.insert(allowed.end(), seconds.begin(), seconds.end());
  std::vector<Pair> all;
  const auto add = [&](const toml::node& element) {
    const std::string place = node_->place(&element);
    if (element.is_table()) {
      const TomlTable entry(std::make_shared<Node>(
          Node{node_->document, element.as_table(), std::string(key), all.size() + 1}));
      entry.allow(allowed);
      all.push_back({entry.one_of(firsts), entry.one_of(seconds), place});
      return;
    }
    const toml::array* both = element.as_array();
    const auto side = [&](int k) {
      return both && both->size() == 2 ? scalar_text((*both)[k]) : std::nullopt;
    };
    require(side(0) && side(1), "{}: {} must be a list such as [{{ {} = ..., {} = ... }}]", place, key,
            firsts[0], seconds[0]);
    all.push_back({side(0).value_or(""), side(1).value_or(""), place});
  };
  if (is_list(key)) {
    for (const toml::node& element : *node_->find(key)->as_array()) add(element);
  } else if (!is_table(key) ||
             std::ranges::any_of(firsts, [&](auto first) { return table(key).has(first); })) {
    add(*node_->find(key));
  } else {
    const TomlTable entries = table(key);
    for (const std::string& first : entries.keys())
      all.push_back({first, entries.text(first).value_or(""), entries.place(first)});
  }
  return all;
}

NestedValue TomlTable::nested(std::string_view key) const {
  if (!has(key)) return {NestedValue::Kind::table};
  return located(key, [&] { return nested_value(*node_->find(key)); });
}

std::filesystem::path TomlTable::path_named(std::string_view key, const std::string& name) const {
  require(!name.empty() && name.find('\0') == std::string::npos, "{}: {} must name a file", place(key), key);
  const JobSource& job = node_->document->source;
  require(!job.attached.contains(name), "{}: {} must name a file here", place(key), key);
  return node_->find(key)->source().begin.line > 0 ? job.name().parent_path() / name
                                                   : std::filesystem::path(name);
}

std::optional<std::filesystem::path> TomlTable::path(std::string_view key) const {
  const auto name = text(key);
  return name ? std::optional(path_named(key, *name)) : std::nullopt;
}

std::vector<Source> TomlTable::sources(std::string_view key) const {
  std::vector<Source> all;
  if (is_list(key)) {
    for (const std::string& name : texts(key)) all.emplace_back(path_named(key, name));
    require(!all.empty(), "{}: {} must name a file", place(key), key);
  } else if (const auto one = source(key)) {
    all.push_back(*one);
  }
  return all;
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
