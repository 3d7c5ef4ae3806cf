/// The words of a PLY or STL file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>

#include "core/require.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {

/// Reads text a line at a time, and each line a word at a time.
class WordReader {
 public:
  explicit WordReader(std::string_view text) : rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  /// Moves to the next line that is not blank, and returns whether there is one.
  bool next_line() {
    for (line_ = {}; line_.empty() && !rest_.empty(); ++line_number_) {
      const std::size_t length =
          std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
      line_ = rest_.substr(0, length);
      rest_.remove_prefix(length);
      rest_.remove_prefix(std::min<std::size_t>(rest_.size(), rest_.starts_with("\r\n") ? 2 : 1));
      skip_blanks();
    }
    return !line_.empty();
  }

  /// Returns the line's next word, which is empty at its end.
  std::string_view word() {
    const std::string_view found = line_.substr(0, std::ranges::find_if(line_, is_space) - line_.begin());
    line_.remove_prefix(found.size());
    skip_blanks();
    return found;
  }

  /// Reads the line's next word as a number. Any spelling of NaN or infinity gives NaN.
  double number() {
    const std::string_view text = word();
    require(!text.empty(), "the line has too few numbers");
    if (const auto value = parse_decimal(text)) return *value;
    const std::string lower = normalized(text);
    require(std::ranges::any_of(std::array{"nan", "inf", "#ind"},
                                [&](const char* mark) { return lower.find(mark) != std::string::npos; }),
            "'{}' is not a number", excerpt(text));
    return std::numeric_limits<double>::quiet_NaN();
  }

  [[nodiscard]] std::string_view rest_of_line() const { return line_; }
  /// Returns all that follows the line's end.
  [[nodiscard]] std::string_view rest_of_file() const { return rest_; }
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }

  /// Runs `body`, and puts the line that it has reached in front of any refusal.
  template <class Body>
  void naming_line(const Body& body) const {
    try {
      body();
    } catch (const InputError& error) {
      refuse("line {}: {}", line_number_, error.what());
    }
  }

  static bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

 private:
  void skip_blanks() { line_.remove_prefix(std::ranges::find_if_not(line_, is_space) - line_.begin()); }

  std::string_view rest_;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

}  // namespace gridstride::io
