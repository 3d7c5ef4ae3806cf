#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <utility>

namespace gridstride::runtime {

/// A cache of the values for the last few keys that were asked for.
template <class Key, class Value, std::size_t most>
class Recent {
 public:
  /// The reference lasts until `most` other keys have been.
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
