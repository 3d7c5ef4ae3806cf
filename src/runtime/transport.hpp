/// The communication layer between ranks. Every rank makes each call, and only the Ranks class calls it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "gridstride/ranks.hpp"

struct CUstream_st;

namespace gridstride::runtime {

/// An axis cut into one slab for each rank, in order.
class Split {
 public:
  static Split of(std::span<const std::int64_t> counts);
  static Split even(std::int64_t count, int parts);
  static Split all_to(int owner, std::int64_t count, int parts);

  [[nodiscard]] Slab operator[](int part) const { return {starts_[part], starts_[part + 1] - starts_[part]}; }
  [[nodiscard]] std::int64_t total() const { return starts_.back(); }
  [[nodiscard]] std::int64_t largest() const;

 private:
  std::vector<std::int64_t> starts_{0};
};

/// A strided region of memory: `lines` lines of `width` bytes, `pitch` bytes apart, starting at `offset`.
struct Block {
  std::int64_t offset = 0;
  std::int64_t width = 0;
  std::int64_t lines = 0;
  std::int64_t pitch = 0;

  [[nodiscard]] std::int64_t bytes() const { return width * lines; }
};

/// One side of an exchange, with a block for each rank.
struct Blocks {
  void* memory = nullptr;
  std::vector<Block> of_rank;
};

/// Copies between two blocks in host memory that have the same width and number of lines.
void copy_block(const void* from, const Block& read, void* to, const Block& written);
/// Queues such a copy on a stream, for host or GPU memory. Only a build with CUDA has it.
void copy_block(CUstream_st* stream, const void* from, const Block& read, void* to, const Block& written);

enum class Reduction { sum, max };

/// The way in which a transport handles GPU memory.
enum class Route {
  /// The transport cannot access GPU memory, so the data goes through pinned host memory.
  staged,
  /// The transport accepts device pointers, but is fast only on contiguous blocks.
  packed,
  /// The transport reads any block in place.
  direct
};

class Transport {
 public:
  virtual ~Transport() = default;

  /// Performs an all-reduce in place. Every rank gets the same bits.
  virtual void reduce(std::span<double> values, Reduction reduction) = 0;
  /// Performs an all-gather: it fills in the other ranks' slabs of `items`, in host memory.
  virtual void share(void* items, std::size_t item_bytes, const Split& split) = 0;
  /// Performs an all-to-all. The blocks at the two ends of a message have the same width and lines.
  virtual void exchange(const Blocks& sent, const Blocks& received) = 0;

  int rank = 0;
  int count = 1;
  Route route = Route::direct;
  /// Whether the ranks are processes. Otherwise they are threads, which share the caller's arguments.
  bool separate_processes = false;
};

}  // namespace gridstride::runtime
