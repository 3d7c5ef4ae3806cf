/// A hash table's slots, and the passes over a batch of keys that both devices run.
///
/// The table uses linear probing. An empty slot is all zeros. An erased slot has a tombstone key of all ones
/// until the same call repacks its cluster. The real keys 0 and ~0 each have an extra slot past the end.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "runtime/resources.hpp"

namespace gridstride::parallel {

/// The operation that one thread does for one key. A pass counts the keys for which it returns true.
enum class Pass {
  find,    // returns true if the key is present
  insert,  // returns true if the key is new; among repeated keys, any may set the value
  add,     // returns true if the key is new
  // These passes reserve slots first, when the keys may not all fit:
  claim,    // returns true for a new key, and logs its slot; gives up once the table has no room
  release,  // empties a logged slot
  // These passes make the last of several equal keys set the value:
  differ,  // returns true if the table holds a value other than this thread's
  locate,
  stand,  // sets the slot's value to the highest index that has this key
  withdraw,
  assign,
  // These passes erase keys:
  bury,  // writes a tombstone, and returns true if this thread erased the key
  lead,  // keeps only the first tombstone of each cluster in `places`
  repack,
  list,  // runs for each slot rather than each key, and appends the slot's pair to the output
};

struct HashBatch {
  Element key_type;
  Element value_type;
  void* slots;
  /// The number of slots, not counting the two extra ones past the end.
  std::int64_t slot_count;
  /// Only `list` writes keys, and only it and `find` write values.
  void* keys = nullptr;
  void* values = nullptr;
  std::uint8_t* found = nullptr;
  /// The slot index of each key, or −1. For `claim` and `release` it is the log of claimed slots.
  std::int64_t* places = nullptr;
  /// The length of the log or the list so far.
  std::uint64_t* cursor = nullptr;
  /// How many more pairs the table may take.
  std::uint64_t room = 0;
};

std::int64_t run_pass_on_gpu(runtime::Gpu& gpu, Pass pass, const HashBatch& batch, std::int64_t count);

/// Relaxed atomic access to a word. No ordering is needed, since each pass ends before the next begins.
template <class Word>
struct Shared {
  Word& word;

#ifdef __CUDA_ARCH__
  using Native = std::conditional_t<sizeof(Word) == 4, unsigned, unsigned long long>;
  [[nodiscard]] __device__ Word load() const { return static_cast<volatile Word&>(word); }
  __device__ void store(Word value) const { static_cast<volatile Word&>(word) = value; }
  __device__ Word add(Word value) const { return atomicAdd(reinterpret_cast<Native*>(&word), value); }
  __device__ Word swap_if(Word expected, Word value) const {
    return atomicCAS(reinterpret_cast<Native*>(&word), expected, value);
  }
  __device__ void raise(Word value) const { atomicMax(reinterpret_cast<Native*>(&word), value); }
#else
  static constexpr auto relaxed = std::memory_order_relaxed;
  [[nodiscard]] Word load() const { return std::atomic_ref(word).load(relaxed); }
  void store(Word value) const { std::atomic_ref(word).store(value, relaxed); }
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  Word add(Word value) const { return std::atomic_ref(word).fetch_add(value, relaxed); }
  /// Compares and swaps, and returns the previous value.
  [[nodiscard]] Word swap_if(Word expected, Word value) const {
    std::atomic_ref(word).compare_exchange_strong(expected, value, relaxed);
    return expected;
  }
  void raise(Word value) const {
    for (Word seen = load(); seen < value;) seen = swap_if(seen, value);
  }
#endif
};

template <class Key, class Value>
class HashSlots {
 public:
  struct alignas(2 * std::max(sizeof(Key), sizeof(Value))) Slot {
    Key key;
    Value value;
  };

  GS_INLINE explicit HashSlots(const HashBatch& batch)
      : batch_(batch),
        slots_(static_cast<Slot*>(batch.slots)),
        keys_(static_cast<Key*>(batch.keys)),
        values_(static_cast<Value*>(batch.values)) {}

  /// Returns the slot where the search for key `k` starts.
  [[nodiscard]] GS_INLINE const Slot* first_probe(std::int64_t k) const { return &slots_[home(keys_[k])]; }

  [[nodiscard]] GS_INLINE bool run(Pass pass, std::int64_t k) const {
    switch (pass) {
      case Pass::find:
        return find(k);
      case Pass::insert:
      case Pass::add:
      case Pass::claim:
        return put(pass, k);
      case Pass::release:
        slots_[batch_.places[k]] = {};
        break;
      case Pass::differ:
        return slots_[place_of(keys_[k])].value != values_[k];
      case Pass::locate:
        value(batch_.places[k] = place_of(keys_[k])).store(0);
        break;
      case Pass::stand:
        value(batch_.places[k]).raise(static_cast<Value>(k));
        break;
      case Pass::withdraw:
        if (slots_[batch_.places[k]].value != static_cast<Value>(k)) batch_.places[k] = -1;
        break;
      case Pass::assign:
        if (batch_.places[k] >= 0) slots_[batch_.places[k]].value = values_[k];
        break;
      case Pass::bury:
        return bury(k);
      case Pass::lead:
        lead(batch_.places[k]);
        break;
      case Pass::repack:
        repack(batch_.places[k]);
        break;
      case Pass::list:
        list(k);
        break;
    }
    return false;
  }

 private:
  static constexpr Key empty = 0;
  static constexpr Key erased = ~Key{0};

  GS_INLINE static bool is_reserved(Key key) { return key == empty || key == erased; }
  /// Returns the key as its slot stores it. The two reserved keys are stored as 1.
  GS_INLINE static Key stored(Key key) { return is_reserved(key) ? 1 : key; }
  [[nodiscard]] GS_INLINE Shared<Key> key(std::int64_t place) const { return {slots_[place].key}; }
  [[nodiscard]] GS_INLINE Shared<Value> value(std::int64_t place) const { return {slots_[place].value}; }
  [[nodiscard]] GS_INLINE Shared<std::uint64_t> cursor() const { return {*batch_.cursor}; }
  [[nodiscard]] GS_INLINE std::int64_t next(std::int64_t place) const {
    return place + 1 == batch_.slot_count ? 0 : place + 1;
  }

  [[nodiscard]] GS_INLINE std::int64_t home(Key key) const {
    if (is_reserved(key)) return batch_.slot_count + static_cast<std::int64_t>(key & 1U);
    std::uint64_t mixed = key;  // the hash is SplitMix64's finaliser
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EB;
    return __extension__ static_cast<std::int64_t>(
        (static_cast<unsigned __int128>(mixed) * static_cast<std::uint64_t>(batch_.slot_count)) >> 64U);
  }

  /// Returns the key's slot, or −1 if it is absent. Some slot is always empty between calls, so this ends.
  [[nodiscard]] GS_INLINE std::int64_t place_of(Key wanted) const {
    for (std::int64_t place = home(wanted);; place = next(place)) {
      const Key there = key(place).load();
      if (there == stored(wanted)) return place;
      if (there == empty) return -1;
    }
  }

  [[nodiscard]] GS_INLINE bool find(std::int64_t k) const {
    const Key wanted = stored(keys_[k]);
    std::int64_t place = home(keys_[k]);
    Slot slot = slots_[place];
    while (slot.key != wanted && slot.key != empty) slot = slots_[place = next(place)];
    if (slot.key == wanted) values_[k] = slot.value;
    if (batch_.found != nullptr) batch_.found[k] = slot.key == wanted ? 1 : 0;
    return slot.key == wanted;
  }

  /// An 8-byte slot takes its key and value in one compare-and-swap, which saves a third of the time.
  static constexpr bool one_word = on_gpu && sizeof(Slot) == 8;

  /// Takes the slot if it is empty, and returns the key that was there.
  [[nodiscard]] GS_INLINE Key take(std::int64_t place, Slot pair) const {
    if constexpr (one_word) {
      const Shared<std::uint64_t> word{reinterpret_cast<std::uint64_t&>(slots_[place])};
      return std::bit_cast<Slot>(word.swap_if(0, std::bit_cast<std::uint64_t>(pair))).key;
    } else {
      return key(place).swap_if(empty, pair.key);
    }
  }

  [[nodiscard]] GS_INLINE bool put(Pass pass, std::int64_t k) const {
    const Slot pair{stored(keys_[k]), pass == Pass::claim ? 0 : values_[k]};
    std::int64_t place = home(keys_[k]);
    Key there = key(place).load();
    for (; there != pair.key; there = key(place = next(place)).load()) {
      // Threads that pass this check together can fill the table, but the check then stops all of them.
      if (pass == Pass::claim && cursor().load() > batch_.room) return false;
      if (there == empty) there = take(place, pair);
      if (there == empty || there == pair.key) break;
    }
    if (pass == Pass::claim && there == empty) batch_.places[cursor().add(1)] = place;
    if (one_word && there == empty) return true;
    if (pass == Pass::insert) value(place).store(pair.value);
    if (pass == Pass::add) value(place).add(pair.value);
    return there == empty;
  }

  [[nodiscard]] GS_INLINE bool bury(std::int64_t k) const {
    const Key wanted = keys_[k];
    const std::int64_t place = place_of(wanted);
    const bool reserved = is_reserved(wanted);
    const bool own =
        place >= 0 && key(place).swap_if(stored(wanted), reserved ? empty : erased) == stored(wanted);
    if (own) slots_[place].value = 0;
    batch_.places[k] = own && !reserved ? place : -1;
    return own;
  }

  GS_INLINE void lead(std::int64_t& listed) const {
    for (std::int64_t place = listed; listed >= 0;) {
      place = (place == 0 ? batch_.slot_count : place) - 1;
      if (slots_[place].key == empty) return;
      if (slots_[place].key == erased) listed = -1;
    }
  }

  /// Reinserts the rest of a cluster to remove its tombstones. No pair moves forward or out of the cluster.
  GS_INLINE void repack(std::int64_t place) const {
    for (; place >= 0 && slots_[place].key != empty; place = next(place)) {
      const Slot pair = slots_[place];
      slots_[place] = {};
      if (pair.key == erased) continue;
      std::int64_t free = home(pair.key);
      while (slots_[free].key != empty) free = next(free);
      slots_[free] = pair;
    }
  }

  GS_INLINE void list(std::int64_t place) const {
    const Slot pair = slots_[place];
    if (pair.key == empty) return;
    const std::uint64_t k = cursor().add(1);
    keys_[k] = place < batch_.slot_count ? pair.key : static_cast<Key>(batch_.slot_count - place);
    values_[k] = pair.value;
  }

  const HashBatch& batch_;
  Slot* slots_;
  Key* keys_;
  Value* values_;
};

/// Calls `body` with the HashSlots type of a batch.
template <class Body>
auto with_slots(const HashBatch& batch, const Body& body) {
  return with_bits(batch.key_type, [&]<class Key>() {
    return with_bits(batch.value_type,
                     [&]<class Value>() { return body.template operator()<HashSlots<Key, Value>>(); });
  });
}

}  // namespace gridstride::parallel
