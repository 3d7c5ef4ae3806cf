/// A radix sort moves every key once for each digit, so its rate is a fixed share of the bandwidth.
#include "gridstride/exact_sum.hpp"
#include "gridstride/parallel.hpp"
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"

namespace gridstride::probing {
namespace {

/// Equal to each key only if none is below the one before.
struct RunningMaximum {
  const float* keys;
  GS_INLINE float operator()(std::int64_t k) const {
    return k > 0 && keys[k - 1] > keys[k] ? keys[k - 1] : keys[k];
  }
};

/// Mixed further, since keys in a lattice would fill a sort's bins too evenly.
struct Keys {
  GS_INLINE float operator()(std::int64_t k) const {
    return value_at(word_at(k) ^ (word_at(k) >> 15U)) - 0.5F;
  }
};

}  // namespace

void sorting(Lab& lab) {
  Array<float> keys(lab.context, {lab.room_for(3, lab.card ? gib : 16 * mib) / 4});
  const auto shuffle = [&] { fill(lab, keys, Keys{}); };
  shuffle();
  const double total = exact_sum(lab.context, keys).to_double();
  const auto work = [&] { sort(lab.context, keys); };
  const double rate = lab.record("Keys in f32", keys.size() / lab.wall_time(work, shuffle), billions);
  verify_each(lab, "the order of the keys", keys.data(), keys.size(), RunningMaximum{keys.data()});
  verify(exact_sum(lab.context, keys).to_double() == total, "the sorted keys are not those that were given");
  lab.conclude("Sorting {} keys takes {} ms.",
               {static_cast<double>(keys.size()), static_cast<double>(keys.size()) / rate / 1e6});
}

}  // namespace gridstride::probing
