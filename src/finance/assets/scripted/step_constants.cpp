#include "finance/assets/scripted/step_constants.hpp"

#include "finance/assets/dynamics.hpp"
#include "finance/equity/model.hpp"

namespace gridstride::finance::assets {
namespace {

using script::Value;

constexpr std::size_t heston_constants = 13;

/// Returns the members of StepValues in their order.
std::array<double, heston_constants> step_numbers(const ModelTables<double>& tables,
                                                  const Scenario<double>& scenario, int n, bool is_heston) {
  const Step<double>& step = tables.steps[scenario.steps + n];
  if (!is_heston) return {step.root_length};
  const auto& [own, residual, root_residual] =
      tables.variance_rows[scenario.variance_rows + step.length_kind];
  return {step.root_length, own.decay,     own.inflow,      own.twice_spread_slope, own.twice_spread_base,
          own.xi,           own.leverage,  own.slope,       own.switch_level,       residual,
          root_residual,    scenario.lean, scenario.upright};
}

bool is_same(const Scenario<double>& a, const Scenario<double>& b) {
  return a.steps == b.steps && a.variance_rows == b.variance_rows && a.shift == b.shift;
}

}  // namespace

StepConstants::StepConstants(script::Graph& graph, const SteppedMarket& stepped,
                             const ModelTables<double>& tables)
    : graph_(graph), stepped_(stepped), tables_(tables) {
  find_differences();
  std::erase_if(differences_, [](const Difference& difference) {
    return !difference.by_paths && difference.sides[0].scenarios.begin()->second.shift != 0;
  });
  for (Difference& difference : differences_) {
    if (!difference.by_paths) difference.input = graph.input(difference.output);
  }
  for (const Difference& difference : differences_) {
    const auto& [place, scenario] = *difference.sides[0].scenarios.begin();
    if (scenario.shift == 0) continue;
    shifts_[{place, scenario.partner}] = add_constant(place, [partner = scenario.partner](const auto& other) {
      return other.partner == partner ? other.shift : 0;
    });
  }
}

void StepConstants::find_differences() {
  std::map<int, Scenario<double>> changed;
  Difference next{};
  for (const Scenario<double>& scenario : std::span(tables_.scenarios).subspan(stepped_.asset_count())) {
    changed[scenario.asset] = scenario;
    if (is_same(scenario, tables_.scenarios[scenario.asset])) changed.erase(scenario.asset);
    if (scenario.weight == 0) continue;
    next.sides.push_back({scenario.weight, changed});
    for (const auto& [place, own] : changed) {
      const HestonVariance* heston = stepped_.heston(place);
      next.by_paths = next.by_paths ||
                      (heston != nullptr && equity::has_infinite_variance_greeks(simulated_heston(*heston)));
    }
    next.output = scenario.output;
    if (next.output >= 0) differences_.push_back(std::exchange(next, {}));
  }
}

std::size_t StepConstants::add_constant(int place, std::function<double(const Scenario<double>&)> read) {
  const double own = read(tables_.scenarios[place]);
  Constant constant{place, std::move(read), graph_.constant(own), {}};
  for (const Difference& difference : differences_) {
    if (difference.by_paths || !difference.sides[0].scenarios.contains(place)) continue;
    double slope = 0;
    for (const Side& side : difference.sides)
      slope += side.weight * (constant.read(side.scenarios.at(place)) - own);
    if (slope != 0) constant.slopes.emplace_back(difference.input, graph_.constant(slope));
  }
  constants_.push_back(std::move(constant));
  return constants_.size() - 1;
}

Value StepConstants::tied(std::size_t constant) const {
  Value value = constants_[constant].value;
  for (const auto& [input, slope] : constants_[constant].slopes) value = tie(value, input, slope);
  return value;
}

StepValues StepConstants::at(int place, int step) {
  const int own = tables_.scenarios[place].steps + step;
  const int stretched =
      tables_.layout.ageing < 0 ? own : own + (stepped_.asset_count() * stepped_.timeline.steps());
  const bool is_heston = stepped_.heston(place) != nullptr;
  const auto [entry, is_new] = of_steps_.try_emplace(
      {place, tables_.steps[own].length_kind, tables_.steps[stretched].length_kind}, constants_.size());
  std::array<Value, heston_constants> v;
  for (std::size_t k = 0; k < (is_heston ? heston_constants : 1); ++k) {
    if (is_new) {
      add_constant(place, [this, step, is_heston, k](const auto& scenario) {
        return step_numbers(tables_, scenario, step, is_heston).at(k);
      });
    }
    v.at(k) = tied(entry->second + k);
  }
  return {v[0], {{v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]}, v[9], v[10]}, v[11], v[12]};
}

Value StepConstants::first_variance(int place) {
  return tied(add_constant(place, [](const auto& scenario) { return scenario.v0; }));
}

std::optional<Value> StepConstants::shift(int place, int partner) const {
  const auto found = shifts_.find({place, partner});
  return found == shifts_.end() ? std::nullopt : std::optional(constants_[found->second].value);
}

void StepConstants::add_differences(const script::SweptBook& book) {
  for (const Difference& difference : differences_) {
    if (!difference.by_paths) continue;
    for (const Side& side : difference.sides) {
      std::vector<std::pair<Value, Value>> changes;
      for (const Constant& constant : constants_) {
        if (const auto own = side.scenarios.find(constant.place); own != side.scenarios.end())
          changes.emplace_back(constant.value, graph_.constant(constant.read(own->second)));
      }
      const Value change = book.revalue(changes) - book.value;
      graph_.sum(graph_.constant(side.weight) * change, difference.output);
    }
  }
}

}  // namespace gridstride::finance::assets
