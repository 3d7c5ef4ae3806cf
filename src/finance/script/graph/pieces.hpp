/// Rolls a listing up again, for a compiler. Blocks that do the same operations, on other numbers and other
/// places in memory, become runs of one piece of code. So a kernel's size does not grow with the time steps,
/// the dates or the trades.
#pragma once

#include "finance/script/graph/listing.hpp"
#include "finance/script/kernel/launch.hpp"

namespace gridstride::finance::script {

/// Most statements give a value, and an operand is the position of a statement. Each run of some statements
/// has integers and constants of its own, which they take in order.
struct Statement {
  enum class Kind : int {
    /// It does `op` on a, b and c. If the operation has a whole number that may vary, that is integer c.
    operation,
    /// These give the listing's number a, and the run's next constant.
    literal,
    constant,
    /// These give register a, and the value in memory that is b after the place in integer a.
    from_register,
    from_memory,
    /// These write the value c to the same. All registers are written after all are read.
    to_register,
    to_memory,
    /// It ends a row of sums.
    end_of_sums
  };

  Kind kind;
  Op op = Op::add;
  int a = 0;
  int b = 0;
  int c = 0;

  bool operator==(const Statement&) const = default;
};

struct Code {
  std::vector<Statement> statements;
  int integer_count = 0;
  int constant_count = 0;
};

/// The body takes its operands from the first registers. It is followed by one of the exits, which stores
/// what is needed much later, and fills the registers for the next piece. So a body is compiled only once,
/// whatever comes before it and after it. An exit's statements are numbered on from the body's.
struct Piece {
  Code body;
  std::vector<Code> exits{};
};

struct PieceRun {
  int piece;
  int exit;
};

struct Pieces {
  std::vector<Piece> pieces;
  /// A path goes through these. The integers of each body and exit in turn follow, and the positions of their
  /// constants among the listing's numbers.
  std::vector<PieceRun> runs;
  std::vector<int> integers;
  std::vector<int> constants;
  int register_count = 0;
  int memory_size = 0;
};

/// Sums come at most this many in a row, with different outputs, so that a warp can add them up together.
inline constexpr int most_sums_together = 8;

/// Whether the operation's whole number c is one of a run's integers, and not a part of the piece.
constexpr bool takes_integer(Op op) {
  return op > Op::constant && op != Op::normal && op != Op::spread;
}

/// Values that last are kept in a path's memory, from `first_place` on.
Pieces roll_up(const Listing& listing, int first_place);

}  // namespace gridstride::finance::script
