#include "finance/lmm_payoffs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

namespace gridstride::finance {
namespace {

/// The right's flows, less those that stand for them on the grid.
Flows missed_flows(const Model& model, const Right& right, const GridFlows& spread) {
  Flows flows = right.flows;
  for (int k = spread.first; k <= spread.last(); ++k) {
    if (const double amount = spread.amounts[k - spread.first]; amount != 0)
      flows.push_back({-amount, model.times[k]});
  }
  return flows;
}

template <class Real>
constexpr Real no_floor = -std::numeric_limits<Real>::infinity();

}  // namespace

double residual(const Curve& curve, const Model& model, const Right& right, const GridFlows& spread) {
  return present_value(curve, missed_flows(model, right, spread)) / curve.discount(model.times[spread.first]);
}

std::vector<double> residual_gradient(const Curve& curve, const Model& model, const Right& right) {
  const GridFlows spread = spread_on_grid(model.times, right.flows);
  const Flows missed = missed_flows(model, right, spread);
  std::vector<double> gradient(curve.pillars().size());
  add_gradient(curve, missed, gradient);
  curve.add_log_gradient(model.times[spread.first], -present_value(curve, missed), gradient);
  const double lead = curve.discount(model.times[spread.first]);
  for (double& slope : gradient) slope /= lead;
  return gradient;
}

/// One observation of one right, on its way into a block.
template <class Real>
struct Payoffs<Real>::Entry {
  GridFlows flows;
  Holding<Real> holding;
  Links links;
  std::optional<Choice<Real>> choice;
};

/// What is decided after some number of steps.
template <class Real>
struct Payoffs<Real>::Point {
  std::map<int, std::vector<int>> trades_by_swap_end;
  std::vector<Entry> entries;
};

template <class Real>
Payoffs<Real>::Payoffs(const Problem& problem) : outputs(static_cast<int>(problem.book.size()) + 1) {
  const std::span<const Position> book = problem.book;
  const int spare = static_cast<int>(book.size());
  for (const Position& position : book)
    largest_notional = std::max(largest_notional, std::abs(position.notional));
  if (largest_notional == 0) largest_notional = 1;

  std::map<int, Point> points;
  for (int index = 0; index < spare; ++index) {
    gather_rights(problem, index, points);
    const auto& trade = book[index].on_grid;
    if (!trade) continue;
    if (!is_strip(trade->type)) points[trade->first].trades_by_swap_end[trade->last].push_back(index);
    for (int i = trade->first; is_strip(trade->type) && i < trade->last; ++i)
      points[i].trades_by_swap_end[i + 1].push_back(index);
  }

  for (auto& [point, decided] : points) {
    const int period = std::max(problem.timeline.period(point) - problem.timeline.linger(), 0);
    Fixture fixture{.period = period,
                    .previous = fixtures.empty() ? 0 : fixtures.back().period,
                    .first_swap = static_cast<int>(swaps.size()),
                    .last_swap = 0,
                    .first_block = static_cast<int>(blocks.size()),
                    .last_block = 0};
    int reach = 0;
    for (const auto& [end, trades] : decided.trades_by_swap_end) add_swap(book, reach = end, trades);
    for (const Entry& entry : decided.entries) reach = std::max(reach, entry.flows.last());
    add_blocks(decided.entries, spare);
    fixture.last_swap = static_cast<int>(swaps.size());
    fixture.last_block = static_cast<int>(blocks.size());
    fixtures.push_back(fixture);
    needs.push_back({.point = point, .reach = reach, .moving = reach > period + 1});
    decided = {};
  }
}

template <class Real>
void Payoffs<Real>::gather_rights(const Problem& problem, int trade, std::map<int, Point>& points) {
  const Position& position = problem.book[trade];
  const std::vector<Observation> observations = problem.timeline.observations(position);
  GridFlows flows{};
  int alive = 0;  // the path's slot for what is still held; slot 0 holds one
  int alive_at_date = 0;
  for (std::size_t k = 0; k < observations.size(); ++k) {
    const Observation& observation = observations[k];
    if (k == 0 || observations[k - 1].right != observation.right) {
      const Right& right = position.rights[observation.right];
      flows = spread_on_grid(problem.model.times, right.flows);
      if (const auto& curve = problem.given.curve; curve && problem.model.dated)
        flows.amounts[0] += residual(*curve, problem.model, right, flows);
      alive_at_date = alive;
    }
    Entry& entry = points[observation.point].entries.emplace_back(
        Entry{.flows = flows,
              .holding = {.share = Real(observation.share),
                          .floor = position.exercise == Exercise::always ? no_floor<Real> : 0,
                          .weight = Real(position.notional / largest_notional)},
              .links = {.trade = trade, .residual = outputs + observation.right},
              .choice = {}});
    if (position.exercise != Exercise::only_one) continue;
    decisions.all.push_back(
        {observation.share, k + 1 == observations.size() || observations[k + 1].right != observation.right});
    entry.choice = {.rule = position.rules.empty() ? ExerciseRule<Real>{} : position.rules[k].as<Real>(),
                    .date = alive_at_date,
                    .before = alive,
                    .after = static_cast<int>(decisions.all.size())};
    alive = static_cast<int>(decisions.all.size());
  }
  outputs += static_cast<int>(position.rights.size());
  decisions.starts.push_back(static_cast<int>(decisions.all.size()));
}

template <class Real>
void Payoffs<Real>::add_swap(std::span<const Position> book, int end, const std::vector<int>& trades) {
  const int first_claim = static_cast<int>(claims.size());
  for (const int index : trades) {
    const GridTrade trade = book[index].on_grid.value_or(GridTrade{});
    claims.push_back({.floating = Real(trade.direction),
                      .fixed = Real(-trade.direction * trade.strike),
                      .floor = trade.type == TradeType::swap ? no_floor<Real> : 0,
                      .weight = Real(book[index].notional / largest_notional)});
    claim_outputs.push_back(index);
  }
  // Padding pays nothing, into the spare output.
  claims.resize(round_up<std::size_t>(claims.size(), 4));
  claim_outputs.resize(claims.size(), static_cast<int>(book.size()));
  swaps.push_back({.end = end, .first_claim = first_claim, .last_claim = static_cast<int>(claims.size())});
}

template <class Real>
void Payoffs<Real>::add_blocks(std::vector<Entry>& entries, int spare) {
  const auto kind = [](const Entry& entry) { return std::pair(entry.flows.first, entry.choice.has_value()); };
  // Rights of a like length share a block. A Bermudan's all have one end, so they stay in order.
  std::ranges::stable_sort(entries, {},
                           [&](const Entry& entry) { return std::pair(kind(entry), entry.flows.last()); });
  for (auto first = entries.begin(); first != entries.end();) {
    // A block holds a trade once, so that no two lanes of a warp add to one output.
    auto last = first + 1;
    while (last != entries.end() && last - first < block_size && kind(*last) == kind(*first) &&
           std::none_of(
               first, last, [&](const Entry& entry) { return entry.links.trade == last->links.trade; })) {
      ++last;
    }
    add_block({first, last}, spare);
    first = last;
  }
}

template <class Real>
void Payoffs<Real>::add_block(std::span<const Entry> entries, int spare) {
  const Block block{.first = entries[0].flows.first,
                    .last = entries.back().flows.last(),
                    .rows = static_cast<int>(block_rows.size()),
                    .choices = entries[0].choice ? static_cast<int>(choices.size()) : -1};
  blocks.push_back(block);
  block_rows.resize(block.rows + 1 + block.last - block.first);
  for (std::size_t column = 0; column < entries.size(); ++column) {
    const Entry& entry = entries[column];
    double later = 0;
    for (std::size_t k = entry.flows.amounts.size(); k-- > 0;) {
      later += entry.flows.amounts[k];
      block_rows[block.rows + k][column] = Real(k == 0 ? later : -later);
    }
    holdings.push_back(entry.holding);
    links.push_back(entry.links);
    if (entry.choice) choices.push_back(*entry.choice);
  }
  holdings.resize(blocks.size() * block_size);
  links.resize(holdings.size(), {spare, spare});
  choices.resize(round_up<std::size_t>(choices.size(), block_size));
}

template struct Payoffs<float>;
template struct Payoffs<double>;

}  // namespace gridstride::finance
