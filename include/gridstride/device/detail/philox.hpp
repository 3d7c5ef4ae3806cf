#pragma once

#ifdef __CUDACC__
#include <cuda_runtime_api.h>  // Random123 reads its version
#endif
// Only the 32-bit generator is used; the x86 intrinsics would not parse in device code.
#define R123_USE_SSE 0
#include <Random123/philox.h>

#include <array>
#include <cstdint>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride::random {

/// Separate uses of one seed.
enum class Stream : std::uint32_t { draws, scrambles };

/// Words 4 `block` to 4 `block` + 3 of sequence `index`: Philox4x32-10, keyed by the seed.
GS_INLINE std::array<std::uint32_t, 4> philox(std::uint64_t seed, Stream stream, std::uint64_t index,
                                              std::uint32_t block) {
  const philox4x32_ctr_t counter{{block, static_cast<std::uint32_t>(stream),
                                  static_cast<std::uint32_t>(index),
                                  static_cast<std::uint32_t>(index >> 32U)}};
  const philox4x32_key_t key{{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)}};
  const philox4x32_ctr_t words = philox4x32(counter, key);
  return {words.v[0], words.v[1], words.v[2], words.v[3]};
}

}  // namespace gridstride::random
