#pragma once

#include "finance/script/graph/listing.hpp"

namespace gridstride::finance::script {

/// Returns the starts of larger blocks, and the end of the last. Where a sequence of small blocks comes again
/// and again, each time that it comes is one block, which a compiler can optimise as a whole.
std::vector<int> joined_blocks(const Listing& listing);

inline std::size_t mixed_hash(std::size_t hash, std::size_t more) {
  return (hash ^ more ^ (hash >> 29U)) * 0x9E3779B97F4A7C15U;
}

}  // namespace gridstride::finance::script
