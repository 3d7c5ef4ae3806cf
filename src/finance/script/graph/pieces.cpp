#include "finance/script/graph/pieces.hpp"

#include <algorithm>
#include <map>

#include "finance/script/graph/periods.hpp"

namespace gridstride::finance::script {
namespace {

/// A value stays in a register if it is used again within this many blocks, and there is room.
constexpr int register_reach = 5;
constexpr std::size_t most_passed_on = 24;
/// A body with more operands or results than this loads and stores them itself, as it goes.
constexpr std::size_t most_in_an_exit = 64;
constexpr int never = 1 << 30;

/// Gives equal lists of statements the same number.
class CodeNumbers {
 public:
  /// `code_of` returns the code that has a number. A new one gets the number `count`.
  template <class CodeOf>
  int number_of(const Code& code, std::size_t count, const CodeOf& code_of) {
    std::size_t hash = 0;
    for (const auto& [kind, op, a, b, c] : code.statements)
      hash =
          mixed_hash(hash, static_cast<std::size_t>(op) + (31 * a) + (1021 * b) + (std::size_t{65537} * c));
    std::vector<int>& alike = by_hash_[hash];
    for (const int number : alike) {
      if (code_of(number).statements == code.statements) return number;
    }
    return alike.emplace_back(static_cast<int>(count));
  }

 private:
  std::unordered_map<std::size_t, std::vector<int>> by_hash_;
};

class Roller {
 public:
  Roller(const Listing& listing, int first_place)
      : listing_(listing), starts_(joined_blocks(listing)), values_(listing.nodes.size()) {
    found_.memory_size = first_place;
  }

  Pieces roll() && {
    find_uses();
    choose_registers();
    for (int block = 0; block < block_count(); ++block) add_run(block);
    return std::move(found_);
  }

 private:
  using Kind = Statement::Kind;

  /// A use of a value by a later block than its own.
  struct Use {
    int value;
    /// This is the position in `uses_` of the value's next use, if it has one.
    int next;
    int block;
  };
  struct Held {
    /// The position in `uses_` of its first use.
    int first_use = never;
    /// The last block that reads it from memory, and its place there.
    int last_load = -1;
    int frame = -1;
    int offset = 0;
    /// Its statement, if that is in the piece being made, which is that of this block.
    int statement = 0;
    int block = -1;
  };
  /// The values that one block stores are next to each other.
  struct Frame {
    int place;
    int size;
    int values_left;
    bool is_new;
  };
  /// An integer of the code being written, which has a place in a frame.
  struct Base {
    int frame;
    int place;
    int integer;
  };

  [[nodiscard]] int block_count() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] std::span<Use> uses_in(int block) {
    return std::span(uses_).subspan(first_uses_[block], first_uses_[block + 1] - first_uses_[block]);
  }
  [[nodiscard]] std::span<const int> registers_at(int block) const {
    return std::span(registers_)
        .subspan(first_registers_[block], first_registers_[block + 1] - first_registers_[block]);
  }

  void find_uses() {
    std::vector<int> last_uses(values_.size(), -1);
    for (int block = 0; block < block_count(); ++block) {
      for (int index = starts_[block]; index < starts_[block + 1]; ++index) {
        const Node& node = listing_.nodes[index];
        for (int k = 0; k < operand_count(node.op); ++k) {
          const int value = node.operand(k);
          if (value >= starts_[block] || is_number(listing_.nodes[value].op)) continue;
          int& last = last_uses[value];
          if (last >= first_uses_.back()) continue;
          (last < 0 ? values_[value].first_use : uses_[last].next) = static_cast<int>(uses_.size());
          last = static_cast<int>(uses_.size());
          uses_.push_back({value, never, block});
        }
      }
      first_uses_.push_back(static_cast<int>(uses_.size()));
    }
  }

  /// The registers are in the order of their next uses, so like blocks find their values in the same ones.
  void choose_registers() {
    std::vector<int> next_uses;
    for (int block = 0; block < block_count(); ++block) {
      const auto keep = [&](int use) {
        if (use != never && uses_[use].block <= block + register_reach) next_uses.push_back(use);
      };
      for (int use = first_uses_[block]; use < first_uses_[block + 1]; ++use) {
        if (std::erase(next_uses, use) == 0) values_[uses_[use].value].last_load = block;
      }
      for (const Use& use : uses_in(block)) keep(use.next);
      for (int index = starts_[block]; index < starts_[block + 1]; ++index) keep(values_[index].first_use);
      std::ranges::sort(next_uses);
      hold_in_registers(block + 1, next_uses);
    }
  }

  /// `next_uses` are those of the values that might stay in registers until the block. This drops any that do
  /// not.
  void hold_in_registers(int block, std::vector<int>& next_uses) {
    const auto for_block = static_cast<std::size_t>(
        std::ranges::count(next_uses, block, [&](int use) { return uses_[use].block; }));
    // Where much waits for later blocks it all goes through memory, which takes less code than passing it on.
    if (next_uses.size() > for_block + most_passed_on) next_uses.resize(for_block);
    next_uses.resize(std::min(next_uses.size(), most_in_an_exit));
    const bool loads_first = block < block_count() && uses_in(block).size() <= most_in_an_exit;
    if (loads_first) std::ranges::transform(uses_in(block), std::back_inserter(registers_), &Use::value);
    for (const int use : next_uses) {
      if (!loads_first || uses_[use].block > block) registers_.push_back(uses_[use].value);
    }
    first_registers_.push_back(static_cast<int>(registers_.size()));
    found_.register_count = std::max(found_.register_count, static_cast<int>(registers_at(block).size()));
  }

  int take_integer(int value) {
    found_.integers.push_back(value);
    return code_.integer_count++;
  }

  void define(int value, int block, const Statement& statement) {
    values_[value].statement = first_statement_ + static_cast<int>(code_.statements.size());
    values_[value].block = block;
    code_.statements.push_back(statement);
  }

  /// Returns the statement of a value, which it first loads if need be.
  int statement_of(int value, int block) {
    const Held& held = values_[value];
    if (held.block == block) return held.statement;
    const Node& node = listing_.nodes[value];
    if (node.op == Op::literal) {
      define(value, block, {.kind = Kind::literal, .a = node.c});
    } else if (node.op == Op::constant) {
      found_.constants.push_back(node.c);
      define(value, block, {.kind = Kind::constant, .a = code_.constant_count++});
    } else {
      define(value, block, load_of(held));
    }
    return held.statement;
  }

  /// Loads share an integer if their distance is likely to be the same in other runs. That is so within a
  /// frame, and along a tape, whose frames follow each other in new memory.
  Statement load_of(const Held& held) {
    constexpr int nearby = 32;
    constexpr std::size_t most_tried = 8;
    const int place = frames_[held.frame].place + held.offset;
    for (const Base& base : std::span(bases_).last(std::min(bases_.size(), most_tried))) {
      const bool on_tape = frames_[base.frame].is_new && frames_[held.frame].is_new;
      if (base.frame == held.frame || (on_tape && std::abs(place - base.place) <= nearby))
        return {.kind = Kind::from_memory, .a = base.integer, .b = place - base.place};
    }
    bases_.push_back({held.frame, place, take_integer(place)});
    return {.kind = Kind::from_memory, .a = bases_.back().integer};
  }

  /// Finds room for the values that the block stores, and returns those.
  std::vector<int> add_frame(int block) {
    std::vector<int> stored;
    for (int index = starts_[block]; index < starts_[block + 1]; ++index) {
      if (values_[index].last_load < 0) continue;
      values_[index].frame = static_cast<int>(frames_.size());
      values_[index].offset = static_cast<int>(stored.size());
      stored.push_back(index);
    }
    const auto size = static_cast<int>(stored.size());
    if (size == 0) return stored;
    std::vector<int>& free = free_places_[size];
    const bool is_new = free.empty();
    if (is_new) free.push_back(std::exchange(found_.memory_size, found_.memory_size + size));
    frames_.push_back({free.back(), size, size, is_new});
    free.pop_back();
    return stored;
  }

  void store(int value, int integer) {
    code_.statements.push_back(
        {Kind::to_memory, Op::add, integer, values_[value].offset, values_[value].statement});
  }

  void start_code(int first_statement) {
    first_statement_ = first_statement;
    code_.statements.clear();
    bases_.clear();
    code_.integer_count = code_.constant_count = 0;
  }

  /// Rows that are looked up at one place share an integer, and so an address.
  int integer_of(const Node& node) {
    const auto is_same_place = [&](const Statement& other) {
      return other.op == Op::look_up && other.a == node.a &&
             found_.integers.end()[other.c - code_.integer_count] == node.c;
    };
    if (node.op != Op::look_up) return take_integer(node.c);
    const auto same = std::ranges::find_if(code_.statements, is_same_place);
    return same != code_.statements.end() ? same->c : take_integer(node.c);
  }

  void write_sums() {
    for (const Node& sum : sums_)
      code_.statements.push_back({Kind::operation, Op::sum, sum.a, 0, take_integer(sum.c)});
    if (!sums_.empty()) code_.statements.push_back({Kind::end_of_sums});
    sums_.clear();
  }

  /// Returns the number of registers that it reads.
  int write_body(int block, bool stores) {
    start_code(0);
    const std::span<const int> registers = registers_at(block);
    int read = 0;
    for (const Use& use : uses_in(block)) {
      if (read < std::ssize(registers) && registers[read] == use.value)
        define(use.value, block, {.kind = Kind::from_register, .a = read++});
    }
    const int own_frame = stores ? take_integer(frames_.back().place) : 0;
    for (int index = starts_[block]; index < starts_[block + 1]; ++index) {
      Node node = listing_.nodes[index];
      if (is_number(node.op)) continue;
      for (int k = 0; k < operand_count(node.op); ++k) node.operand(k) = statement_of(node.operand(k), block);
      if (node.op == Op::sum) {
        if (sums_.size() == most_sums_together || std::ranges::count(sums_, node.c, &Node::c) > 0)
          write_sums();
        sums_.push_back(node);
        continue;
      }
      if (takes_integer(node.op)) node.c = integer_of(node);
      define(index, block, {Kind::operation, node.op, node.a, node.b, node.c});
      if (stores && values_[index].last_load >= 0) store(index, own_frame);
    }
    write_sums();
    return read;
  }

  void write_exit(int block, int registers_read, std::span<const int> stored) {
    start_code(static_cast<int>(code_.statements.size()));
    const std::span<const int> registers = registers_at(block);
    for (int k = registers_read; k < std::ssize(registers); ++k)
      define(registers[k], block, {.kind = Kind::from_register, .a = k});
    const std::span<const int> next = registers_at(block + 1);
    for (const int value : next) statement_of(value, block);
    const int own_frame = stored.empty() ? 0 : take_integer(frames_.back().place);
    for (const int value : stored) store(value, own_frame);
    for (int k = 0; k < std::ssize(next); ++k)
      code_.statements.push_back({.kind = Kind::to_register, .a = k, .c = values_[next[k]].statement});
  }

  void add_run(int block) {
    const std::vector<int> stored = add_frame(block);
    const bool stores_early = stored.size() > most_in_an_exit;
    const int registers_read = write_body(block, stores_early);
    std::vector<Piece>& pieces = found_.pieces;
    const int number =
        body_numbers_.number_of(code_, pieces.size(), [&](int k) -> auto& { return pieces[k].body; });
    if (number == std::ssize(pieces)) {
      pieces.push_back({code_});
      exit_numbers_.emplace_back();
    }
    write_exit(block, registers_read, stores_early ? std::span<const int>() : stored);
    std::vector<Code>& exits = pieces[number].exits;
    const int exit =
        exit_numbers_[number].number_of(code_, exits.size(), [&](int k) -> auto& { return exits[k]; });
    if (exit == std::ssize(exits)) exits.push_back(code_);
    found_.runs.push_back({number, exit});
    for (const Use& use : uses_in(block)) {
      if (values_[use.value].last_load != block) continue;
      Frame& frame = frames_[values_[use.value].frame];
      if (--frame.values_left == 0) free_places_[frame.size].push_back(frame.place);
    }
  }

  const Listing& listing_;
  std::vector<int> starts_;
  std::vector<Held> values_;
  std::vector<Use> uses_;
  std::vector<int> first_uses_{0};
  /// These are the values in the registers as each block starts.
  std::vector<int> registers_;
  std::vector<int> first_registers_{0, 0};
  std::vector<Frame> frames_;
  std::map<int, std::vector<int>> free_places_;
  CodeNumbers body_numbers_;
  std::vector<CodeNumbers> exit_numbers_;
  /// This is the body or the exit that is being written, and the number of its first statement.
  Code code_;
  std::vector<Base> bases_;

  std::vector<Node> sums_;
  int first_statement_ = 0;
  Pieces found_;
};

}  // namespace

Pieces roll_up(const Listing& listing, int first_place) {
  return Roller(listing, first_place).roll();
}

}  // namespace gridstride::finance::script
