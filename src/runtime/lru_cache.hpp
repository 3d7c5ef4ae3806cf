#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <utility>

namespace gridstride::runtime {

/// A least-recently-used cache that holds up to `most` values.
template <class Key, class Value, std::size_t most>
class LruCache {
 public:
  /// Returns the key's value, calling make() on a miss. It stays valid until `most` other keys are used.
  template <class Make>
  Value& get(const Key& key, const Make& make) {
    if (const auto known = std::ranges::find(entries_, key, &std::pair<Key, Value>::first);
        known != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, known);
    } else {
      entries_.emplace_front(key, make());
      if (entries_.size() > most) entries_.pop_back();
    }
    return entries_.front().second;
  }

 private:
  std::list<std::pair<Key, Value>> entries_;
};

}  // namespace gridstride::runtime
