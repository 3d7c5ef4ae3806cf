#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "finance/training_watch.hpp"

namespace gridstride::finance {

/// A book's options with early exercise under other rules, each trained on one unit of paths, for
/// GreekSums::trials.
template <class Option>
class Trials {
 public:
  Trials() = default;

  /// `train(options, trial, watch)` gives them the rules of a trial, counted from 1.
  template <class IsEarly, class Train>
  Trials(const std::vector<Option>& book, const IsEarly& is_early, const Train& train,
         const TrainingWatch& watch)
      : before_{0} {
    constexpr int trial_count = 4;
    for (const Option& option : book) before_.push_back(before_.back() + (is_early(option) ? 1 : 0));
    for (int trial = 1; before_.back() > 0 && trial <= trial_count; ++trial) {
      std::ranges::copy_if(book, std::back_inserter(trials_.emplace_back()), is_early);
      train(trials_.back(), trial,
            watch.part((trial - 1.0) / trial_count, static_cast<double>(trial) / trial_count));
    }
  }

  /// Each trial's options from among the book's `count` trades from `first`. Empty if there are none.
  [[nodiscard]] std::vector<std::span<const Option>> of(std::size_t first, std::size_t count) const {
    std::vector<std::span<const Option>> parts;
    for (const std::span<const Option> trial : trials_) {
      const std::size_t early = before_[first + count] - before_[first];
      if (early > 0) parts.push_back(trial.subspan(before_[first], early));
    }
    return parts;
  }

 private:
  std::vector<std::vector<Option>> trials_;
  /// How many of those options come before each trade.
  std::vector<std::size_t> before_;
};

}  // namespace gridstride::finance
