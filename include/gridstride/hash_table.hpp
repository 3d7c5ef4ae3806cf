#pragma once

#include <cstdint>

#include "gridstride/array.hpp"
#include "gridstride/error.hpp"

namespace gridstride {

/// The table is left as it was before the call.
class TableFull : public RunError {
 public:
  using RunError::RunError;
};

/// A map on a context's device, worked on in bulk. Every key is legal. Each call has the effect of a loop
/// over its keys in order, so contents do not depend on the device or on threads.
///
/// Use it with contexts on the device where it was made, one call at a time.
class HashTable {
 public:
  /// Keys are integers of 32 or 64 bits, and values those or reals. It holds up to `capacity` pairs, and they
  /// then fill the share `load` of its slots, from 0.01 to 0.9. A lower load is faster.
  HashTable(Context& context, Element key, Element value, std::int64_t capacity, double load = 0.5);

  template <class Key, class Value>
  static HashTable of(Context& context, std::int64_t capacity, double load = 0.5) {
    return {context, element_of<Key>, element_of<Value>, capacity, load};
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }

  /// Sets each key's value, and returns how many keys are new. Throws TableFull.
  std::int64_t insert(Context& context, const ConstView& keys, const ConstView& values);
  /// The same, but adds to the value, which starts at 0 and wraps. For integer values.
  std::int64_t insert_or_add(Context& context, const ConstView& keys, const ConstView& values);

  /// Returns how many of the keys are there. The value of an absent key stays as it was.
  std::int64_t find(Context& context, const ConstView& keys, const View& values) const;
  /// The same, and sets each bool or u8 of `found`.
  std::int64_t find(Context& context, const ConstView& keys, const View& values, const View& found) const;

  /// Returns how many pairs it removed. Their slots are free again, and later calls are no slower.
  std::int64_t erase(Context& context, const ConstView& keys);
  void clear(Context& context);

  /// All size() pairs, in order of key.
  void entries(Context& context, const View& keys, const View& values) const;

 private:
  struct Call;
  std::int64_t look_up(Context& context, const ConstView& keys, const View& values, const View* found) const;

  Element key_;
  Element value_;
  std::int64_t capacity_;
  std::int64_t slot_count_;
  std::int64_t size_ = 0;
  Array<std::uint64_t> slots_;
};

}  // namespace gridstride
