#include "finance/rates/payoff_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <tuple>

#include "finance/rates/shock_directions.hpp"

namespace gridstride::finance::rates {
namespace {

CashFlows at_grid_points(const Model& model, const GridCashFlows& spread) {
  CashFlows flows;
  for (int k = spread.first; k <= spread.last(); ++k) {
    if (const double amount = spread.amounts[k - spread.first]; amount != 0)
      flows.push_back({amount, model.times[k]});
  }
  return flows;
}

/// An opportunity's cash flows on the grid, and what they lack.
struct Residual {
  Residual(const CurveSet& curves, const Model& model, const RateOption& opportunity)
      : spread(spread_on_grid(model.times, opportunity.flows)),
        carrier(carrier_on_grid(model, opportunity, spread)),
        missed(opportunity.flows),
        carrier_value(present_value(curves, at_grid_points(model, carrier))) {
    append(missed, at_grid_points(model, spread), -1);
    multiple = present_value(curves, missed) / carrier_value;
  }

  GridCashFlows spread;
  GridCashFlows carrier;
  CashFlows missed;
  double carrier_value;
  double multiple;
};

/// Returns an opportunity's cash flows on the grid, which are worth on today's curves what the real ones are.
GridCashFlows grid_flows(const Problem& problem, const RateOption& opportunity) {
  if (!problem.model.dated) return spread_on_grid(problem.model.times, opportunity.flows);
  Residual residual(problem.curves, problem.model, opportunity);
  for (std::size_t k = 0; k < residual.spread.amounts.size(); ++k)
    residual.spread.amounts[k] += residual.multiple * residual.carrier.amounts[k];
  return std::move(residual.spread);
}

/// Returns the forward three quarters of the way along a swap. With the first, it tells the curve's shape.
int far_forward(const GridCashFlows& flows) {
  return flows.first + (std::max(flows.last() - 1 - flows.first, 0) * 3 / 4);
}

template <class Real>
constexpr Real no_floor = -std::numeric_limits<Real>::infinity();

}  // namespace

GridCashFlows carrier_on_grid(const Model& model, const RateOption& opportunity,
                              const GridCashFlows& spread) {
  GridCashFlows carrier = spread_on_grid(model.times, opportunity.carrier, spread);
  if (opportunity.carrier.empty()) carrier.amounts[0] = 1;
  return carrier;
}

std::vector<double> residual_gradient(const CurveSet& curves, const Model& model,
                                      const RateOption& opportunity) {
  Residual residual(curves, model, opportunity);
  append(residual.missed, at_grid_points(model, residual.carrier), -residual.multiple);
  std::vector<double> gradient(curves.nodes());
  add_gradient(curves, residual.missed, gradient);
  for (double& slope : gradient) slope /= residual.carrier_value;
  return gradient;
}

/// One Observation of an exercise opportunity, or one stage, before it is packed into a block.
template <class Real>
struct PayoffTables<Real>::Entry {
  GridCashFlows flows;
  OptionTerms<Real> terms;
  OutputIndices links;
  /// A decision is large, and most entries have none.
  std::shared_ptr<const ExerciseDecision> exercise{};
  std::optional<StageRecord> record{};
  /// It has no amounts if the carrier is the first bond.
  GridCashFlows carrier{};
};

/// The payoffs and exercise opportunities that are decided at one point of the timeline.
template <class Real>
struct PayoffTables<Real>::Point {
  std::map<int, std::vector<int>> trades_by_swap_end;
  std::vector<Entry> entries;
};

template <class Real>
PayoffTables<Real>::PayoffTables(const Problem& problem)
    : outputs(static_cast<int>(problem.book.size()) + 1) {
  const std::span<const Position> book = problem.book;
  const int spare = static_cast<int>(book.size());
  for (const Position& position : book)
    largest_notional = std::max(largest_notional, std::abs(position.notional));
  if (largest_notional == 0) largest_notional = 1;

  std::map<int, Point> points;
  for (int index = 0; index < spare; ++index) {
    if (problem.recording) {
      gather_stages(problem, index, points);
      continue;
    }
    gather_opportunities(problem, index, points);
    const auto& trade = book[index].on_grid;
    if (!trade) continue;
    if (!is_strip(trade->type))
      points[problem.timeline.start_of(trade->first)].trades_by_swap_end[trade->last].push_back(index);
    for (int i = trade->first; is_strip(trade->type) && i < trade->last; ++i)
      points[problem.timeline.start_of(i)].trades_by_swap_end[i + 1].push_back(index);
  }

  for (auto& [point, decided] : points) {
    const int period =
        std::max(problem.timeline.period(point) - problem.timeline.periods_live_after_start(), 0);
    EventDate event{.period = period,
                    .previous = events.empty() ? 0 : events.back().period,
                    .first_swap = static_cast<int>(swaps.size()),
                    .last_swap = 0,
                    .first_block = static_cast<int>(blocks.size()),
                    .last_block = 0,
                    .step = point};
    int forwards_needed = 0;
    for (const auto& [end, trades] : decided.trades_by_swap_end)
      add_swap(book, forwards_needed = end, trades);
    for (const Entry& entry : decided.entries)
      forwards_needed = std::max(forwards_needed, entry.flows.last());
    add_blocks(decided.entries, spare);
    event.last_swap = static_cast<int>(swaps.size());
    event.last_block = static_cast<int>(blocks.size());
    events.push_back(event);
    needs.push_back(
        {.point = point, .forwards_needed = forwards_needed, .moving = forwards_needed > period + 1});
    decided = {};
  }
}

template <class Real>
void PayoffTables<Real>::gather_opportunities(const Problem& problem, int trade,
                                              std::map<int, Point>& points) {
  const Position& position = problem.book[trade];
  const std::vector<Observation> observations = problem.timeline.observations(position);
  GridCashFlows flows{};
  int alive = 0;  // the path's slot for the fraction still unexercised; slot 0 always holds 1
  int alive_at_date = 0;
  const bool bermudan = position.exercise == Exercise::only_one;
  const std::vector<StagePlace> places =
      bermudan ? problem.timeline.stages(position, problem.longest_stage) : std::vector<StagePlace>{};
  std::size_t stage = 0;
  for (std::size_t k = 0; k < observations.size(); ++k) {
    const Observation& observation = observations[k];
    const RateOption& opportunity = position.opportunities[observation.opportunity];
    if (k == 0 || observations[k - 1].opportunity != observation.opportunity) {
      flows = grid_flows(problem, opportunity);
      alive_at_date = alive;
    }
    Entry& entry = points[observation.point].entries.emplace_back(
        Entry{.flows = flows,
              .terms = {.share = Real(observation.share * opportunity.weight),
                        .floor = position.exercise == Exercise::always ? no_floor<Real> : 0,
                        .weight = Real(position.notional / largest_notional)},
              .links = {.trade = trade, .residual = outputs + observation.opportunity}});
    if (!opportunity.carrier.empty()) entry.carrier = carrier_on_grid(problem.model, opportunity, flows);
    if (!bermudan) continue;
    while (!places[stage].stage.decides()) ++stage;
    entry.exercise = std::make_shared<const ExerciseDecision>(
        ExerciseDecision{.rule = rule_of(position.fits->at(stage++), position.quarter),
                         .date = alive_at_date,
                         .before = alive,
                         .after = ++decisions,
                         .far_forward = far_forward(flows)});
    alive = decisions;
  }
  outputs += static_cast<int>(position.opportunities.size());
}

template <class Real>
void PayoffTables<Real>::gather_stages(const Problem& problem, int trade, std::map<int, Point>& points) {
  const Position& position = problem.book[trade];
  const int factors = problem.model.draws();
  std::vector<GridCashFlows> flows;
  flows.reserve(position.opportunities.size());
  for (const RateOption& opportunity : position.opportunities)
    flows.push_back(grid_flows(problem, opportunity));
  for (const StagePlace& place : problem.timeline.stages(position, problem.longest_stage)) {
    std::vector<double> own =
        shock_directions(problem.model, problem.factors, problem.timeline, place, flows[place.next]);
    const StageRecord record{.stage = static_cast<int>(stages.all.size()),
                             .far_forward = far_forward(flows[place.opportunity]),
                             .draws = place.point * factors,
                             .draw_count = (place.end - place.point) * factors,
                             .directions = static_cast<int>(directions.size())};
    points[place.point].entries.push_back(
        {.flows = flows[place.opportunity], .terms = {}, .links = {}, .record = record});
    stages.all.push_back(place.stage);
    stages.all.back().shocks = static_cast<std::uint8_t>(own.size() / std::max(record.draw_count, 1));
    stages.all.back().random_variance = problem.model.random_variance;
    own.resize(static_cast<std::size_t>(shock_count) * record.draw_count);
    directions.insert(directions.end(), own.begin(), own.end());
  }
  stages.starts.push_back(static_cast<int>(stages.all.size()));
}

template <class Real>
void PayoffTables<Real>::add_swap(std::span<const Position> book, int end, const std::vector<int>& trades) {
  const int first_payoff = static_cast<int>(swap_payoffs.size());
  for (const int index : trades) {
    const GridTrade trade = book[index].on_grid.value_or(GridTrade{});
    swap_payoffs.push_back({.floating = Real(trade.direction),
                            .fixed = Real(-trade.direction * trade.strike),
                            .floor = trade.type == TradeType::swap ? no_floor<Real> : 0,
                            .weight = Real(book[index].notional / largest_notional)});
    payoff_outputs.push_back(index);
  }
  // The padding pays zero, and adds it to the spare output.
  swap_payoffs.resize(round_up<std::size_t>(swap_payoffs.size(), 4));
  payoff_outputs.resize(swap_payoffs.size(), static_cast<int>(book.size()));
  swaps.push_back(
      {.end = end, .first_payoff = first_payoff, .last_payoff = static_cast<int>(swap_payoffs.size())});
}

template <class Real>
void PayoffTables<Real>::add_blocks(std::vector<Entry>& entries, int spare) {
  const auto kind = [](const Entry& entry) {
    return std::tuple(entry.flows.first, entry.exercise != nullptr, entry.carrier.amounts.empty());
  };
  // Opportunities of similar length share a block. Those of one Bermudan end together, so they stay in order.
  std::ranges::stable_sort(entries, {},
                           [&](const Entry& entry) { return std::pair(kind(entry), entry.flows.last()); });
  for (auto first = entries.begin(); first != entries.end();) {
    // A trade appears at most once in a block, so that no two lanes of a warp add to the same output. Stages
    // add to none.
    auto last = first + 1;
    while (last != entries.end() && last - first < block_size && kind(*last) == kind(*first) &&
           std::none_of(
               first, last,
               [&](const Entry& entry) { return !entry.record && entry.links.trade == last->links.trade; })) {
      ++last;
    }
    add_block({first, last}, spare);
    first = last;
  }
}

template <class Real>
int PayoffTables<Real>::add_rows(const Block& block, std::span<const Entry> entries,
                                 GridCashFlows Entry::* flows) {
  const int first = static_cast<int>(block_rows.size());
  block_rows.resize(first + 1 + block.last - block.first);
  for (std::size_t column = 0; column < entries.size(); ++column) {
    const std::vector<double>& amounts = (entries[column].*flows).amounts;
    double later = 0;
    for (std::size_t k = amounts.size(); k-- > 0;) {
      later += amounts[k];
      block_rows[first + k][column] = Real(k == 0 ? later : -later);
    }
  }
  return first;
}

template <class Real>
void PayoffTables<Real>::add_block(std::span<const Entry> entries, int spare) {
  Block& block = blocks.emplace_back(Block{
      .first = entries[0].flows.first,
      .last = entries.back().flows.last(),
      .rows = 0,
      .exercises =
          entries[0].exercise || entries[0].record ? static_cast<int>(exercises.size() + records.size()) : -1,
      .carriers = -1});
  block.rows = add_rows(block, entries, &Entry::flows);
  if (!entries[0].carrier.amounts.empty()) block.carriers = add_rows(block, entries, &Entry::carrier);
  for (const Entry& entry : entries) {
    option_terms.push_back(entry.terms);
    links.push_back(entry.links);
    if (entry.exercise) exercises.push_back(*entry.exercise);
    if (entry.record) records.push_back(*entry.record);
  }
  option_terms.resize(blocks.size() * block_size);
  links.resize(option_terms.size(), {spare, spare});
  exercises.resize(round_up<std::size_t>(exercises.size(), block_size));
  records.resize(round_up<std::size_t>(records.size(), block_size), {-1, 0, 0, 0, 0});
}

template struct PayoffTables<float>;
template struct PayoffTables<double>;

}  // namespace gridstride::finance::rates
