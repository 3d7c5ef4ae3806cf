#include "gridstride/device/detail/sobol.hpp"

#include <boost/random/sobol.hpp>

#include "gridstride/device/detail/philox.hpp"

namespace gridstride::random {

static_assert(sobol_max_dimensions == boost::random::default_sobol_table::max_dimension);

std::vector<SobolDimension> sobol_dimensions(int count) {
  std::vector<SobolDimension> dimensions(count);
  if (count == 0) return dimensions;
  // Boost's engine omits the zero point and walks in Gray-code order, so its point number 2^(bit + 1) - 2 is
  // that bit's direction number alone.
  boost::random::sobol_engine<std::uint32_t, 32> engine(count);
  for (unsigned bit = 0; bit < 32; ++bit) {
    engine.seed(static_cast<std::uint32_t>((std::uint64_t{2} << bit) - 2));
    for (SobolDimension& dimension : dimensions) {
      const std::uint32_t direction = reverse_bits(engine());
      for (unsigned digit = 0; digit < 16; ++digit) {
        if (((digit >> (bit % 4)) & 1U) != 0) dimension.nibbles[bit / 4][digit] ^= direction;
      }
    }
  }
  return dimensions;
}

std::vector<Scramble> sobol_scrambles(std::uint64_t seed, int dimensions) {
  std::vector<Scramble> scrambles;
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    for (int replication = 0; replication < sobol_replications; ++replication)
      scrambles.emplace_back(philox(PhiloxKey(seed), Stream::scrambles, replication, dimension));
  }
  return scrambles;
}

}  // namespace gridstride::random
