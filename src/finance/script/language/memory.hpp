/// A script's variables, lists and strings, and what each branch of an `if` does to them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "finance/script/language/builder.hpp"

namespace gridstride::finance::script::language {

struct Sequence {
  /// The last three hold no items, but make them when asked. The last two can be gone through only once.
  enum class Kind : std::uint8_t { list, tuple, range, zip, reversed };

  Kind kind = Kind::list;
  /// A range has its start and its step here, and a zip or a reversal has the sequences that it reads.
  std::vector<Value> items{};
  /// It is the length of a range or a reversal.
  std::size_t count = 0;
  /// It counts the zips within zips.
  int depth = 0;
  bool used = false;
  /// On some paths it is another list, which has since been changed.
  bool stale = false;
};

struct Variable {
  Value value{};
  /// The truth value that says on which paths it has that value.
  Value defined = never;
  /// On other paths it has a value that could not be merged with this one.
  bool mixed = false;
};

class Memory {
 public:
  /// It is a list and a position in it, or -1 and a variable's.
  using Cell = std::pair<int, int>;
  using Changes = std::map<Cell, Variable>;

  Memory(std::size_t variables, Builder& builder, Progress& progress)
      : builder_(builder), progress_(progress), variables_(variables) {}

  [[nodiscard]] const Variable& variable(int name) const { return variables_[name]; }
  void assign(int name, Value value) { write({-1, name}, {value, always}); }

  /// Equal strings are equal Values. The text must outlive the memory.
  Value string(std::string_view text);
  [[nodiscard]] std::string_view text(Value string) const { return strings_[string.index]; }
  /// Says what sort of thing a value is, such as "a list".
  [[nodiscard]] std::string describe(Value value) const;

  Value make(Sequence sequence);
  [[nodiscard]] bool is(Value value, Sequence::Kind kind) const;
  /// Refuses anything but a list, a tuple or a range.
  [[nodiscard]] const Sequence& indexable(Value value) const;
  /// Must be called before a value is gone through. It refuses one that cannot be, and returns its depth.
  int start_reading(Value value);
  std::size_t length(Value sequence);
  Value item(Value sequence, std::size_t position);
  /// Goes through a sequence and returns its items.
  std::vector<Value> items(Value sequence);
  void set_item(Value list, std::size_t position, Value value);
  void append(Value list, Value value);

  /// Starts a branch, whose writes can be undone.
  void open_branch();
  /// Undoes the writes of the innermost branch, and returns them.
  Changes close_branch();
  void apply(const Changes& changes);
  /// Applies `a` where the condition holds, and `b` elsewhere. It takes time in proportion to the two.
  void merge(Value condition, const Changes& a, const Changes& b);
  /// Returns `a` where the condition holds and `b` elsewhere, or refuses two values that cannot be merged.
  Value select(Value condition, Value a, Value b);

 private:
  struct Branch {
    /// Sequences from this one on were made in the branch, and no other paths can see them.
    int first_sequence = 0;
    Changes before{};
  };
  struct Fork {
    Value condition;
    const Changes& a;
    const Changes& b;
  };

  [[nodiscard]] const Sequence& readable(Value value) const;
  void count_items(std::size_t added, std::size_t length);
  [[nodiscard]] bool is_shared(int sequence) const;
  [[nodiscard]] Variable read(Cell cell, const Changes& changes = {}) const;
  void store(Cell cell, const Variable& content);
  void write(Cell cell, const Variable& content);
  void prepare_change(Value list);
  Variable merged(const Fork& fork, Cell cell);
  std::optional<Value> merged(const Fork& fork, Value a, Value b, int depth);

  Builder& builder_;
  Progress& progress_;
  std::vector<Variable> variables_;
  std::vector<std::string_view> strings_;
  std::map<std::string_view, int> string_positions_;
  /// None is freed before the end, so that no destructor recurses, and a list may even hold itself.
  std::vector<Sequence> sequences_;
  std::size_t items_made_ = 0;
  /// A choice between two lists is a third, a copy of both. These lead from a copy to its sources, and back.
  std::map<int, std::vector<int>> sources_;
  std::map<int, std::vector<int>> copies_;
  std::vector<Branch> branches_;
};

}  // namespace gridstride::finance::script::language
