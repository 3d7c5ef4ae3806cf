#include "finance/rates/payoff_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "finance/rates/shock_directions.hpp"

namespace gridstride::finance::rates {
namespace {

constexpr double no_floor = -std::numeric_limits<double>::infinity();
/// A strip does the work of a whole warp of caplets, so fewer than this are cheaper in a block.
constexpr std::size_t fewest_in_a_strip = 12;

/// Returns the forward three quarters of the way along a swap. With the first, it tells the curve's shape.
int far_forward(const GridCashFlows& flows) {
  return flows.first + (std::max(flows.last() - 1 - flows.first, 0) * 3 / 4);
}

/// What caplets must have in common to share strips: the points of their early and late observations, and the
/// first and last grid points of their cash flows. The last number tells apart those of one trade.
using CapletKind = std::array<int, 5>;

}  // namespace

/// The payoffs and exercise opportunities that are decided at one point of the timeline.
template <class Real>
struct PayoffTables<Real>::Point {
  std::map<int, std::vector<int>> trades_by_swap_end;
  std::vector<OptionEntry> entries;
  std::vector<std::vector<OptionEntry>> strips;
};

template <class Real>
struct PayoffTables<Real>::Gathered {
  std::vector<Point> points;
  /// These are the early observations of each kind, and then any late ones.
  std::map<CapletKind, std::array<std::vector<OptionEntry>, 2>> caplets{};
  /// A rule is large, so it is made only once its place is known.
  struct Decision {
    std::array<int, 3> slots;
    const GridCashFlows* flows;
    const StageFit* fit;
  };
  std::vector<Decision> exercises{};
  std::vector<StageRecord> records{};
};

template <class Real>
PayoffTables<Real>::PayoffTables(const Problem& problem, bool residuals, bool quarter_rules)
    : outputs(static_cast<int>(problem.book.size()) + 1), options(outputs - 1, residuals) {
  for (const Position& position : problem.book)
    largest_notional = std::max(largest_notional, std::abs(position.notional));
  if (largest_notional == 0) largest_notional = 1;

  Gathered gathered{std::vector<Point>(problem.timeline.steps() + 1)};
  for (int trade = 0; trade < std::ssize(problem.book); ++trade) {
    const Position& position = problem.book[trade];
    if (problem.recording) {
      gather_stages(problem, trade, gathered);
    } else if (position.on_grid) {
      gather_grid_trade(problem, trade, gathered);
    } else if (position.exercise == Exercise::only_one) {
      gather_bermudan(problem, trade, gathered);
    } else {
      gather_europeans(problem, trade, gathered);
    }
    residual_outputs.resize(residual_outputs.size() + position.opportunities.size());
  }
  form_strips(gathered);
  for (int& output : residual_outputs) output = output == 0 && residuals ? outputs++ : 0;
  for (int point = 0; point < std::ssize(gathered.points); ++point) add_event(problem, point, gathered);
  options.rows.resize(options.rows.size() + warp_size);  // a Lookahead reads this far
  add_decisions(gathered, quarter_rules);
  if (residuals) return;
  residual_outputs = {};
  in_strips_ = {};
}

template <class Real>
OptionEntry PayoffTables<Real>::entry_of(const Problem& problem, int trade,
                                         const Observation& observation) const {
  const Position& position = problem.book[trade];
  const GridOption& option = position.opportunities[observation.opportunity];
  return {.option = &option,
          .trade = trade,
          .residual = static_cast<int>(residual_outputs.size()) + observation.opportunity,
          .share = observation.share * option.weight,
          .floor = position.exercise == Exercise::always ? no_floor : 0,
          .weight = position.notional / largest_notional};
}

template <class Real>
void PayoffTables<Real>::gather_grid_trade(const Problem& problem, int trade, Gathered& gathered) {
  const GridTrade terms = problem.book[trade].on_grid.value_or(GridTrade{});
  const auto add = [&](int first, int last) {
    gathered.points[problem.timeline.start_of(first)].trades_by_swap_end[last].push_back(trade);
  };
  if (!is_strip(terms.type)) add(terms.first, terms.last);
  for (int i = terms.first; is_strip(terms.type) && i < terms.last; ++i) add(i, i + 1);
}

template <class Real>
void PayoffTables<Real>::gather_europeans(const Problem& problem, int trade, Gathered& gathered) {
  const std::vector<Observation> observations = problem.timeline.observations(problem.book[trade]);
  for (auto early = observations.begin(), late = early; early != observations.end(); early = ++late) {
    if (late + 1 != observations.end() && late[1].opportunity == early->opportunity) ++late;
    const OptionEntry entry = entry_of(problem, trade, *early);
    const GridCashFlows& flows = entry.option->flows;
    std::array lists{&gathered.points[early->point].entries, &gathered.points[late->point].entries};
    if (flows.amounts.size() <= 3 && entry.option->carrier.amounts.empty() && entry.floor == 0) {
      CapletKind kind{early->point, late == early ? -1 : late->point, flows.first, flows.last(), 0};
      auto* alike = &gathered.caplets[kind];
      while (!alike->front().empty() && alike->front().back().trade == trade) {
        ++kind.back();
        alike = &gathered.caplets[kind];
      }
      lists = {&alike->front(), &alike->back()};
    }
    lists[0]->push_back(entry);
    if (late != early) lists[1]->push_back(entry_of(problem, trade, *late));
  }
}

template <class Real>
void PayoffTables<Real>::gather_bermudan(const Problem& problem, int trade, Gathered& gathered) {
  const Position& position = problem.book[trade];
  const std::vector<StagePlace> places = problem.timeline.stages(position, problem.longest_stage);
  // Two slots take turns to hold the fraction still unexercised. Slot 0 always holds 1.
  const int own_slots = std::exchange(alive_slots, alive_slots + 2);
  int alive = 0;
  int alive_at_date = 0;
  int opportunity = -1;
  std::size_t stage = 0;
  for (const Observation& observation : problem.timeline.observations(position)) {
    if (observation.opportunity != opportunity) alive_at_date = alive;
    opportunity = observation.opportunity;
    OptionEntry& entry =
        gathered.points[observation.point].entries.emplace_back(entry_of(problem, trade, observation));
    entry.decision = static_cast<int>(gathered.exercises.size());
    while (!places[stage].stage.decides()) ++stage;
    const int after = alive_at_date == own_slots ? own_slots + 1 : own_slots;
    gathered.exercises.push_back(
        {{alive_at_date, alive, after}, &entry.option->flows, &position.fits->at(stage++)});
    alive = after;
  }
}

template <class Real>
void PayoffTables<Real>::gather_stages(const Problem& problem, int trade, Gathered& gathered) {
  const Position& position = problem.book[trade];
  const int factors = problem.model.draws();
  for (const StagePlace& place : problem.timeline.stages(position, problem.longest_stage)) {
    const GridOption& option = position.opportunities[place.opportunity];
    const StageRecord record{.stage = static_cast<int>(stages.all.size()),
                             .near_forward = option.flows.first,
                             .far_forward = far_forward(option.flows),
                             .draws = place.point * factors,
                             .draw_count = (place.end - place.point) * factors,
                             .directions = static_cast<int>(directions.size())};
    gathered.points[place.point].entries.push_back(
        {.option = &option, .trade = trade, .decision = static_cast<int>(gathered.records.size())});
    gathered.records.push_back(record);
    const std::vector<double> own = shock_directions(problem.model, problem.factors, problem.timeline, place,
                                                     position.opportunities[place.next].flows);
    directions.resize(directions.size() + round_up(record.draw_count, group_size));
    for (int k = 0; k < std::ssize(own); ++k)
      directions[record.directions + (k % record.draw_count)][k / record.draw_count] = Real(own[k]);
    stages.all.push_back(place.stage);
    stages.all.back().shocks = static_cast<std::uint8_t>(own.size() / std::max(record.draw_count, 1));
    stages.all.back().random_variance = problem.model.random_variance;
  }
  stages.starts.push_back(static_cast<int>(stages.all.size()));
}

template <class Real>
void PayoffTables<Real>::add_decisions(const Gathered& gathered, bool quarter_rules) {
  if (!gathered.records.empty()) {
    records.reserve(options.decisions.size());
    for (const int index : options.decisions) records.push_back(gathered.records[index]);
    return;
  }
  const int sets = quarter_rules ? quarter_count : 1;
  exercises.reserve(sets * options.decisions.size());
  for (int set = 0; set < sets; ++set) {
    for (const int index : options.decisions) {
      const auto& [slots, flows, fit] = gathered.exercises[index];
      exercises.push_back({slots[0], slots[1], slots[2], flows->first, far_forward(*flows),
                           rule_of(*fit, quarter_rules ? std::optional(set) : std::nullopt)});
    }
  }
}

/// A strip's caplets get consecutive outputs, so that a warp adds to them in one transaction.
template <class Real>
void PayoffTables<Real>::form_strips(Gathered& gathered) {
  for (auto& [kind, observations] : gathered.caplets) {
    const bool enough = observations[0].size() >= fewest_in_a_strip;
    const auto first_output = static_cast<int>(in_strips_.size());
    for (std::size_t k = 0; enough && k < observations[0].size(); ++k) {
      in_strips_.push_back(observations[0][k].residual);
      residual_outputs[in_strips_.back()] = -1;
    }
    for (int side = 0; side < 2 && kind[side] >= 0; ++side) {
      Point& point = gathered.points[kind[side]];
      std::vector<OptionEntry>& entries = observations[side];
      if (!enough) {
        point.entries.insert(point.entries.end(), entries.begin(), entries.end());
        continue;
      }
      for (int k = 0; k < std::ssize(entries); ++k) entries[k].residual = first_output + k;
      point.strips.push_back(std::move(entries));
    }
  }
}

template <class Real>
int PayoffTables<Real>::place_strip_outputs(int first) {
  for (CapletOutputs<Real>& caplet : options.caplet_outputs) {
    if (caplet.trade >= 0) caplet.residual = in_strips_.empty() ? -1 : caplet.residual + first;
  }
  for (const int index : in_strips_) residual_outputs[index] = first++;
  return first;
}

template <class Real>
void PayoffTables<Real>::add_event(const Problem& problem, int point, Gathered& gathered) {
  Point decided = std::move(gathered.points[point]);
  if (decided.trades_by_swap_end.empty() && decided.entries.empty() && decided.strips.empty()) return;
  EventDate event{};
  event.period = std::max(problem.timeline.period(point) - problem.timeline.periods_live_after_start(), 0);
  event.previous = events.empty() ? 0 : events.back().period;
  event.step = point;

  event.first_swap = static_cast<int>(swaps.size());
  for (const auto& [end, trades] : decided.trades_by_swap_end)
    add_swap(problem.book, event.last = end, trades);
  event.last_swap = static_cast<int>(swaps.size());

  for (OptionEntry& entry : decided.entries) {
    entry.residual = residual_outputs[entry.residual];
    event.last = std::max(event.last, entry.option->flows.last());
  }
  event.first_block = static_cast<int>(options.blocks.size());
  options.add_blocks(event.period, decided.entries, problem.recording);
  event.last_block = static_cast<int>(options.blocks.size());

  event.first_strip = static_cast<int>(options.strips.size());
  for (const std::vector<OptionEntry>& strip : decided.strips) {
    options.add_strip(strip);
    event.last = std::max(event.last, options.strips.back().last);
  }
  event.last_strip = static_cast<int>(options.strips.size());
  events.push_back(event);
}

template <class Real>
void PayoffTables<Real>::add_swap(std::span<const Position> book, int end, const std::vector<int>& trades) {
  const int first_payoff = static_cast<int>(swap_payoffs.size());
  for (const int index : trades) {
    const GridTrade trade = book[index].on_grid.value_or(GridTrade{});
    swap_payoffs.push_back({.floating = Real(trade.direction),
                            .fixed = Real(-trade.direction * trade.strike),
                            .floor = Real(trade.type == TradeType::swap ? no_floor : 0),
                            .weight = Real(book[index].notional / largest_notional)});
    payoff_outputs.push_back(index);
  }
  // The padding pays zero, and adds it to the spare output.
  swap_payoffs.resize(round_up<std::size_t>(swap_payoffs.size(), 4));
  payoff_outputs.resize(swap_payoffs.size(), static_cast<int>(book.size()));
  swaps.push_back(
      {.end = end, .first_payoff = first_payoff, .last_payoff = static_cast<int>(swap_payoffs.size())});
}

template struct PayoffTables<float>;
template struct PayoffTables<double>;

}  // namespace gridstride::finance::rates
