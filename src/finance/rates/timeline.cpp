#include "finance/rates/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace gridstride::finance::rates {
namespace {

/// Times that differ by less than this many years, about a thirtieth of a second, count as equal.
constexpr double instant = 1e-9;

/// Returns the index of the last of `times` that is not after `time`.
int last_reached(const std::vector<double>& times, double time) {
  return static_cast<int>(std::ranges::upper_bound(times, time + instant) - times.begin()) - 1;
}

}  // namespace

Timeline::Timeline(const Model& model, std::span<const Position> book) : Timeline(model) {
  std::unordered_set<double> ends{0};
  for (const Position& position : book) {
    if (const auto& trade = position.on_grid)
      ends.insert(grid_[is_strip(trade->type) ? trade->last - 1 : trade->first]);
    for (const GridOption& opportunity : position.opportunities) {
      const auto [before, after] = on_lattice(opportunity.time);
      ends.insert(before);
      ends.insert(after);
      const int first = opportunity.flows.first;
      if (dated_)
        periods_live_after_start_ =
            std::max({periods_live_after_start_, 1, last_reached(grid_, opportunity.time) - first + 1});
    }
  }
  points_.assign(ends.begin(), ends.end());
  fill_in(model, !dated_);
}

Timeline Timeline::of_scripts(const Model& model, std::span<const Position> book) {
  Timeline timeline(model);
  timeline.periods_live_after_start_ = model.dated ? 1 : 0;
  std::unordered_set<double> times{0};
  for (const Position& position : book) {
    if (!position.script.terms) continue;
    for (const script::Event& event : position.script.terms->events) times.insert(event.time);
  }
  timeline.points_.assign(times.begin(), times.end());
  timeline.fill_in(model, false);
  return timeline;
}

int Timeline::point_at(double time) const {
  return last_reached(points_, time);
}

void Timeline::fill_in(const Model& model, bool on_grid) {
  const double end = std::ranges::max(points_);
  for (const auto* times : {&model.times, &model.interval_ends}) {
    std::ranges::copy_if(*times, std::back_inserter(points_), [&](double time) { return time < end; });
  }
  // The variance is not random over the first step, so that must be short.
  for (int parts = 2; model.random_variance && grid_[1] / parts > 0.05; parts *= 2) {
    if (grid_[1] / parts < end) points_.push_back(grid_[1] / parts);
  }
  std::ranges::sort(points_);
  points_.erase(std::ranges::unique(points_, [](double a, double b) { return b - a < instant; }).begin(),
                points_.end());

  for (std::size_t point = 0; point < points_.size(); ++point) {
    periods_.push_back(last_reached(grid_, points_[point]));
    intervals_.push_back(last_reached(model.interval_ends, points_[point]) + 1);
    if (point > 0)
      lengths_.push_back(on_grid ? model.accruals[point - 1] : points_[point] - points_[point - 1]);
  }
}

Timeline Timeline::divided(int parts) const {
  Timeline finer = *this;
  finer.parts_ *= parts;
  finer.lengths_.clear();
  finer.points_.clear();
  finer.periods_.clear();
  finer.intervals_.clear();
  for (int point = 0; point <= steps(); ++point) {
    const double length = point < steps() ? lengths_[point] / parts : 0;
    for (int part = 0; part < (point < steps() ? parts : 1); ++part) {
      finer.points_.push_back(points_[point] + (part * length));
      finer.periods_.push_back(periods_[point]);
      finer.intervals_.push_back(intervals_[point]);
      if (point < steps()) finer.lengths_.push_back(length);
    }
  }
  return finer;
}

/// Finds the lattice points around `time` by halving its period, until the step is at most an eighth of the
/// time from today or under a day.
Timeline::Bracket Timeline::on_lattice(double time) const {
  if (!dated_) return {time, time};
  const int period = std::min(last_reached(grid_, time), static_cast<int>(grid_.size()) - 2);
  Bracket bracket{grid_[period], grid_[period + 1]};
  while (bracket.after - bracket.before > std::max((bracket.before / 8) + instant, 1.0 / 365)) {
    const double middle = (bracket.before + bracket.after) / 2;
    (time + instant >= middle ? bracket.before : bracket.after) = middle;
  }
  return time - bracket.before < instant ? Bracket{bracket.before, bracket.before} : bracket;
}

std::vector<Observation> Timeline::observations(const Position& position) const {
  std::vector<Observation> observations;
  const auto observe = [&](int opportunity, double time, double share) {
    // A Bermudan's decisions stay in order, even where two fall in one step.
    const int earliest =
        position.exercise == Exercise::only_one && !observations.empty() ? observations.back().point : 0;
    observations.push_back({opportunity, std::max(last_reached(points_, time), earliest), share});
  };
  for (int opportunity = 0; opportunity < std::ssize(position.opportunities); ++opportunity) {
    const double time = position.opportunities[opportunity].time;
    const auto [before, after] = on_lattice(time);
    // The weights are linear in √t, because the value of an option near the money is proportional to √t.
    const double late =
        after == before ? 0 : (std::sqrt(time) - std::sqrt(before)) / (std::sqrt(after) - std::sqrt(before));
    observe(opportunity, before, 1 - late);
    if (after != before) observe(opportunity, after, late);
  }
  return observations;
}

std::vector<StagePlace> Timeline::stages(const Position& position, double longest) const {
  const std::vector<Observation> seen = observations(position);
  // Returns the end of a stage that starts at `from`. The parts of a divided step stay together.
  const auto end_of = [&](int from, int limit) {
    int end = std::min(from + parts_, limit);
    while (end + parts_ <= limit && points_[end + parts_] - points_[from] < longest + instant) end += parts_;
    return end;
  };
  std::vector<StagePlace> stages;
  const auto carry = [&](Stage::Kind kind, int from, const Observation& to) {
    for (int point = from; point < to.point; point = stages.back().end)
      stages.push_back({{kind, 0, 0}, to.opportunity, point, end_of(point, to.point), to.opportunity});
  };
  carry(Stage::carry, 0, seen[0]);
  for (std::size_t k = 0; k < seen.size(); ++k) {
    const auto [opportunity, point, share] = seen[k];
    const bool late = k > 0 && seen[k - 1].opportunity == opportunity;
    const Observation& next = seen[std::min(k + 1, seen.size() - 1)];
    const Stage decision{late ? Stage::decide_late : Stage::decide, 0, static_cast<float>(share)};
    stages.push_back({decision, opportunity, point, end_of(point, next.point), next.opportunity});
    carry(Stage::carry, stages.back().end, next);
    if (next.opportunity == opportunity) carry(Stage::carry_late, point, next);
  }
  return stages;
}

}  // namespace gridstride::finance::rates
