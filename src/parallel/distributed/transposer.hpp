/// The all-to-all exchange behind a distributed transpose.
#pragma once

#include <functional>

#include "runtime/ranks.hpp"
#include "runtime/resources.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::parallel {

/// A matrix that the ranks hold in either of two ways: by rows, as [own rows][depth][all columns], or by
/// columns, as [all rows][depth][own columns].
struct SlabLayout {
  runtime::Split rows;
  runtime::Split columns;
  std::int64_t element_bytes;
  std::int64_t depth = 1;
  /// The distance between lines in each layout, in elements. By default there is no padding.
  std::int64_t pitch_by_rows = 0;
  std::int64_t pitch_by_columns = 0;
};

/// Moves such a matrix from one form to the other. Every rank makes the same calls.
class Transposer {
 public:
  /// A callback that works on some of this rank's rows, counted from its first. On a GPU it only queues
  /// kernels, so that they run while other rows are being sent.
  using Hook = std::function<void(Slab rows)>;

  /// The arrays are on `gpu`, or in host memory if `gpu` is null.
  Transposer(runtime::Ranks& ranks, runtime::Gpu* gpu, SlabLayout layout);

  /// Redistributes the matrix from rows to columns. `make` fills each group of rows before it is sent.
  void to_columns(const void* by_rows, void* by_columns, const Hook& make = {}) const;
  /// Redistributes the matrix from columns to rows. `use` is called on each group of rows as it arrives.
  void to_rows(const void* by_columns, void* by_rows, const Hook& use = {}) const;

  /// Tests set these, to exercise every route on one card and to split even small matrices into pieces.
  runtime::Route route;
  std::int64_t piece_bytes = std::int64_t{4} << 20U;

 private:
  /// One piece of the exchange: some rows of every rank, with the blocks that this rank sends and receives.
  struct Piece {
    Slab own_rows;
    runtime::Blocks sent;
    runtime::Blocks received;
  };
  struct Move {
    const void* from;
    void* to;
    bool to_columns;
    Hook make;
    Hook use;
  };

  [[nodiscard]] Piece piece(const Move& move, std::int64_t number, std::int64_t pieces) const;
  void run(const Move& move) const;
  void run_in_pieces(const Move& move) const;

  runtime::Ranks& ranks_;
  runtime::Gpu* gpu_;
  SlabLayout layout_;
};

// Scatter and gather between a whole array on rank 0 and the ranks' slabs of it. The array has three axes,
// and the second is split. On other ranks, the view of the whole gives only its type and shape.

/// Returns this rank's slab, on its device, for as long as `work` lasts.
ConstView scatter(Context& context, runtime::Workspace& work, const ConstView& whole,
                  const runtime::Split& split);
void gather(Context& context, const ConstView& own, const View& whole, const runtime::Split& split);

}  // namespace gridstride::parallel
