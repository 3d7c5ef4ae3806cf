#include "core/grouped_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gridstride {

void GroupedWarnings::add(std::string_view name, std::string_view kind, std::string_view detail) {
  const auto found = std::ranges::find(groups_, kind, &Group::kind);
  Group& group = found == groups_.end() ? groups_.emplace_back(Group{std::string(kind)}) : *found;
  const std::string aside = detail.empty() ? "" : fmt::format(" ({})", detail);
  if (++group.count == 1) group.alone = fmt::format("{} '{}': {}{}", noun_, name, kind, aside);
  group.members += fmt::format("{}'{}'{}", group.count == 1 ? "" : ", ", name, aside);
}

void GroupedWarnings::append_to(std::vector<std::string>& warnings) const {
  for (const Group& group : groups_) {
    warnings.push_back(group.count == 1
                           ? group.alone
                           : fmt::format("{} {}s: {}: {}", group.count, noun_, group.kind, group.members));
  }
}

}  // namespace gridstride
