/// A script's syntax tree. Nodes refer to each other by position, and a run of operators, subscripts or elifs
/// is one node, so the tree is only as deep as the text is nested.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "finance/script/language/limits.hpp"

namespace gridstride::finance::script::language {

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  bit_and,
  bit_or,
  less,
  at_most,
  greater,
  at_least,
  equal,
  unequal,
  in,
  not_in,
  is,
  is_not
};

struct Syntax {
  /// A comment lists the children, if their order is not plain.
  enum class Kind : std::uint8_t {
    none,
    truth,
    number,
    string,
    name,
    list,
    tuple,
    /// These two have the item, and then clauses. A clause is a `for_clause` or a condition.
    comprehension,
    generator,
    /// It has the target and the sequence.
    for_clause,
    /// These two have an operator between each two children, and work from the left.
    arithmetic,
    comparison,
    minus,
    plus,
    negation,
    conjunction,
    disjunction,
    /// It has the condition, the value where that is true, and the value elsewhere.
    conditional,
    /// It has the sequence, and then each index or slice that is applied to it.
    subscript,
    /// It has the start, the stop and the step, which are `none` if they are left out.
    slice,
    call,
    /// It is a named argument of a call.
    keyword,

    block,
    /// It has the targets, and then the value.
    assignment,
    /// It is += or one of its likes, and has the target and the value.
    update,
    /// It has the list and the item.
    append,
    /// It has each condition followed by its block, and then the block of `else` if there is one.
    branches,
    /// It has the target, the sequence and the block.
    loop,
    break_loop,
    continue_loop,
    stop,
    /// It is a parameter of the function, and its child, if it has one, is its default.
    parameter
  };

  Kind kind = Kind::none;
  int line = 0;
  std::vector<int> children{};
  /// For a string it is a position in SyntaxTree::strings. For a name, a call, a keyword or a parameter it is
  /// one in SyntaxTree::names.
  int index = -1;
  double number = 0;
  std::vector<Operator> operators{};
};

struct SyntaxTree {
  std::vector<Syntax> nodes;
  /// A name of a module's, such as math.exp, is one name.
  std::vector<std::string> names;
  std::vector<std::string> strings;
  std::vector<int> parameters;
  int body = -1;
};

/// The text starts on progress.line.
SyntaxTree parse(std::string_view text, Progress& progress);

}  // namespace gridstride::finance::script::language
