/// A radix sort moves every key once for each digit, so its rate is a fixed share of the bandwidth.
#include "gridstride/exact_sum.hpp"
#include "gridstride/parallel.hpp"
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"

namespace gridstride::probing {

void sorting(ExperimentContext& experiment) {
  Array<float> keys(experiment.context, {experiment.room_for(3, experiment.card ? gib : 16 * mib) / 4});
  // The keys get extra hashing, since keys in a lattice would fill a radix sort's bins too evenly.
  const auto hashed = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return value_at(word_at(k) ^ (word_at(k) >> 15U)) - 0.5F;
  };
  const auto shuffle = [&] { fill(experiment, keys, hashed); };
  shuffle();
  const double total = exact_sum(experiment.context, keys).to_double();
  const auto work = [&] { sort(experiment.context, keys); };
  const double rate =
      experiment.record("Keys in f32", keys.size() / experiment.wall_time(work, shuffle), billions);
  const float* const sorted = keys.data();
  // The larger of a key and the one before it always equals the key only if they are sorted.
  const auto running_maximum = [sorted] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return k > 0 && sorted[k - 1] > sorted[k] ? sorted[k - 1] : sorted[k];
  };
  verify_each(experiment, "the order of the keys", sorted, keys.size(), running_maximum);
  verify(exact_sum(experiment.context, keys).to_double() == total,
         "the sorted keys are not those that were given");
  experiment.conclude("Sorting {} keys takes {} ms.",
                      {static_cast<double>(keys.size()), static_cast<double>(keys.size()) / rate / 1e6});
}

}  // namespace gridstride::probing
