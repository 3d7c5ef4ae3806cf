/// Splits a script into Python's tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "finance/script/language/limits.hpp"

namespace gridstride::finance::script::language {

struct Token {
  enum class Kind : std::uint8_t { name, number, string, symbol, newline, indent, dedent, end };

  Kind kind = Kind::end;
  /// It is a view of the script. A string keeps its prefix and its quotes.
  std::string_view text{};
  int line = 0;
};

/// The text starts on progress.line. Every statement ends with a newline, and the last token is `end`.
std::vector<Token> tokenize(std::string_view text, Progress& progress);

/// Quotes a piece of a script for a message, and shortens it if it is long.
std::string excerpt(std::string_view text);

}  // namespace gridstride::finance::script::language
