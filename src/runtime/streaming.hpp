/// Work on host arrays that need not fit on a GPU.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "runtime/resources.hpp"

namespace gridstride::runtime {

/// In host memory.
struct Piece {
  std::span<const std::byte> input;
  std::span<std::byte> output;
};

/// Large enough for the bus to run at full speed, and small enough that filling the pipeline is quick.
std::size_t piece_bytes(Gpu& gpu);

/// Calls compute(k, input, output) for each piece in order, with copies on the card. Pieces pass through
/// pinned buffers on streams of their own, so that one goes up and another comes down while a third is
/// computed. `threads` fill and empty those buffers.
void stream_through(Gpu& gpu, int threads, std::span<const Piece> pieces,
                    const std::function<void(std::size_t, const void*, void*)>& compute);

}  // namespace gridstride::runtime
