/// A job's value whose shape is the user's own, such as a script's terms.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridstride::io {

struct NestedValue {  // NOLINT(misc-no-recursion): a list or a table holds values
  /// A date is a text, since JSON has no type for one.
  enum class Kind : std::uint8_t { text, number, flag, list, table };

  /// Returns a table's item, or null.
  [[nodiscard]] const NestedValue* find(std::string_view name) const;
  [[nodiscard]] bool is_single() const { return kind != Kind::list && kind != Kind::table; }

  Kind kind = Kind::text;
  /// A number reads back from it exactly, and a flag is "true" or "false".
  std::string text{};
  std::vector<NestedValue> items{};
  /// A table's item has this.
  std::string key{};
  /// The line on which a text starts, if the job's file has it line for line. Otherwise it is 0.
  int line = 0;
};

/// Reads a table between braces, in TOML or in JSON, as a value of `key`.
NestedValue parse_inline_table(std::string_view key, std::string_view text);

}  // namespace gridstride::io
