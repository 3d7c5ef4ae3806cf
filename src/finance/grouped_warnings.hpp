#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gridstride::finance {

/// Gathers warnings about trades or quotes into one line for each kind, so that a thousand of one kind do not
/// bury the only one of another.
class GroupedWarnings {
 public:
  /// `noun` is what the names are of, in the singular.
  explicit GroupedWarnings(std::string_view noun = "trade") : noun_(noun) {}

  /// `kind` reads as well of one as of many. `detail` is what differs between them.
  void add(std::string_view name, std::string_view kind, std::string_view detail = {});
  /// The lines are "trade 'a': kind (detail)" or "2 trades: kind: 'a' (detail), 'b' (detail)".
  void append_to(std::vector<std::string>& warnings) const;

 private:
  struct Group {
    std::string kind;
    std::size_t count = 0;
    /// The line while the group has one member, and the list of them all.
    std::string alone{};
    std::string members{};
  };

  std::string_view noun_;
  std::vector<Group> groups_;
};

}  // namespace gridstride::finance
