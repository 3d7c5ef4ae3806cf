#include "finance/exposure/training.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "finance/exercise/regression.hpp"
#include "finance/exposure/closeout_fit.hpp"
#include "finance/exposure/prospect_fit.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::exposure {
namespace {

std::vector<View> views_of(const HeldSet& set, const Pooling& pooling) {
  std::vector<View> views{{std::vector<bool>(set.holdings.size(), true)}};
  View old = views[0];
  std::vector<std::size_t> proposed;
  for (std::size_t h = 0; h < set.holdings.size(); ++h) {
    old.includes[h] = !pooling.is_new(set.holdings[h]->trades[0]);
    if (!old.includes[h]) proposed.push_back(h);
  }
  if (proposed.size() == 1) old.new_trade = set.holdings[proposed[0]]->trades[0];
  if (!proposed.empty()) views.push_back(old);
  for (std::size_t k = 0; k < proposed.size() && proposed.size() > 1; ++k) {
    views.push_back({old.includes, set.holdings[proposed[k]]->trades[0]});
    views.back().includes[proposed[k]] = true;
  }
  return views;
}

/// An anchor is the first of the times after each rise of a tenth in the time from today.
bool is_anchor(std::span<const double> times, std::size_t k) {
  const auto rises = [](double time) { return std::floor(std::log(time) / std::log(1.1)); };
  return k < 2 || rises(times[k]) > rises(times[k - 1]);
}

/// Writes one netting set into the training graph, and then learns from its samples.
class SetTrainer {
 public:
  SetTrainer(Scenario& scenario, Recorder& record, const HeldSet& set, const Pooling& pooling) : set_(set) {
    fits.views = views_of(set, pooling);
    std::vector<HoldingPath> paths;
    for (const auto& holding : set.holdings)
      record_holding(paths.emplace_back(holding->write(scenario, {})), record);
    const auto times = static_cast<int>(set.schedule.times.size());
    states_.resize(times);
    for (int k = 0; k < times; ++k) {
      deflators_.push_back(states_[k].deflator = record(scenario.deflator(set.schedule.times[k])));
      for (const Value& variable : guiding_variables(paths, k).value_or(std::span<const Value>()))
        states_[k].variables.push_back(record(variable));
    }
    for (const auto& [holding, number, samples] : prospects_) {
      for (std::size_t k = 0; k < samples.outlooks.size(); ++k) {
        std::vector<int>& are_open = states_[k].are_open;
        if (std::ranges::count(are_open, samples.outlooks[k].is_open) == 0)
          are_open.push_back(samples.outlooks[k].is_open);
      }
    }
    for (const View& view : fits.views) {
      std::vector<int>& owed = owed_.emplace_back();
      std::vector<int>& paid = views_.emplace_back().paid;
      for (int k = 0; k < times; ++k) {
        owed.push_back(
            record(sum_over(view, scenario.draft.graph, [&](std::size_t h) { return paths[h].owed[k]; })));
        if (set.suspends_payments())
          paid.push_back(
              record(sum_over(view, scenario.draft.graph, [&](std::size_t h) { return paths[h].paid[k]; })));
      }
    }
  }

  [[nodiscard]] std::size_t prospect_count() const { return prospects_.size(); }
  [[nodiscard]] ProspectFit fit(const script::SampleTable& table, std::size_t prospect) const {
    return fit_prospect(table, prospects_[prospect].samples, deflators_);
  }

  /// `fitted` has what fit() returned for some prospects, from number `first` on. All must come in order, and
  /// with the last this completes `fits`.
  void take(const script::SampleTable& table, std::size_t first, std::span<ProspectFit> fitted,
            double quantile, int threads) {
    for (std::size_t v = 0; v < views_.size(); ++v) {
      std::vector<Samples>& values = views_[v].values;
      values.resize(states_.size());
      runtime::share_each(threads, std::ssize(values), [&](std::int64_t k) {
        if (first == 0) values[k] = table.column(owed_[v][k]);
        for (std::size_t p = 0; p < fitted.size(); ++p) {
          if (fits.views[v].includes[prospects_[first + p].holding] && k < std::ssize(fitted[p].values))
            std::ranges::transform(values[k], fitted[p].values[k], values[k].begin(), std::plus{});
        }
      });
    }
    for (std::size_t p = 0; p < fitted.size(); ++p)
      fits.outlooks[prospects_[first + p].holding][prospects_[first + p].number] = std::move(fitted[p].fits);
    if (first + fitted.size() < prospects_.size()) return;
    for (std::size_t v = 0; v < views_.size(); ++v)
      fit_closeouts(table, set_, states_, views_[v], v, quantile, threads, fits);
    views_.clear();
    runtime::share_each(threads, std::ssize(margins_), [&](std::int64_t k) {
      const auto [holding, group, jump, sample] = margins_[k];
      Samples margins = table.column(sample);
      margins.resize(scale_paths);
      fits.margin_scales[holding][group][jump] = margin_scale(std::move(margins), script::Jump::Side::across);
    });
  }

  SetFits fits;

 private:
  struct PlacedProspect {
    std::size_t holding;
    std::size_t number;
    ProspectSamples samples;
  };
  struct PlacedMargin {
    std::size_t holding;
    std::size_t group;
    std::size_t jump;
    int sample;
  };

  void record_holding(const HoldingPath& path, Recorder& record) {
    const std::size_t holding = fits.outlooks.size();
    fits.outlooks.emplace_back(path.prospects.size());
    for (std::size_t p = 0; p < path.prospects.size(); ++p) {
      ProspectSamples samples{{}, record(path.prospects[p].total)};
      const std::vector<Outlook>& outlooks = path.prospects[p].outlooks;
      for (std::size_t k = 0, anchor = 0; k < outlooks.size(); ++k) {
        const Outlook& outlook = outlooks[k];
        OutlookSamples& own =
            samples.outlooks.emplace_back(OutlookSamples{record(outlook.is_open), record(outlook.decided)});
        std::ranges::transform(outlook.variables, std::back_inserter(own.variables), std::ref(record));
        std::ranges::transform(outlook.flags, std::back_inserter(own.flags), std::ref(record));
        const std::vector<double>& times = set_.schedule.times;
        own.is_anchor = is_anchor(times, k);
        while (anchor <= k || (anchor < outlooks.size() && !is_anchor(times, anchor))) ++anchor;
        own.shocks =
            record.shocks(times[k], anchor < outlooks.size() ? times[anchor] : path.prospects[p].end);
        // Near an option's expiry, its value bends within this many standard deviations of its underlying.
        const double bend = std::sqrt((path.prospects[p].end - times[k]) / std::max(times[k], instant));
        own.fineness = static_cast<int>(std::clamp(1.2 / bend, 1.0, 6.0));
      }
      prospects_.push_back({holding, p, std::move(samples)});
    }
    std::vector<std::vector<double>>& scales = fits.margin_scales.emplace_back();
    for (const JumpGroup& group : path.jump_groups) {
      for (std::size_t k = 0; k < group.jumps.size() && group.keeps_price; ++k)
        margins_.push_back({holding, scales.size(), k, record(group.jumps[k].margin)});
      scales.push_back(group.keeps_price ? std::vector<double>(group.jumps.size()) : group.scales);
    }
  }

  const HeldSet& set_;
  std::vector<PlacedProspect> prospects_;
  std::vector<PlacedMargin> margins_;
  std::vector<SetStateSamples> states_;
  std::vector<int> deflators_;
  /// These two have an entry for each view. The first has the samples of HoldingPath::owed.
  std::vector<std::vector<int>> owed_;
  std::vector<ViewSamples> views_;
};

}  // namespace

std::optional<std::span<const Value>> guiding_variables(std::span<const HoldingPath> holdings, int time) {
  constexpr std::size_t most = 3;
  const Prospect* longest = nullptr;
  for (const HoldingPath& holding : holdings) {
    for (const Prospect& prospect : holding.prospects) {
      if (longest == nullptr || prospect.outlooks.size() > longest->outlooks.size()) longest = &prospect;
    }
  }
  if (longest == nullptr || time >= std::ssize(longest->outlooks)) return std::nullopt;
  const std::span variables = longest->outlooks[time].variables;
  return variables.first(std::min(variables.size(), most));
}

Simulation training_for(const Simulation& run) {
  constexpr std::int64_t long_run = 1 << 17;
  Simulation training = training_simulation(run, 1);
  training.precision = Precision::f32;
  const std::int64_t paths =
      run.target_error ? long_run : std::clamp(run.paths.value_or(long_run), long_run / 16, long_run);
  const auto wanted = static_cast<std::uint64_t>(training.paths.value_or(0) * paths / long_run);
  training.paths = std::max<std::int64_t>(static_cast<std::int64_t>(std::bit_floor(wanted)), scale_paths);
  return training;
}

int Recorder::operator()(const Value& value) {
  const int node = draft_.graph.resolved(draft_.graph.node_of(value));
  const auto [entry, is_new] = samples_.try_emplace(node);
  if (is_new) {
    draft_.graph.cut();
    entry->second = draft_.record({draft_.graph, node});
    draft_.graph.cut();
  }
  return entry->second;
}

const std::vector<int>& Recorder::shocks(double from, double to) {
  if (step_ends_.empty()) {
    step_ends_ = draft_.market.step_lengths();
    std::partial_sum(step_ends_.begin(), step_ends_.end(), step_ends_.begin());
  }
  const int first = first_from(step_ends_, from + (2 * instant));
  const int end = first_from(step_ends_, to + (2 * instant));
  const auto [entry, is_new] = shocks_.try_emplace({first, end});
  if (!is_new || first == end) return entry->second;
  const auto start_of = [&](int step) { return step == 0 ? 0 : step_ends_[step - 1]; };
  const auto factors = static_cast<int>(draft_.market.factor_variances().size());
  script::Graph& graph = draft_.graph;
  if (motions_.empty()) motions_.resize(factors);
  for (int k = static_cast<int>(motions_.size()) - factors; k < end * factors; ++k, graph.cut()) {
    const Value root = graph.constant(std::sqrt(start_of((k / factors) + 1) - start_of(k / factors)));
    motions_.push_back(fma(root, graph.add(script::Op::draw, 0, 0, k), motions_[k]));
  }
  for (int k = 0; k < factors; ++k) {
    const Value move = motions_[(end * factors) + k] - motions_[(first * factors) + k];
    entry->second.push_back((*this)(move * graph.constant(1 / std::sqrt(start_of(end) - start_of(first)))));
  }
  return entry->second;
}

script::SampleTable Recorder::run(const runtime::Resources& resources, const Simulation& training,
                                  const TrainingWatch& watch) const {
  // The samples usually take at most 128 MB, or more if there are more than the default training paths. They
  // may take eight times that before the paths fall below 4,096.
  constexpr std::int64_t few_paths = 4096;
  const std::int64_t wanted = training.paths.value_or(0);
  const std::int64_t usual = std::max<std::int64_t>(1024 * wanted, std::int64_t{1} << 25U);
  const auto fitting = [&](std::int64_t samples) {
    return static_cast<std::int64_t>(
        std::bit_floor<std::uint64_t>(samples / std::max(draft_.sample_count, 1)));
  };
  const std::int64_t paths = std::clamp(std::max(fitting(usual), std::min(few_paths, fitting(8 * usual))),
                                        std::int64_t{scale_paths}, wanted);
  return {resources, draft_, training, static_cast<int>(paths), watch.callback(), compiling_patience};
}

std::vector<SetFits> train(const runtime::Resources& resources, const Portfolio& portfolio,
                           const Pooling& pooling, double quantile, const Simulation& simulation,
                           const TrainingWatch& watch) {
  Simulation training = training_for(simulation);
  std::unique_ptr<Scenario> scenario = portfolio.scenario(training, {});
  Recorder record(scenario->draft);
  std::vector<SetTrainer> trainers;
  // Each job is a set and one of its prospects. A set with none has one job all the same.
  std::vector<std::pair<std::size_t, std::size_t>> jobs;
  bool regresses = false;
  for (const HeldSet& set : portfolio.sets) {
    watch(0);
    const std::size_t count = trainers.emplace_back(*scenario, record, set, pooling).prospect_count();
    regresses = regresses || count > 0;
    for (std::size_t p = 0; p < std::max<std::size_t>(count, 1); ++p)
      jobs.emplace_back(trainers.size() - 1, p);
  }
  // The levels around the quantiles need few paths.
  if (!regresses) training.paths = std::min<std::int64_t>(training.paths.value_or(0), training_unit);
  const script::SampleTable table = record.run(resources, training, watch.part(0, 0.3));
  scenario.reset();

  // The prospects go in waves, since the values of all at once could take much memory.
  const std::size_t wave = std::size_t{4} * resources.threads;
  for (std::size_t first = 0; first < jobs.size(); first += wave) {
    watch(0.3 + (0.7 * static_cast<double>(first) / static_cast<double>(jobs.size())));
    const std::span own = std::span(jobs).subspan(first, std::min(wave, jobs.size() - first));
    std::vector<ProspectFit> fitted(own.size());
    // A set's first prospect is usually its longest, so those start first.
    std::vector<std::size_t> order(own.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t k) { return own[k].second; });
    runtime::share_each(resources.threads, std::ssize(own), [&](std::int64_t turn) {
      const auto [set, prospect] = own[order[turn]];
      if (trainers[set].prospect_count() > 0) fitted[order[turn]] = trainers[set].fit(table, prospect);
    });
    for (std::size_t k = 0; k < own.size();) {
      SetTrainer& trainer = trainers[own[k].first];
      const std::size_t count = std::min(trainer.prospect_count() - own[k].second, own.size() - k);
      trainer.take(table, own[k].second, std::span(fitted).subspan(k, count), quantile, resources.threads);
      k += std::max<std::size_t>(count, 1);
    }
  }
  std::vector<SetFits> fits(trainers.size());
  std::ranges::transform(trainers, fits.begin(), [](SetTrainer& trainer) { return std::move(trainer.fits); });
  return fits;
}

}  // namespace gridstride::finance::exposure
