#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/require.hpp"
#include "io/files/source.hpp"
#include "io/jobs/nested_value.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

/// A table in a TOML job file. Its readers refuse a wrong value with the file, line and key.
class TomlTable {
 public:
  /// The top level.
  explicit TomlTable(const JobSource& source);

  /// Refuses any other key, and suggests the nearest of these.
  void allow(std::span<const std::string_view> keys) const;
  void allow(std::initializer_list<std::string_view> keys) const { allow({keys.begin(), keys.size()}); }
  /// Refuses the table unless it has these.
  void need(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] bool has(std::string_view key) const;
  [[nodiscard]] bool is_table(std::string_view key) const;
  [[nodiscard]] bool is_list(std::string_view key) const;
  [[nodiscard]] bool is_flag(std::string_view key) const;

  /// The result is empty if the file lacks the key.
  [[nodiscard]] TomlTable table(std::string_view key) const;
  [[nodiscard]] std::vector<TomlTable> tables(std::string_view key) const;
  /// Returns an empty table of the same file.
  [[nodiscard]] TomlTable without_keys() const;

  /// A string; or a number or date, as text that reads back exactly.
  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  /// Reads one such value or a list of them, or none if the key is absent.
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  /// A number, or a string such as "4.5%".
  [[nodiscard]] std::optional<double> number(std::string_view key) const;
  [[nodiscard]] std::optional<bool> flag(std::string_view key) const;
  /// Reads one number or a list of them, or none if the key is absent.
  [[nodiscard]] std::vector<double> numbers(std::string_view key) const;
  [[nodiscard]] std::vector<std::array<double, 3>> triples(std::string_view key) const;
  [[nodiscard]] std::vector<std::vector<double>> rows(std::string_view key) const;

  struct Pair {
    std::string first;
    std::string second;
    /// Its file and line.
    std::string place;
  };
  /// Whether the key holds a table, or a list of tables or of lists.
  [[nodiscard]] bool holds_pairs(std::string_view key) const;
  /// Reads a list of lists of two values; or of tables, each with one of the keys `firsts` and one of
  /// `seconds`; or a table of the second values by the first. There are none if the key is absent.
  [[nodiscard]] std::vector<Pair> pairs(std::string_view key, Names firsts, Names seconds) const;

  /// Reads a value of any shape. It is an empty table if the key is absent.
  [[nodiscard]] NestedValue nested(std::string_view key) const;

  /// Relative to the job file.
  [[nodiscard]] std::optional<std::filesystem::path> path(std::string_view key) const;
  /// That file, or the text or array that is attached in its place.
  [[nodiscard]] std::optional<Source> source(std::string_view key, bool array = false) const;
  /// Reads one such source or a list of files, or none if the key is absent.
  [[nodiscard]] std::vector<Source> sources(std::string_view key) const;

  /// Sets `target` to `parse(key, text)` if the key is present.
  template <class T, class Parse>
  void read(std::string_view key, T& target, const Parse& parse) const {
    if (const auto typed = text(key)) target = located(place(key), [&] { return parse(key, *typed); });
  }

  template <class Real>
  void read_number(std::string_view key, Real& target) const {
    if (const auto value = number(key)) target = static_cast<Real>(*value);
  }

  template <class Enum>
  void read_choice(std::string_view key, Enum& target) const {
    read(key, target, [](std::string_view name, std::string_view word) { return choose<Enum>(name, word); });
  }

  [[nodiscard]] std::string file_name() const;
  /// All of the file.
  [[nodiscard]] const std::string& file_text() const;
  /// Returns "file:line" of the key, or of the table if it lacks the key.
  [[nodiscard]] std::string place(std::string_view key = {}) const;

 private:
  struct Node;
  explicit TomlTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  /// Returns the text of the table's only key among these.
  [[nodiscard]] std::string one_of(Names keys) const;
  [[nodiscard]] std::filesystem::path path_named(std::string_view key, const std::string& name) const;

  std::shared_ptr<const Node> node_;
};

}  // namespace gridstride::io
