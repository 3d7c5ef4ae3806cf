#include "finance/rates/panel_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "finance/rates/kernel/drift_weights.hpp"

namespace gridstride::finance::rates {
namespace {

/// Undoing steps magnifies rounding by at most I0(√v), where v is the sum of σ²τ over the forwards and steps
/// undone. This much allows 11 times in the worst case; past it the reverse sweep restarts from a saved
/// curve.
constexpr double max_variance_undone = 16;

class Scheduler {
 public:
  Scheduler(const Problem& problem, std::span<EventDate> events, const PanelLimits& limits,
            PanelSchedule& schedule)
      : timeline_(problem.timeline),
        events_(events),
        limits_(limits),
        schedule_(schedule),
        steps_(events.back().step),
        stops_(steps_ + 1),
        forwards_needed_(steps_ + 1),
        variances_(steps_) {
    for (EventDate& event : events) {
      forwards_needed_[event.step] = event.last;
      // A caplet on the grid reads only a forward that has fixed.
      if (event.last > timeline_.first_moving(event.step) && event.step < steps_) stops_[event.step] = &event;
    }
    for (int n = steps_; n > 0; --n)
      forwards_needed_[n - 1] = std::max(forwards_needed_[n - 1], forwards_needed_[n]);
    schedule.rates = round_up(forwards_needed_[0], group_size);
    if (limits.undoes_steps) measure_variances(problem.model);
  }

  void add_panels() {
    add_panel(Panel::today, 0, 0);
    for (int step = 0; step < steps_; step += schedule_.reverse.back().depth) {
      if (const int depth = diagonal_depth(step); depth > 0) {
        add_panel(Panel::diagonal, step, depth);
        continue;
      }
      int depth = std::min(limits_.slice_depth, steps_ - step);
      while (depth > 1 && variance(step, depth) > max_variance_undone) --depth;
      add_panel(limits_.slice_depth > 1 ? Panel::slice : Panel::single_step, step, depth);
    }
  }

  void add_checkpoints() {
    double undone = 0;
    for (auto panel = schedule_.reverse.rbegin(); panel->depth > 0; ++panel) {
      const double own = variance(panel->step, panel->depth);
      if (undone > 0 && undone + own > max_variance_undone) {
        panel->checkpoint = reserve(panel->last - panel->first);
        undone = 0;
      }
      undone += own;
    }
  }

  /// Adds the forward panels that take the steps of a reverse one.
  void add_forward_panels(const Panel& whole) {
    const bool singly = whole.kind == Panel::slice &&
                        (2 * whole.depth <= limits_.slice_depth || stops_within(whole.step, whole.depth));
    const int rows = seed_rows(whole);
    for (int t = 0; t < (singly ? whole.depth : 1); ++t) {
      Panel part = whole;
      if (singly)
        part = {
            Panel::single_step, whole.step + t, 1, whole.first, whole.last, whole.scales + t, 0, -1, 0, 0, 0};
      const bool is_last = !singly || t + 1 == whole.depth;
      part.checkpoint = is_last ? whole.checkpoint : -1;
      part.seeds = whole.seeds + (t * whole.seeded);
      part.seeded = (is_last ? rows - t : 1) * whole.seeded;
      const auto after = std::ranges::upper_bound(events_, part.step + part.depth, {}, &EventDate::step);
      part.events_end = static_cast<int>(after - events_.begin());
      if (joins_last_forward_panel(part)) {
        schedule_.forward.back().depth += part.depth;
        schedule_.forward.back().events_end = part.events_end;
      } else {
        schedule_.forward.push_back(part);
      }
    }
  }

 private:
  void measure_variances(const Model& model) {
    std::vector<double> by_forward(schedule_.rates);
    for (int step = 0; step < steps_; ++step) {
      for (int i = timeline_.first_moving(step); i < forwards_needed_[step + 1]; ++i) {
        const double volatility = timeline_.volatility(model, step, i);
        const double variance = volatility * volatility * timeline_.lengths()[step];
        by_forward[i] += variance;
        variances_[step] += variance;
      }
    }
    // A state rises by Itô's correction, and by its noise up to this many standard deviations.
    constexpr double deviations = 6.4;
    for (int i = 0; i < schedule_.rates; ++i) {
      const double rise =
          std::numbers::log2e * ((by_forward[i] / 2) + (deviations * std::sqrt(by_forward[i])));
      moderate_ = moderate_ && state_today(model, i) + rise <= moderate_state;
    }
  }

  [[nodiscard]] double variance(int step, int depth) const {
    return std::accumulate(variances_.begin() + step, variances_.begin() + step + depth, 0.0);
  }

  [[nodiscard]] bool stops_within(int step, int depth) const {
    return std::any_of(stops_.begin() + step + 1, stops_.begin() + step + depth,
                       [](const EventDate* stop) { return stop != nullptr; });
  }

  /// Returns whether a diagonal panel that starts at `step` can take the step that is `later` by this many.
  /// It sums vegas along diagonals, so each step must be one period on from the last, in one row of vegas.
  [[nodiscard]] bool is_on_diagonal(int step, int later) const {
    return timeline_.period(step + later) == timeline_.period(step) + later &&
           timeline_.vega_row(step + later) == timeline_.vega_row(step) &&
           std::abs(timeline_.lengths()[step + later] - timeline_.lengths()[step]) <= 1e-14 &&
           (later == 0 || stops_[step + later] == nullptr);
  }

  [[nodiscard]] bool joins_last_forward_panel(const Panel& panel) const {
    if (panel.kind != Panel::diagonal) return false;
    const Panel& before = schedule_.forward.back();
    return before.kind == Panel::diagonal && before.last == panel.last &&
           before.first + before.depth == panel.first &&
           before.depth + panel.depth <= limits_.joined_slices * limits_.slice_depth &&
           is_on_diagonal(before.step, before.depth);
  }

  /// Returns the most steps that a diagonal panel can take from `step` on. Each must stop one forward.
  [[nodiscard]] int diagonal_depth(int step) const {
    if (!moderate_ || timeline_.period(step) + 1 < timeline_.periods_live_after_start()) return 0;
    const int most = std::min(limits_.diagonal_slices * limits_.slice_depth, steps_ - step);
    int depth = 0;
    while (depth < most && is_on_diagonal(step, depth) && variance(step, depth + 1) <= max_variance_undone)
      ++depth;
    return depth - (depth % limits_.slice_depth);
  }

  [[nodiscard]] int seed_rows(const Panel& panel) const {
    return panel.kind == Panel::slice ? limits_.slice_depth : 1;
  }

  int reserve(int count) { return std::exchange(schedule_.history_end, schedule_.history_end + count); }

  void add_panel(Panel::Kind kind, int step, int depth) {
    const int reached = kind == Panel::today ? 0 : step + 1;
    const auto stops = std::span(stops_).subspan(reached, std::max(depth, 1));
    int lowest = kind == Panel::today ? 0 : timeline_.first_moving(step);
    int seeded_end = 0;
    for (const EventDate* stop : stops) {
      if (stop == nullptr) continue;
      lowest = std::min(lowest, stop->period);
      seeded_end = std::max(seeded_end, stop->last);
    }
    const int width = round_up(std::max(forwards_needed_[reached] - lowest, 1), group_size);
    Panel panel{};
    panel.kind = kind;
    panel.step = step;
    panel.depth = depth;
    panel.first = std::max(forwards_needed_[reached] - width, 0);
    panel.last = panel.first + width;
    panel.checkpoint = -1;
    panel.seeded = round_up(std::max(seeded_end - panel.first, 0), group_size);
    panel.seeds = reserve(seed_rows(panel) * panel.seeded);
    for (int t = 0; t < std::ssize(stops); ++t) {
      if (stops[t] != nullptr)
        stops[t]->seeds = panel.seeds + (kind == Panel::slice ? t * panel.seeded : 0) - panel.first;
    }
    panel.scales = scales_;
    if (kind != Panel::diagonal && kind != Panel::today) scales_ += width / group_size * limits_.slice_depth;
    panel.slices = static_cast<int>(schedule_.reverse.size());
    schedule_.reverse.push_back(panel);
  }

  const Timeline& timeline_;
  std::span<EventDate> events_;
  PanelLimits limits_;
  PanelSchedule& schedule_;
  int steps_;
  /// For each point, this is any event there that reads moving forwards, other than the last event.
  std::vector<EventDate*> stops_;
  /// For each point, this is the end of the forwards that any payoff from there on needs.
  std::vector<int> forwards_needed_;
  /// For each step, this is the sum of σ²τ over the forwards.
  std::vector<double> variances_;
  /// Whether every state stays below moderate_state.
  bool moderate_ = true;
  int scales_ = 0;
};

}  // namespace

double state_today(const Model& model, int i) {
  if (i >= model.periods) return 0;
  return -std::log2(model.accruals[i] * model.level(i) / (1 - (model.accruals[i] * model.displacements[i])));
}

PanelSchedule::PanelSchedule(const Problem& problem, std::span<EventDate> events, const PanelLimits& limits,
                             int adjoint) {
  // The reverse sweep starts from the last event's seeds. A forward that has stopped moving passes its
  // adjoint on unchanged, so it too can be seeded at the start.
  for (EventDate& event : events) event.seeds = adjoint;
  Scheduler scheduler(problem, events, limits, *this);
  history_end = adjoint + rates;
  scheduler.add_panels();
  if (limits.undoes_steps) scheduler.add_checkpoints();
  for (const Panel& panel : reverse) scheduler.add_forward_panels(panel);
}

}  // namespace gridstride::finance::rates
