#pragma once

#include <cstdint>

#include "gridstride/array.hpp"
#include "gridstride/error.hpp"

namespace gridstride {

/// The error thrown when new keys exceed a table's capacity. The table is left as it was before the call.
class TableFull : public RunError {
 public:
  using RunError::RunError;
};

/// A hash map on a context's device, with bulk operations. No key value is reserved. Each call acts like a
/// loop over its keys in order, so the contents do not depend on the device or the thread count.
///
/// Use it with contexts on the device where it was made, one call at a time.
class HashTable {
 public:
  /// Keys are 32- or 64-bit integers; values may also be reals. The table holds up to `capacity` pairs, and
  /// `load` (0.01 to 0.9) is its load factor when it is full. A lower load is faster.
  HashTable(Context& context, Element key, Element value, std::int64_t capacity, double load = 0.5);

  template <class Key, class Value>
  static HashTable of(Context& context, std::int64_t capacity, double load = 0.5) {
    return {context, element_of<Key>, element_of<Value>, capacity, load};
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }

  /// Sets each key's value, and returns how many keys are new. Throws TableFull.
  std::int64_t insert(Context& context, const ConstView& keys, const ConstView& values);
  /// Works like insert(), but adds to each value, which starts at 0 and wraps. Values must be integers.
  std::int64_t insert_or_add(Context& context, const ConstView& keys, const ConstView& values);

  /// Looks up each key's value, and returns how many were found. An absent key's output is left unchanged.
  std::int64_t find(Context& context, const ConstView& keys, const View& values) const;
  /// This overload also sets each bool or u8 of `found` to whether that key is present.
  std::int64_t find(Context& context, const ConstView& keys, const View& values, const View& found) const;

  /// Returns how many pairs it removed. Their slots are free again, and later calls are no slower.
  std::int64_t erase(Context& context, const ConstView& keys);
  void clear(Context& context);

  /// Writes all size() pairs, sorted by key.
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
