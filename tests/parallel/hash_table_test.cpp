#include <map>
#include <numeric>

#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/checks.hpp"

namespace gridstride {
namespace {

using namespace testing;
using ::testing::ElementsAre;
using Hashing = OnBackend;

template <class Key, class Value>
void expect_contents(Context& context, const HashTable& table, const std::map<Key, Value>& model) {
  ASSERT_EQ(table.size(), model.size());
  std::vector<Key> keys(model.size());
  std::vector<Value> values(model.size());
  table.entries(context, keys, values);
  std::size_t k = 0;
  for (const auto& [key, value] : model) {
    ASSERT_EQ(keys[k], key);
    ASSERT_EQ(values[k++], value);
  }
}

template <class Key, class Value>
void expect_finds(Context& context, const HashTable& table, const std::map<Key, Value>& model,
                  const std::vector<Key>& keys) {
  std::vector<Value> values(keys.size(), 77);
  std::vector<std::uint8_t> found(keys.size());
  EXPECT_EQ(table.find(context, keys, values, found),
            std::ranges::count_if(keys, [&](Key key) { return model.contains(key); }));
  for (std::size_t k = 0; k < keys.size(); ++k) {
    ASSERT_EQ(found[k] != 0, model.contains(keys[k]));
    ASSERT_EQ(values[k], model.contains(keys[k]) ? model.at(keys[k]) : 77);
  }
}

/// Random calls on a crowded table, whose keys repeat and include 0 and all ones.
template <class Key, class Value>
void follow_a_map(Context& context, int capacity, int rounds) {
  HashTable table = HashTable::of<Key, Value>(context, capacity, 0.9);
  std::map<Key, Value> model;
  auto pool = noise<Key>(capacity + (capacity / 4) + 2);
  pool[0] = 0;
  pool[1] = ~Key{0};
  std::mt19937 bits(capacity);
  for (int round = 0; round < rounds; ++round) {
    std::vector<Key> keys(bits() % (2 * pool.size()));
    for (Key& key : keys) key = pool[bits() % pool.size()];
    const auto values = noise<Value>(std::ssize(keys), round);
    const auto action = bits() % 3;
    auto next = model;
    for (std::size_t k = 0; k < keys.size(); ++k) {
      if (action == 0) next.erase(keys[k]);
      if (action != 0) next[keys[k]] = values[k] + (action == 1 ? 0 : next[keys[k]]);
    }
    const auto call = [&] {
      if (action == 0) return -table.erase(context, keys);
      return action == 1 ? table.insert(context, keys, values) : table.insert_or_add(context, keys, values);
    };
    if (std::ssize(next) > capacity) {
      EXPECT_THROW(call(), TableFull);
    } else {
      EXPECT_EQ(call(), std::ssize(next) - std::ssize(model));
      model = next;
    }
    expect_contents(context, table, model);
    expect_finds(context, table, model, pool);
  }
}

TEST_P(Hashing, FollowsAnOrderedMap) {
  for (const int capacity : {0, 1, 9, 100})
    follow_a_map<std::uint32_t, std::uint32_t>(context(), capacity, 60);
  follow_a_map<std::int64_t, std::uint32_t>(context(), 50, 40);
  follow_a_map<std::int32_t, std::uint64_t>(context(), 50, 40);
  follow_a_map<std::uint64_t, std::uint64_t>(context(), 5000, 12);
}

TEST_P(Hashing, FillsToItsCapacityAndThenSaysSo) {
  HashTable table = HashTable::of<int, double>(context(), 1000, 0.9);
  std::vector<int> keys(100'000);
  std::iota(keys.begin(), keys.end(), -5);
  const auto values = noise<double>(std::ssize(keys));
  EXPECT_THROW(table.insert(context(), keys, values), TableFull);
  EXPECT_EQ(table.insert(context(), ConstView(keys).part(0, 1000), ConstView(values).part(0, 1000)), 1000);
  std::vector<double> found(keys.size());
  EXPECT_EQ(table.find(context(), keys, found), 1000);
  EXPECT_EQ(found[999], values[999]);
  EXPECT_THAT([&] { table.insert_or_add(context(), keys, values); }, Refuses("integer values"));
  table.clear(context());
  EXPECT_EQ(table.find(context(), keys, found), 0);
}

TEST_P(Hashing, CountsOneKeyFromEveryThread) {
  HashTable table = HashTable::of<std::uint32_t, std::int64_t>(context(), 1);
  table.insert_or_add(context(), std::vector(100'000, 42U), std::vector<std::int64_t>(100'000, -1));
  std::vector<std::int64_t> total(1);
  table.find(context(), std::vector{42U}, total);
  EXPECT_THAT(total, ElementsAre(-100'000));
}

ON_BOTH_DEVICES(Hashing);

}  // namespace
}  // namespace gridstride
