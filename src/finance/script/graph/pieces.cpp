#include "finance/script/graph/pieces.hpp"

#include <algorithm>
#include <map>

namespace gridstride::finance::script {
namespace {

/// A listing of up to this many operations is one piece, with all its values in registers.
constexpr int most_in_one_piece = 1200;
/// A piece joins like blocks until it has about this many operations, so that its loads can overlap.
constexpr int least_in_a_loop = 100;
constexpr int longest_period = 16;
/// A value stays in a register if it is used again within this many blocks, and there is room.
constexpr int register_reach = 3;
constexpr std::size_t most_registers = 48;
constexpr int never = 1 << 30;

std::size_t mixed(std::size_t hash, std::size_t more) {
  return (hash ^ more ^ (hash >> 29U)) * 0x9E3779B97F4A7C15U;
}

/// Returns the starts of larger blocks. Where blocks repeat, each of the larger ones has whole periods. The
/// first and last of such a stretch stay as they are, since they pass on their values in other ways.
std::vector<int> joined_blocks(const Listing& listing) {
  const std::vector<int>& starts = listing.block_starts;
  const int count = static_cast<int>(starts.size()) - 1;
  if (starts.back() <= most_in_one_piece) return {0, starts.back()};
  std::vector<std::size_t> kinds(count, 1);
  for (int block = 0; block < count; ++block) {
    for (int index = starts[block]; index < starts[block + 1]; ++index) {
      if (const Op op = listing.nodes[index].op; !is_number(op))
        kinds[block] = mixed(kinds[block], static_cast<std::size_t>(op));
    }
  }
  const auto joined_at = [&](int block) {
    for (int period = 1; period <= longest_period && block + (3 * period) <= count; ++period) {
      const int size = starts[block + period] - starts[block];
      if (size > most_in_one_piece) break;
      const int length = period * std::clamp(least_in_a_loop / size, 1, 4);
      const auto first = kinds.begin() + block;
      // One rotation of a period stands for all, and a stretch has at least three periods.
      const int before = std::min(block, period);
      const int after = std::max(length + 1, (3 * period) - before);
      if (block > 0 && block + after <= count && std::min_element(first, first + period) == first &&
          std::equal(first - 1, first + length + 1 - period, first - 1 + period) &&
          (std::equal(first - before, first + after - period, first - before + period) ||
           (block >= 2 * period && std::equal(first - (2 * period), first, first - period))))
        return length;
    }
    return 1;
  };
  std::vector<int> joined{0};
  for (int block = 0; block < count;) joined.push_back(starts[block += joined_at(block)]);
  return joined;
}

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
    /// How many of them the block being made loads, and its integer for the frame's place.
    int loads = 0;
    int integer = -1;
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
      next_uses.resize(std::min(next_uses.size(), most_registers));
      for (const int use : next_uses) registers_.push_back(uses_[use].value);
      first_registers_.push_back(static_cast<int>(registers_.size()));
      found_.register_count = std::max(found_.register_count, static_cast<int>(next_uses.size()));
    }
  }

  int take_integer(int value) {
    found_.integers.push_back(value);
    return piece_.integer_count++;
  }

  void define(int value, int block, const Statement& statement) {
    values_[value].statement = static_cast<int>(piece_.statements.size());
    values_[value].block = block;
    piece_.statements.push_back(statement);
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
      define(value, block, {.kind = Kind::constant, .a = piece_.constant_count++});
    } else if (Frame& frame = frames_[held.frame]; frame.loads == 1) {
      define(value, block, {.kind = Kind::from_memory, .a = take_integer(frame.place + held.offset)});
    } else {
      if (frame.integer < 0) frame.integer = take_integer(frame.place);
      define(value, block, {.kind = Kind::from_memory, .a = frame.integer, .b = held.offset});
    }
    return held.statement;
  }

  /// Returns the values that the block loads. If they are few it loads them first, so that it waits only
  /// once.
  std::vector<int> read_values(int block) {
    constexpr std::size_t most_loads_ahead = 32;
    int number = 0;
    for (const int value : registers_at(block))
      define(value, block, {.kind = Kind::from_register, .a = number++});
    std::vector<int> loaded;
    for (const Use& use : uses_in(block)) {
      if (values_[use.value].block == block) continue;
      loaded.push_back(use.value);
      ++frames_[values_[use.value].frame].loads;
    }
    for (std::size_t k = 0; k < std::min(loaded.size(), most_loads_ahead); ++k)
      statement_of(loaded[k], block);
    return loaded;
  }

  /// Finds room for the values that the block stores, and returns its integer for their place.
  int add_frame(int block) {
    int size = 0;
    for (int index = starts_[block]; index < starts_[block + 1]; ++index) {
      if (values_[index].last_load < 0) continue;
      values_[index].frame = static_cast<int>(frames_.size());
      values_[index].offset = size++;
    }
    if (size == 0) return 0;
    std::vector<int>& free = free_places_[size];
    if (free.empty()) free.push_back(std::exchange(found_.memory_size, found_.memory_size + size));
    frames_.push_back({free.back(), size, size});
    free.pop_back();
    return take_integer(frames_.back().place);
  }

  void add_run(int block) {
    piece_.statements.clear();
    piece_.integer_count = piece_.constant_count = 0;
    const std::vector<int> loaded = read_values(block);
    const int own_frame = add_frame(block);
    for (int index = starts_[block]; index < starts_[block + 1]; ++index) {
      Node node = listing_.nodes[index];
      if (is_number(node.op)) continue;
      for (int k = 0; k < operand_count(node.op); ++k) node.operand(k) = statement_of(node.operand(k), block);
      if (takes_integer(node.op)) node.c = take_integer(node.c);
      define(index, block, {Kind::operation, node.op, node.a, node.b, node.c});
      if (const Held& held = values_[index]; held.last_load >= 0)
        piece_.statements.push_back({Kind::to_memory, Op::add, own_frame, held.offset, held.statement});
    }
    int number = 0;
    for (const int value : registers_at(block + 1))
      piece_.statements.push_back({.kind = Kind::to_register, .a = number++, .c = values_[value].statement});
    for (const int value : loaded) {
      Frame& frame = frames_[values_[value].frame];
      frame.loads = 0;
      frame.integer = -1;
      if (values_[value].last_load == block && --frame.values_left == 0)
        free_places_[frame.size].push_back(frame.place);
    }
    found_.runs.push_back(number_of_piece());
  }

  int number_of_piece() {
    std::size_t hash = 0;
    for (const auto& [kind, op, a, b, c] : piece_.statements)
      hash = mixed(hash, static_cast<std::size_t>(op) + (31 * a) + (1021 * b) + (std::size_t{65537} * c));
    std::vector<int>& alike = pieces_by_hash_[hash];
    for (const int number : alike) {
      if (found_.pieces[number].statements == piece_.statements) return number;
    }
    alike.push_back(static_cast<int>(found_.pieces.size()));
    found_.pieces.push_back(piece_);
    return alike.back();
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
  std::unordered_map<std::size_t, std::vector<int>> pieces_by_hash_;
  Piece piece_;
  Pieces found_;
};

}  // namespace

Pieces roll_up(const Listing& listing, int first_place) {
  return Roller(listing, first_place).roll();
}

}  // namespace gridstride::finance::script
