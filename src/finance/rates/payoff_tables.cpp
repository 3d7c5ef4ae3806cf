#include "finance/rates/payoff_tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>

#include "finance/rates/shock_directions.hpp"

namespace gridstride::finance::rates {
namespace {

/// Returns the opportunity's cash flows, minus the amounts that represent them on the grid.
CashFlows missed_flows(const Model& model, const ExerciseOpportunity& opportunity,
                       const GridCashFlows& spread) {
  CashFlows flows = opportunity.flows;
  for (int k = spread.first; k <= spread.last(); ++k) {
    if (const double amount = spread.amounts[k - spread.first]; amount != 0)
      flows.push_back({-amount, model.times[k]});
  }
  return flows;
}

/// Returns an opportunity's cash flows on the grid, which are worth on today's curve what the real ones are.
GridCashFlows grid_flows(const Problem& problem, const ExerciseOpportunity& opportunity) {
  GridCashFlows flows = spread_on_grid(problem.model.times, opportunity.flows);
  if (const auto& curve = problem.given.curve; curve && problem.model.dated)
    flows.amounts[0] += residual(*curve, problem.model, opportunity, flows);
  return flows;
}

/// Returns the forward three quarters of the way along a swap. With the first, it tells the curve's shape.
int far_forward(const GridCashFlows& flows) {
  return flows.first + (std::max(flows.last() - 1 - flows.first, 0) * 3 / 4);
}

template <class Real>
constexpr Real no_floor = -std::numeric_limits<Real>::infinity();

}  // namespace

double residual(const Curve& curve, const Model& model, const ExerciseOpportunity& opportunity,
                const GridCashFlows& spread) {
  return present_value(curve, missed_flows(model, opportunity, spread)) /
         curve.discount(model.times[spread.first]);
}

std::vector<double> residual_gradient(const Curve& curve, const Model& model,
                                      const ExerciseOpportunity& opportunity) {
  const GridCashFlows spread = spread_on_grid(model.times, opportunity.flows);
  const CashFlows missed = missed_flows(model, opportunity, spread);
  std::vector<double> gradient(curve.pillars().size());
  add_gradient(curve, missed, gradient);
  curve.add_log_gradient(model.times[spread.first], -present_value(curve, missed), gradient);
  const double lead = curve.discount(model.times[spread.first]);
  for (double& slope : gradient) slope /= lead;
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
                    .last_block = 0};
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
    if (k == 0 || observations[k - 1].opportunity != observation.opportunity) {
      flows = grid_flows(problem, position.opportunities[observation.opportunity]);
      alive_at_date = alive;
    }
    Entry& entry = points[observation.point].entries.emplace_back(
        Entry{.flows = flows,
              .terms = {.share = Real(observation.share),
                        .floor = position.exercise == Exercise::always ? no_floor<Real> : 0,
                        .weight = Real(position.notional / largest_notional)},
              .links = {.trade = trade, .residual = outputs + observation.opportunity}});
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
  const int factors = problem.model.factors;
  std::vector<GridCashFlows> flows;
  flows.reserve(position.opportunities.size());
  for (const ExerciseOpportunity& opportunity : position.opportunities)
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
    return std::pair(entry.flows.first, entry.exercise != nullptr);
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
void PayoffTables<Real>::add_block(std::span<const Entry> entries, int spare) {
  const Block block{.first = entries[0].flows.first,
                    .last = entries.back().flows.last(),
                    .rows = static_cast<int>(block_rows.size()),
                    .exercises = entries[0].exercise || entries[0].record
                                     ? static_cast<int>(exercises.size() + records.size())
                                     : -1};
  blocks.push_back(block);
  block_rows.resize(block.rows + 1 + block.last - block.first);
  for (std::size_t column = 0; column < entries.size(); ++column) {
    const Entry& entry = entries[column];
    double later = 0;
    for (std::size_t k = entry.flows.amounts.size(); k-- > 0;) {
      later += entry.flows.amounts[k];
      block_rows[block.rows + k][column] = Real(k == 0 ? later : -later);
    }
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
