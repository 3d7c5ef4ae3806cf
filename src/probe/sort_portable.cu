/// A radix sort moves every key once for each digit, so its rate is a fixed share of the bandwidth.
#include "gridstride/exact_sum.hpp"
#include "gridstride/parallel.hpp"
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"

namespace gridstride::probing {
namespace {

/// Returns the larger of a key and the one before it, which always equals the key only if they are sorted.
struct RunningMaximum {
  const float* keys;
  GS_INLINE float operator()(std::int64_t k) const {
    return k > 0 && keys[k - 1] > keys[k] ? keys[k - 1] : keys[k];
  }
};

/// Generates keys with extra hashing, since keys in a lattice would fill a radix sort's bins too evenly.
struct Keys {
  GS_INLINE float operator()(std::int64_t k) const {
    return value_at(word_at(k) ^ (word_at(k) >> 15U)) - 0.5F;
  }
};

}  // namespace

void sorting(ExperimentContext& experiment) {
  Array<float> keys(experiment.context, {experiment.room_for(3, experiment.card ? gib : 16 * mib) / 4});
  const auto shuffle = [&] { fill(experiment, keys, Keys{}); };
  shuffle();
  const double total = exact_sum(experiment.context, keys).to_double();
  const auto work = [&] { sort(experiment.context, keys); };
  const double rate =
      experiment.record("Keys in f32", keys.size() / experiment.wall_time(work, shuffle), billions);
  verify_each(experiment, "the order of the keys", keys.data(), keys.size(), RunningMaximum{keys.data()});
  verify(exact_sum(experiment.context, keys).to_double() == total,
         "the sorted keys are not those that were given");
  experiment.conclude("Sorting {} keys takes {} ms.",
                      {static_cast<double>(keys.size()), static_cast<double>(keys.size()) / rate / 1e6});
}

}  // namespace gridstride::probing
