#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "finance/exercise/training_watch.hpp"

namespace gridstride::finance {

/// A book's options with early exercise under other rules, each trained on one unit of paths, for
/// GreekSums::alternatives.
template <class Option>
class AlternativeRules {
 public:
  AlternativeRules() = default;

  /// `train(options, alternative, watch)` gives them the rules of an alternative, counted from 1.
  template <class IsEarly, class Train>
  AlternativeRules(const std::vector<Option>& book, const IsEarly& is_early, const Train& train,
                   const TrainingWatch& watch)
      : before_{0} {
    constexpr int alternative_count = 4;
    for (const Option& option : book) before_.push_back(before_.back() + (is_early(option) ? 1 : 0));
    for (int alternative = 1; before_.back() > 0 && alternative <= alternative_count; ++alternative) {
      std::ranges::copy_if(book, std::back_inserter(alternatives_.emplace_back()), is_early);
      train(alternatives_.back(), alternative,
            watch.part((alternative - 1.0) / alternative_count,
                       static_cast<double>(alternative) / alternative_count));
    }
  }

  /// Returns each alternative's options among the `count` trades from `first` on, or nothing if there are
  /// none.
  [[nodiscard]] std::vector<std::span<const Option>> of(std::size_t first, std::size_t count) const {
    std::vector<std::span<const Option>> parts;
    for (const std::span<const Option> alternative : alternatives_) {
      const std::size_t early = before_[first + count] - before_[first];
      if (early > 0) parts.push_back(alternative.subspan(before_[first], early));
    }
    return parts;
  }

 private:
  std::vector<std::vector<Option>> alternatives_;
  /// How many of those options come before each trade.
  std::vector<std::size_t> before_;
};

}  // namespace gridstride::finance
