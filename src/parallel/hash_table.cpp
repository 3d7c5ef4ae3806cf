#include "gridstride/hash_table.hpp"

#include <cmath>

#include "core/require.hpp"
#include "gridstride/parallel.hpp"
#include "parallel/hash_slots.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

using parallel::HashBatch;
using parallel::Pass;

/// The most keys at a time for passes that record a slot per key. It also keeps an index within 32 bits.
constexpr std::int64_t most_listed = 1 << 26;

std::int64_t checked_slot_count(Element key, Element value, std::int64_t capacity, double load) {
  require_element("a table's keys", {nullptr, key, {0}},
                  {Element::i32, Element::u32, Element::i64, Element::u64});
  require_number("a table's values", {nullptr, value, {0}});
  require(capacity >= 0 && capacity <= std::int64_t{1} << 40U, "a table holds 0 to 2^40 pairs, not {}",
          capacity);
  require(load >= 0.01 && load <= 0.9, "a table's load is from 0.01 to 0.9, not {}", load);
  return std::max(static_cast<std::int64_t>(std::ceil(static_cast<double>(capacity) / load)), capacity + 1);
}

template <class Slots>
std::int64_t run_pass_on_cpu(int threads, Pass pass, const HashBatch& batch, std::int64_t count) {
  constexpr int ahead = 16;  // cache misses in flight
  const bool probes = pass != Pass::release && pass != Pass::list;
  std::atomic<std::int64_t> total = 0;
  runtime::share_out(threads, count, 2048, [&](std::int64_t begin, std::int64_t end) {
    const Slots slots(batch);
    std::int64_t own = 0;
    for (std::int64_t k = begin; k < end; ++k) {
      if (probes && k + ahead < end) __builtin_prefetch(slots.first_probe(k + ahead));
      own += slots.run(pass, k) ? 1 : 0;
    }
    total += own;
  });
  return total;
}

}  // namespace

/// One call's keys and values, on the table's device.
struct HashTable::Call {
  Call(Context& context, const HashTable& table)
      : table(table),
        work(context),
        // NOLINTNEXTLINE(*-const-cast): the passes of a const call do not write slots
        batch{table.key_, table.value_, const_cast<std::uint64_t*>(table.slots_.data()), table.slot_count_} {
    require(work.holds(table.slots_), "the table is not on this context's device");
  }

  Call(Context& context, const HashTable& table, const ConstView& given) : Call(context, table) {
    require_element("keys", given, {table.key_});
    keys = work.in(given);
  }

  void read_values(const ConstView& given) {
    require_list("values", given, table.value_, keys.size());
    values = work.in(given);
  }

  void start_cursor() {
    const View cursor = work.take(Element::u64, {1});
    work.zero(cursor);
    batch.cursor = cursor.as<std::uint64_t>();
  }

  /// Runs a pass over `count` keys, starting at `first`, and returns how many gave true.
  std::int64_t run(Pass pass, std::int64_t first, std::int64_t count) {
    if (count == 0) return 0;
    // NOLINTBEGIN(*-const-cast): only passes that were given outputs write to these
    batch.keys = const_cast<void*>(keys.part(first, 0).data);
    batch.values = values.size() > 0 ? const_cast<void*>(values.part(first, 0).data) : nullptr;
    // NOLINTEND(*-const-cast)
    return work.choose([&](auto& gpu) { return run_pass_on_gpu(gpu, pass, batch, count); },
                       [&](auto& cpu) {
                         return with_slots(batch, [&]<class Slots>() {
                           return run_pass_on_cpu<Slots>(cpu.threads, pass, batch, count);
                         });
                       });
  }

  std::int64_t run(Pass pass) { return run(pass, 0, keys.size()); }

  /// Runs a sequence of passes that hand each key's slot from one to the next in `batch.places`.
  std::int64_t run_listed(std::initializer_list<Pass> passes) {
    batch.places = work.take(Element::i64, {std::min(keys.size(), most_listed)}).as<std::int64_t>();
    std::int64_t total = 0;
    for (std::int64_t first = 0; first < keys.size(); first += most_listed) {
      for (const Pass pass : passes) total += run(pass, first, std::min(keys.size() - first, most_listed));
    }
    return total;
  }

  /// If the keys may not fit, claims slots for all of them or throws TableFull. Returns the number claimed.
  std::int64_t make_room() {
    const std::int64_t room = table.capacity_ - table.size_;
    if (keys.size() <= room) return 0;
    start_cursor();
    batch.room = room;
    batch.places = work.take(Element::i64, {std::min(keys.size(), table.slot_count_ + 2 - table.size_)})
                       .as<std::int64_t>();
    const std::int64_t claimed = run(Pass::claim);
    if (claimed <= room) return claimed;
    run(Pass::release, 0, claimed);
    throw TableFull(
        fmt::format("the hash table is full: it has room for {} more of its {} pairs, and more keys are new",
                    room, table.capacity_));
  }

  const HashTable& table;
  runtime::Workspace work;
  HashBatch batch;
  ConstView keys;
  ConstView values;
};

HashTable::HashTable(Context& context, Element key, Element value, std::int64_t capacity, double load)
    : key_(key),
      value_(value),
      capacity_(capacity),
      slot_count_(checked_slot_count(key, value, capacity, load)),
      slots_(context,
             {slot_count_ + 2, static_cast<std::int64_t>(std::max(size_of(key), size_of(value)) / 4)}) {
  context.wait();  // every call waits, since the next may come from another context
}

std::int64_t HashTable::insert(Context& context, const ConstView& keys, const ConstView& values) {
  Call call(context, *this, keys);
  call.read_values(values);
  const std::int64_t before = size_;
  size_ += call.make_room();
  size_ += call.run(Pass::insert);
  if (size_ - before < keys.size() && call.run(Pass::differ) > 0)
    call.run_listed({Pass::locate, Pass::stand, Pass::withdraw, Pass::assign});
  return size_ - before;
}

std::int64_t HashTable::insert_or_add(Context& context, const ConstView& keys, const ConstView& values) {
  require(!is_real(value_),
          "insert_or_add needs integer values, since a sum of reals would depend on its order; "
          "sort the pairs and use segmented_sum");
  Call call(context, *this, keys);
  call.read_values(values);
  const std::int64_t before = size_;
  size_ += call.make_room();
  size_ += call.run(Pass::add);
  return size_ - before;
}

std::int64_t HashTable::find(Context& context, const ConstView& keys, const View& values) const {
  return look_up(context, keys, values, nullptr);
}

std::int64_t HashTable::find(Context& context, const ConstView& keys, const View& values,
                             const View& found) const {
  require_list("found", found, Element::u8, keys.size());
  require_apart("found", found, keys);
  require_apart("found", found, values);
  return look_up(context, keys, values, &found);
}

std::int64_t HashTable::look_up(Context& context, const ConstView& keys, const View& values,
                                const View* found) const {
  require_list("values", values, value_, keys.size());
  require_apart("values", values, keys);
  Call call(context, *this, keys);
  call.values = call.work.in_out(values);
  if (found != nullptr) call.batch.found = call.work.out(*found).as<std::uint8_t>();
  const std::int64_t count = call.run(Pass::find);
  call.work.finish();
  return count;
}

std::int64_t HashTable::erase(Context& context, const ConstView& keys) {
  const std::int64_t erased = Call(context, *this, keys).run_listed({Pass::bury, Pass::lead, Pass::repack});
  size_ -= erased;
  return erased;
}

void HashTable::clear(Context& context) {
  Call(context, *this).work.zero(slots_);
  context.wait();
  size_ = 0;
}

void HashTable::entries(Context& context, const View& keys, const View& values) const {
  require_list("keys", keys, key_, size_);
  require_list("values", values, value_, size_);
  require_apart("values", values, keys);
  if (size_ == 0) return;
  Call call(context, *this);
  const View listed_keys = call.work.out(keys);
  const View listed_values = call.work.out(values);
  call.keys = listed_keys;
  call.values = listed_values;
  call.start_cursor();
  call.run(Pass::list, 0, slot_count_ + 2);
  sort(context, listed_keys, listed_values);
  call.work.finish();
}

}  // namespace gridstride
