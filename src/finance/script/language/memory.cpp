#include "finance/script/language/memory.hpp"

#include <algorithm>
#include <utility>

#include "finance/script/language/tokens.hpp"

namespace gridstride::finance::script::language {
namespace {

[[noreturn]] void refuse_merge() {
  refuse("only numbers, truth values and lists of one length may differ between paths");
}

/// Removes the links from one list, and adds their ends to `found`.
void follow_links(std::map<int, std::vector<int>>& links, int list, std::vector<int>& found) {
  if (const auto entry = links.extract(list))
    found.insert(found.end(), entry.mapped().begin(), entry.mapped().end());
}

}  // namespace

Value Memory::string(std::string_view text) {
  const auto [entry, added] = string_positions_.try_emplace(text, static_cast<int>(strings_.size()));
  if (added) strings_.push_back(text);
  return {Value::Kind::string, entry->second};
}

std::string Memory::describe(Value value) const {
  if (value.is_numeric()) return builder_.is_truth(value) ? "a truth value" : "a number";
  if (value.kind == Value::Kind::none) return "None";
  if (value.kind == Value::Kind::string) return "the string " + excerpt(text(value));
  if (is(value, Sequence::Kind::list)) return "a list";
  if (is(value, Sequence::Kind::tuple)) return "a tuple";
  return is(value, Sequence::Kind::range) ? "a range" : "an iterator";
}

void Memory::count_items(std::size_t added, std::size_t length) {
  require(length <= max_list_length, "a list is longer than the limit of {} items", max_list_length);
  items_made_ += added;
  require(items_made_ <= max_list_items, "the script's lists hold more than the limit of {} items in all",
          max_list_items);
  progress_.spend(added);
}

Value Memory::make(Sequence sequence) {
  // A sequence takes the memory of four items, apart from those that it holds.
  count_items(sequence.items.size() + 4, sequence.items.size());
  check_depth(sequence.depth);
  sequences_.push_back(std::move(sequence));
  return {Value::Kind::sequence, static_cast<int>(sequences_.size()) - 1};
}

bool Memory::is(Value value, Sequence::Kind kind) const {
  return value.kind == Value::Kind::sequence && sequences_[value.index].kind == kind;
}

const Sequence& Memory::readable(Value value) const {
  if (value.kind != Value::Kind::sequence) refuse("expected a list, but found {}", describe(value));
  require(
      !sequences_[value.index].stale,
      "on some paths this list is another one, which has since been changed; copy one of them with list()");
  return sequences_[value.index];
}

const Sequence& Memory::indexable(Value value) const {
  const Sequence& sequence = readable(value);
  require(sequence.kind != Sequence::Kind::zip && sequence.kind != Sequence::Kind::reversed,
          "expected a list, but found an iterator; put list() around it");
  return sequence;
}

int Memory::start_reading(Value value) {
  const Sequence& sequence = readable(value);
  require(!sequence.used,
          "zip(), enumerate() and reversed() can be gone through only once; put list() around them");
  sequences_[value.index].used =
      sequence.kind == Sequence::Kind::zip || sequence.kind == Sequence::Kind::reversed;
  return sequence.depth;
}

// NOLINTBEGIN(misc-no-recursion): check_depth() bounds the depth.
std::size_t Memory::length(Value sequence) {
  const Sequence& read = readable(sequence);
  if (read.kind == Sequence::Kind::list || read.kind == Sequence::Kind::tuple) return read.items.size();
  if (read.kind != Sequence::Kind::zip) return read.count;
  progress_.spend(read.items.size());
  std::size_t shortest = max_list_length;
  for (const Value source : read.items) shortest = std::min(shortest, length(source));
  return shortest;
}

Value Memory::item(Value sequence, std::size_t position) {
  progress_.spend();
  const Sequence& read = readable(sequence);
  if (read.kind == Sequence::Kind::range) {
    return Value::of(read.items[0].number + static_cast<double>(position) * read.items[1].number);
  }
  if (read.kind == Sequence::Kind::reversed) return item(read.items[0], read.count - 1 - position);
  if (read.kind != Sequence::Kind::zip) return builder_.under_guard(read.items[position]);
  Sequence row{Sequence::Kind::tuple, read.items};
  for (Value& entry : row.items) entry = item(entry, position);
  return make(std::move(row));
}

std::optional<Value> Memory::merged(const Fork& fork, Value a, Value b, int depth) {
  progress_.spend();
  if (a.is_numeric() && b.is_numeric()) return builder_.select(fork.condition, a, b);
  if (a == b) return a;
  const auto kind = is(a, Sequence::Kind::list) ? Sequence::Kind::list : Sequence::Kind::tuple;
  if (!is(a, kind) || !is(b, kind) || sequences_[a.index].stale || sequences_[b.index].stale) return {};
  const std::size_t count = length(a);
  if (length(b) != count) return {};
  check_depth(depth);
  Sequence choice{kind};
  for (int i = 0; std::cmp_less(i, count); ++i) {
    const auto entry =
        merged(fork, read({a.index, i}, fork.a).value, read({b.index, i}, fork.b).value, depth + 1);
    if (!entry) return {};
    choice.items.push_back(*entry);
  }
  const Value copy = make(std::move(choice));
  if (kind == Sequence::Kind::list) {
    sources_[copy.index] = {a.index, b.index};
    copies_[a.index].push_back(copy.index);
    copies_[b.index].push_back(copy.index);
  }
  return copy;
}
// NOLINTEND(misc-no-recursion)

std::vector<Value> Memory::items(Value sequence) {
  start_reading(sequence);
  std::vector<Value> all(length(sequence));
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = item(sequence, i);
  return all;
}

/// In Python, a change to a list would show in its sources and in all of their copies, on the paths where
/// they are the same list. Here they may no longer be read.
void Memory::prepare_change(Value list) {
  if (readable(list).kind != Sequence::Kind::list) refuse("{} cannot be changed", describe(list));
  std::vector<int> stale;
  follow_links(sources_, list.index, stale);
  for (std::size_t i = 0; i < stale.size(); ++i) follow_links(sources_, stale[i], stale);
  follow_links(copies_, list.index, stale);
  for (std::size_t i = 0; i < stale.size(); ++i) follow_links(copies_, stale[i], stale);
  for (const int other : stale) sequences_[other].stale = other != list.index;
}

void Memory::set_item(Value list, std::size_t position, Value value) {
  prepare_change(list);
  write({list.index, static_cast<int>(position)}, {value, always});
}

void Memory::append(Value list, Value value) {
  prepare_change(list);
  require(!is_shared(list.index),
          "a list's length cannot change under a condition that differs between paths");
  std::vector<Value>& held = sequences_[list.index].items;
  count_items(1, held.size() + 1);
  held.push_back(value);
}

/// Says whether paths outside the innermost branch can see a sequence, or for -1 the variables.
bool Memory::is_shared(int sequence) const {
  return !branches_.empty() && sequence < branches_.back().first_sequence;
}

Variable Memory::read(Cell cell, const Changes& changes) const {
  if (const auto change = changes.find(cell); change != changes.end()) return change->second;
  return cell.first < 0 ? variables_[cell.second]
                        : Variable{sequences_[cell.first].items[cell.second], always};
}

void Memory::store(Cell cell, const Variable& content) {
  if (cell.first < 0) {
    variables_[cell.second] = content;
  } else {
    sequences_[cell.first].items[cell.second] = content.value;
  }
}

void Memory::write(Cell cell, const Variable& content) {
  progress_.spend();
  if (is_shared(cell.first)) branches_.back().before.try_emplace(cell, read(cell));
  store(cell, content);
}

void Memory::open_branch() {
  branches_.push_back({static_cast<int>(sequences_.size())});
}

Memory::Changes Memory::close_branch() {
  Changes changes = std::move(branches_.back().before);
  branches_.pop_back();
  for (auto& [cell, content] : changes) store(cell, std::exchange(content, read(cell)));
  return changes;
}

void Memory::apply(const Changes& changes) {
  for (const auto& [cell, content] : changes) write(cell, content);
}

Variable Memory::merged(const Fork& fork, Cell cell) {
  const Variable a = read(cell, fork.a);
  Variable b = read(cell, fork.b);
  Variable result{a.defined == never ? b.value : a.value, never, a.mixed || b.mixed};
  if (a.defined != never && b.defined != never) {
    if (const auto value = merged(fork, a.value, b.value, 0)) {
      result.value = *value;
    } else {
      // It is no error until the variable is read, and it can still be read where the condition holds.
      if (cell.first >= 0) refuse_merge();
      b.defined = never;
      result.mixed = true;
    }
  }
  result.defined = builder_.select(fork.condition, a.defined, b.defined);
  return result;
}

void Memory::merge(Value condition, const Changes& a, const Changes& b) {
  // Nothing is written until all is merged, because a choice between lists reads their items.
  Changes all = a;
  all.insert(b.begin(), b.end());
  for (auto& [cell, content] : all) content = merged({condition, a, b}, cell);
  apply(all);
}

Value Memory::select(Value condition, Value a, Value b) {
  const Changes none;
  const auto value = merged({condition, none, none}, a, b, 0);
  if (!value) refuse_merge();
  return *value;
}

}  // namespace gridstride::finance::script::language
