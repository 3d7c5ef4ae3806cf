/// Pipelined GPU work on host arrays that may be too large for the GPU's memory.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "runtime/resources.hpp"

namespace gridstride::runtime {

/// The input and output of one piece of the work, both in host memory.
struct Piece {
  std::span<const std::byte> input;
  std::span<std::byte> output;
};

/// Returns a piece size large enough to saturate the bus, and small enough to fill the pipeline quickly.
std::size_t piece_bytes(Gpu& gpu);

/// Calls compute(k, input, output) for each piece in order, with device copies of its arrays. Pieces pass
/// through pinned buffers on separate streams, so that one uploads and another downloads while a third is
/// computed. `threads` CPU threads fill and empty those buffers.
void stream_through(Gpu& gpu, int threads, std::span<const Piece> pieces,
                    const std::function<void(std::size_t, const void*, void*)>& compute);

}  // namespace gridstride::runtime
