#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gridstride {

/// Gathers warnings about trades or quotes into one line for each kind, so that a thousand of one kind do not
/// bury the only one of another.
class GroupedWarnings {
 public:
  /// `noun` says what the warnings are about, in the singular.
  explicit GroupedWarnings(std::string_view noun = "trade") : noun_(noun) {}

  /// `kind` must read well for one item or for many. `detail` is the part that differs between items.
  void add(std::string_view name, std::string_view kind, std::string_view detail = {});
  [[nodiscard]] bool empty() const { return groups_.empty(); }
  /// The lines are "trade 'a': kind (detail)" or "2 trades: kind: 'a' (detail), 'b' (detail)".
  void append_to(std::vector<std::string>& warnings) const;

 private:
  struct Group {
    std::string kind;
    std::size_t count = 0;
    /// The line to print if the group has only one member, and the list of all its members.
    std::string alone{};
    std::string members{};
  };

  std::string_view noun_;
  std::vector<Group> groups_;
};

}  // namespace gridstride
