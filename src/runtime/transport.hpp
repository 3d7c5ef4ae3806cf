/// How ranks reach each other. Every rank makes each call, and only Ranks makes them.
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

/// Lines of `width` bytes, `pitch` apart, from `offset` on.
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

/// Between blocks of one width and number of lines, in host memory.
void copy_block(const void* from, const Block& read, void* to, const Block& written);
/// Queues the same between any two memories. Only a build with CUDA has it.
void copy_block(CUstream_st* stream, const void* from, const Block& read, void* to, const Block& written);

enum class Reduction { sum, max };

/// What a transport can do with a GPU's memory.
enum class Route {
  /// Nothing, so it goes through pinned host memory.
  staged,
  /// It takes device pointers, but is quick only on blocks without gaps.
  packed,
  /// It reads any block where it lies.
  direct
};

class Transport {
 public:
  virtual ~Transport() = default;

  /// Every rank gets the same bits.
  virtual void reduce(std::span<double> values, Reduction reduction) = 0;
  /// Fills in the other ranks' slabs of `items`, in host memory.
  virtual void share(void* items, std::size_t item_bytes, const Split& split) = 0;
  /// The blocks at the two ends of a message have the same width and lines.
  virtual void exchange(const Blocks& sent, const Blocks& received) = 0;

  int rank = 0;
  int count = 1;
  Route route = Route::direct;
  /// Otherwise the ranks are threads, which share the caller's arguments.
  bool separate_processes = false;
};

}  // namespace gridstride::runtime
