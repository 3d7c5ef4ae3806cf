/// Shortens a long list for people to read.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "io/text/text_table.hpp"

namespace gridstride::io {

/// Keeps the `most` largest items, in their own order.
template <class Item, class Size>
std::vector<Item> largest(std::span<const Item> items, std::size_t most, const Size& size) {
  std::vector<const Item*> kept(items.size());
  std::ranges::transform(items, kept.begin(), [](const Item& item) { return &item; });
  std::ranges::stable_sort(kept, std::greater{}, [&](const Item* item) { return size(*item); });
  kept.resize(std::min(most, kept.size()));
  std::ranges::sort(kept);
  std::vector<Item> copies(kept.size());
  std::ranges::transform(kept, copies.begin(), [](const Item* item) { return *item; });
  return copies;
}

/// If a table has rows for fewer than `all` of its items, this says so in its header, and sets `cut`.
inline void mark_if_cut(Rows& rows, std::size_t all, bool& cut) {
  if (rows.size() > all) return;
  rows[0][0] += fmt::format(" (largest {} of {})", rows.size() - 1, grouped(std::to_string(all)));
  cut = true;
}

}  // namespace gridstride::io
