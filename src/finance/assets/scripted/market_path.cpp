#include "finance/assets/scripted/market_path.hpp"

#include <set>

#include "finance/assets/dynamics.hpp"
#include "finance/assets/market.hpp"
#include "finance/assets/model_slopes.hpp"
#include "finance/assets/scripted/asset_steps.hpp"

namespace gridstride::finance::assets {
namespace {

using script::Observable;
using script::Value;

/// At most this many assets share a block of the graph. More would take too long to compile.
constexpr int assets_in_block = 4;

std::vector<int> observed_points(const Timeline& timeline, std::span<const script::Contract> trades) {
  std::set<int> points{0};
  for (const script::Contract& trade : trades) {
    for (const script::Event& event : trade.terms->events) points.insert(timeline.point_at(event.time));
  }
  return {points.begin(), points.end()};
}

class MarketPath final : public script::PathModel {
 public:
  MarketPath(const SteppedMarket& stepped, std::shared_ptr<const GreekRow> greeks,
             const script::PathSetting& setting)
      : stepped_(stepped),
        greek_row_(std::move(greeks)),
        graph_(setting.graph),
        draws_(setting.draws),
        all_greeks_(setting.greeks == Greeks::all),
        count_(stepped.asset_count()),
        points_(observed_points(stepped.timeline, setting.trades)),
        tables_(stepped, points_, setting.greeks, setting.first_output),
        constants_(graph_, stepped_, tables_),
        layout_(tables_.layout) {
    assets_.reserve(count_);
    for (int place = 0; place < count_; ++place)
      assets_.emplace_back(graph_, stepped_, tables_, constants_, place, setting.greeks);
    add_matrices();
  }

  void advance_to(double time) override {
    for (const int end = stepped_.timeline.point_at(time); point_ < end; ++point_) {
      for (int place = 0; place < count_; ++place) {
        if (place % assets_in_block == 0) graph_.cut();
        assets_[place].enter_segment(point_);
      }
      graph_.cut();
      step(point_);
    }
  }

  Value observe(const Observable& observable) override {
    const auto [kind, time, asset, start, end] = observable;
    if (kind == Observable::Kind::spot) return price(stepped_.timeline.place_of(asset));
    const Value ratio = deflator(end) / deflator(start);
    if (kind == Observable::Kind::bond) return ratio;
    if (kind == Observable::Kind::rate) return (reciprocal(ratio) - 1) * graph_.constant(1 / (end - start));
    Value annuity = 0;
    for (int years = 0; end - years > start + 1e-9; ++years)
      annuity = fma(graph_.constant(std::min(end - years - start, 1.0)), deflator(end - years), annuity);
    return (deflator(start) - deflator(end)) / annuity;
  }

  Value deflator(double paid) override {
    const Value discount = graph_.constant(std::exp(log_discount(stepped_.market, paid)));
    if (paid == 0 || !graph_.has_adjoint()) return discount;
    const auto [entry, is_new] = discount_outputs_.try_emplace(paid, layout_.end);
    if (is_new) layout_.payments.push_back({std::exchange(layout_.end, layout_.end + 2), paid, paid});
    return tie(discount, graph_.input(entry->second), discount);
  }

  std::vector<Value> state(const script::Terms& terms) override {
    constexpr std::size_t most_listed = 3;
    std::vector<Value> levels;
    std::vector<Value> variances;
    for (const int asset : terms.assets) {
      const int place = stepped_.timeline.place_of(asset);
      levels.push_back(price(place) * graph_.constant(1 / stepped_.asset(place).spot));
      if (stepped_.heston(place) != nullptr)
        variances.push_back(Lanes<Value>::sqrt(assets_[place].variance() + 1e-6));
    }
    std::vector<Value> variables = levels.size() > 1 ? ranked(levels, variances) : std::vector<Value>();
    if (levels.size() > most_listed) return variables;
    variables.resize(std::min(variables.size(), levels.size() - 1));
    variables.insert(variables.end(), levels.begin(), levels.end());
    variables.insert(variables.end(), variances.begin(), variances.end());
    return variables;
  }

  void add_greeks(const script::SweptBook& book) override {
    for (int i = 0; i < count_; ++i, graph_.cut()) {
      graph_.sum(assets_[i].score, tables_.assets[i].output + score);
      for (int j = 0; j < count_; ++j, graph_.cut())
        graph_.sum(book.adjoint.of(assets_[i].by_start) * assets_[j].score,
                   layout_.gammas + (i * count_) + j);
    }
    add_gammas_today(book);
    constants_.add_differences(book);
  }

  [[nodiscard]] int end_of_outputs() const override { return layout_.end; }

  [[nodiscard]] script::GreekMap greek_map(double largest_notional) const override {
    return [stepped = stepped_, row = greek_row_, layout = layout_, largest_notional](const auto& sums,
                                                                                      int threads) {
      return greeks_from(stepped, *row, layout, largest_notional, sums, threads);
    };
  }

 private:
  void add_matrices() {
    const Correlation& correlation = stepped_.correlation;
    for (int k = 0; k < count_ * count_; ++k) {
      const int i = k / count_;
      const int j = k % count_;
      cholesky_.push_back(k == 0 ? 1 : graph_.constant(correlation.cholesky[k]));
      dual_.push_back(count_ == 1 ? 1 : graph_.constant(correlation.dual[k]));
      double inverse = 0;
      for (int m = 0; m < count_; ++m)
        inverse += correlation.dual[(i * count_) + m] * correlation.dual[(j * count_) + m];
      inverse_.push_back(graph_.constant(inverse));
      // A pair's risk comes from each asset that takes Euler's steps, or else from the first.
      const bool gives_risk = stepped_.heston(i) == nullptr || (i < j && stepped_.heston(j) != nullptr);
      const bool is_input = all_greeks_ && i != j && gives_risk && !constants_.shift(i, j);
      by_correlation_.push_back(is_input ? graph_.input(layout_.correlations + k) : 0);
    }
  }

  [[nodiscard]] Value product(const std::vector<Value>& matrix, int row, std::span<const Value> vector,
                              int first, int end) const {
    Value sum = 0;
    for (int j = first; j < end; ++j) sum = fma(matrix[(row * count_) + j], vector[j], sum);
    return sum;
  }

  /// A rise in an asset's correlation with another adds the other's dual to its draw. This returns a zero
  /// with those derivatives.
  [[nodiscard]] Value through_correlations(int place, std::span<const Value> duals) const {
    Value zero = 0;
    for (int j = 0; j < count_; ++j) zero = tie(zero, by_correlation_[(place * count_) + j], duals[j]);
    return zero;
  }

  void step(int n) {
    std::vector<Value> independent(stepped_.factors());
    for (Value& draw : independent) draw = draws_.next();
    std::vector<Value> normals(count_);
    std::vector<Value> duals(count_);
    for (int i = 0; i < count_ && graph_.has_adjoint(); ++i)
      duals[i] = product(dual_, i, independent, i, count_);
    for (int i = 0; i < count_; ++i) normals[i] = product(cholesky_, i, independent, 0, i + 1);
    if (count_ <= assets_in_block && stepped_.factors() == count_) {
      step_together(n, normals, duals);
      return;
    }

    // Each asset has a block of its own, so that all of one kind share their code.
    std::vector<Value> by_correlations(count_);
    for (int i = 0; i < count_; ++i) {
      by_correlations[i] = through_correlations(i, duals);
      for (int j = 0; j < count_ && all_greeks_; ++j) {
        if (const auto shift = constants_.shift(i, j)) normals[i] = fma(*shift, duals[j], normals[i]);
      }
    }
    for (int i = 0; i < count_; ++i) {
      graph_.cut();
      if (stepped_.heston(i) == nullptr) {
        assets_[i].euler_step(n, normals[i], duals[i]);
        assets_[i].finish_euler_step(n, by_correlations[i]);
      } else {
        assets_[i].heston_step(n, normals[i], independent[tables_.assets[i].own_factor], duals[i],
                               by_correlations[i]);
      }
    }
  }

  /// The adjoint finds the draws of a few assets again from their Euler steps, so only their states are
  /// taped.
  void step_together(int n, std::vector<Value>& normals, std::vector<Value>& duals) {
    for (int i = 0; i < count_; ++i) normals[i] = assets_[i].euler_step(n, normals[i], duals[i]);
    for (int i = 0; i < count_ && all_greeks_; ++i) duals[i] = product(inverse_, i, normals, 0, count_);
    for (int i = 0; i < count_; ++i) assets_[i].finish_euler_step(n, through_correlations(i, duals));
  }

  Value price(int place) {
    if (point_ == 0) return assets_[place].price_today;
    const auto date = std::ranges::lower_bound(points_, point_) - points_.begin();
    return assets_[place].price(point_ - 1, tables_.levels[(date * count_) + place]);
  }

  /// Returns the best level, the worst, the second best, the second worst and their mean. If each asset has a
  /// variance, those of the best and the worst follow.
  std::vector<Value> ranked(const std::vector<Value>& levels, const std::vector<Value>& variances) {
    const bool with_variances = variances.size() == levels.size();
    std::vector<Value> found{levels[0], levels[0], 0, graph_.constant(1e18), levels[0]};
    if (with_variances) found.insert(found.end(), 2, variances[0]);
    for (std::size_t k = 1; k < levels.size(); ++k) {
      if (with_variances) {
        found[5] = select(greater(levels[k], found[0]), variances[k], found[5]);
        found[6] = select(greater(found[1], levels[k]), variances[k], found[6]);
      }
      found[2] = maximum(found[2], minimum(found[0], levels[k]));
      found[3] = minimum(found[3], maximum(found[1], levels[k]));
      found[0] = maximum(found[0], levels[k]);
      found[1] = minimum(found[1], levels[k]);
      found[4] += levels[k];
    }
    return found;
  }

  /// A script that reads today's price depends on it twice: directly, and through the path. The mixed part of
  /// its gamma is the direct delta times the score, and the direct part is a second difference.
  void add_gammas_today(const script::SweptBook& book) {
    std::vector<int> read;
    std::vector<double> moves(count_);
    for (int place = 0; place < count_; ++place) {
      if (book.adjoint.of(assets_[place].by_price_today).is(0)) continue;
      read.push_back(place);
      const Asset& asset = stepped_.asset(place);
      const double time = stepped_.timeline.time(stepped_.first_period(place));
      moves[place] =
          asset.spot * std::clamp(book.bandwidth * std::sqrt(typical_variance(asset, time)), 2e-3, 0.1);
    }
    if (read.empty()) return;
    layout_.gammas_today = std::exchange(layout_.end, layout_.end + (count_ * count_));
    const auto add = [&](int i, int j, const Value& value, double factor) {
      graph_.sum(value * graph_.constant(factor), layout_.gammas_today + (i * count_) + j);
      graph_.cut();
    };
    const auto second_difference = [&](int i, int j) {
      Value sum = 0;
      for (const double side : {-1, 1}) {
        std::vector<std::pair<Value, Value>> changes;
        for (const int place : {i, j})
          changes.emplace_back(assets_[place].price_today,
                               graph_.constant(stepped_.asset(place).spot + (side * moves[place])));
        sum += book.revalue(changes) - book.value;
      }
      return sum;
    };
    std::vector<Value> own(count_);
    for (const int i : read) {
      own[i] = second_difference(i, i);
      add(i, i, own[i], 1 / (moves[i] * moves[i]));
      for (int j = 0; j < count_; ++j) {
        add(i, j, book.adjoint.of(assets_[i].by_price_today) * assets_[j].score,
            (i == j ? 2 : 1) / Carry(stepped_.market, stepped_.asset(j)).pure_spot());
        if (j < i && moves[j] > 0)
          add(i, j, second_difference(i, j) - own[i] - own[j], 0.5 / (moves[i] * moves[j]));
      }
    }
  }

  SteppedMarket stepped_;
  std::shared_ptr<const GreekRow> greek_row_;
  script::Graph& graph_;
  script::DrawStream& draws_;
  bool all_greeks_;
  int count_;
  std::vector<int> points_;
  ModelTables<double> tables_;
  StepConstants constants_;
  /// It is that of the tables, with more outputs.
  ModelLayout layout_;
  std::vector<AssetSteps> assets_;
  /// Each is [asset][asset]. The third is the inverse of the correlation matrix, and the last has inputs.
  std::vector<Value> cholesky_;
  std::vector<Value> dual_;
  std::vector<Value> inverse_;
  std::vector<Value> by_correlation_;
  std::map<double, int> discount_outputs_;
  int point_ = 0;
};

class ScriptMarket final : public script::Market {
 public:
  ScriptMarket(const SteppedMarket& stepped, std::shared_ptr<const GreekRow> greeks)
      : stepped_(stepped), greeks_(std::move(greeks)) {}

  [[nodiscard]] std::unique_ptr<script::PathModel> path(const script::PathSetting& setting) const override {
    return std::make_unique<MarketPath>(stepped_, greeks_, setting);
  }
  [[nodiscard]] std::vector<double> step_lengths() const override { return stepped_.step_lengths(); }
  [[nodiscard]] std::vector<double> factor_variances() const override { return stepped_.factor_variances(); }
  [[nodiscard]] double discount(double time) const override {
    return std::exp(log_discount(stepped_.market, time));
  }
  [[nodiscard]] std::optional<Date> today() const override { return stepped_.market.date; }

 private:
  SteppedMarket stepped_;
  std::shared_ptr<const GreekRow> greeks_;
};

}  // namespace

std::unique_ptr<script::Market> market_for_scripts(const SteppedMarket& stepped,
                                                   std::shared_ptr<const GreekRow> greeks) {
  return std::make_unique<ScriptMarket>(stepped, std::move(greeks));
}

}  // namespace gridstride::finance::assets
