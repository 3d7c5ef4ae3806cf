#include "finance/rates/fit/smile_fit.hpp"

#include <algorithm>

#include "finance/marks/swaption_cube.hpp"
#include "finance/rates/fit/model_formula.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "gridstride/error.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::rates {
namespace {

constexpr double per_bp = 1e4;
/// The weights of the fit are those for a market of this volatility, so that they do not move with the
/// quotes.
constexpr double typical_volatility = 0.009;

/// A parameter is the logistic of an unknown, which keeps it within bounds.
struct Bounds {
  double low;
  double high;
  double typical;
  /// A step this large between neighbouring times costs as much as missing one quote by 1 bp.
  double step;

  [[nodiscard]] Active value(const Active& unknown) const {
    return low + ((high - low) / (1 + exp_of(-unknown)));
  }
  [[nodiscard]] double unknown(double value) const {
    const double share = std::clamp((value - low) / (high - low), 1e-15, 1 - 1e-15);
    return std::log(share / (1 - share));
  }
};

/// A forward's displacement must stay well below 1 / accrual, or its discount factor could turn negative.
Bounds skew_bounds(double accrual) {
  const double least = std::max(0.5, 2 * accrual);
  return {least, least + 50, least + 5, 2};
}
constexpr Bounds variance_bounds{0.01, 3, 0.6, 0.2};

/// The fit takes strikes up to 200 bp from the money, and for short expiries as many typical deviations.
bool is_fitted(const SwaptionQuote& quote) {
  return std::abs(quote.offset) <= std::min(0.02, 2.5 * typical_volatility * std::sqrt(quote.expiry)) + 1e-9;
}

/// Short expiries and the longest swaps matter little to what is simulated, and would pull the fit from the
/// rest.
double weight_of(const SwaptionQuote& quote) {
  return is_liquid(quote) ? 1 : 0.05;
}

/// Returns the deviation to give a shape, for its option at the money to have the quoted one.
Active matched_deviation(const SmileShape& shape, const Active& quoted) {
  const Active target = bachelier(0, quoted);
  const SmileShape fixed{shape.skew.value, shape.dispersion.value};
  double deviation = quoted.value;
  double slope = 1;
  for (int iteration = 0; iteration < 20; ++iteration) {
    Tape tape(1);
    const Active value = fixed.time_value(0, tape.input(0, deviation));
    tape.add(value);
    slope = tape.take_gradient()[0];
    const double step = std::min((target.value - value.value) / slope, deviation);
    deviation += step;
    if (std::abs(step) < 1e-9 * deviation) break;
  }
  return implicit_root(deviation, shape.time_value(0, deviation) - target, slope);
}

/// The equations of the fit. They are the normal equations of least squares, but with each miss weighted by
/// the slope that it typically has by a parameter, in place of its own. So their derivatives, which give the
/// risk, need no second derivatives of the formula.
class SmileEquations {
 public:
  SmileEquations(MarketTape& market, const LiborMarketModel& model, const Calibration& fit, int threads)
      : fit_(fit), threads_(threads), accrual_(model.accrual.at(0)), skew_count_(fit.skew.values.size()) {
    const Calendar calendar(market.curve());
    for (const auto& [terms, quotes] : cube_nodes(fit)) {
      if (!quotes.at_the_money || quotes.smile.empty()) continue;
      const SwaptionQuote& quote = fit.quotes[*quotes.at_the_money];
      Node node{quote, calendar.time(calendar.expiry({quote.expiry})), inputs.size()};
      const std::vector<SmilePoint> points = smile_points(market, fit, quotes, node.time);
      inputs.push_back(
          std::ranges::find(points, 0, [](const auto& point) { return point.moneyness.value; })->deviation);
      // A displacement that the model gives has a skew that depends on the rate.
      const double start = node.time;
      const Active rate =
          exp_of(log_of(market.discount(start) / market.discount(start + quote.tenor)) / quote.tenor) - 1;
      inputs.push_back(skew_count_ == 0 ? 1 / (rate + model.displacement) : Active(0));
      for (const auto& [moneyness, deviation] : points) {
        if (moneyness.value == 0 || !is_fitted({quote.expiry, quote.tenor, 0, moneyness.value})) continue;
        node.offsets.push_back(moneyness.value);
        inputs.push_back(deviation);
      }
      if (!node.offsets.empty()) nodes_.push_back(with_typical_slopes(std::move(node)));
    }
  }

  [[nodiscard]] bool empty() const { return nodes_.empty(); }
  [[nodiscard]] Bounds bounds(std::size_t parameter) const {
    return parameter < skew_count_ ? skew_bounds(accrual_) : variance_bounds;
  }

  [[nodiscard]] Actives parameters(const Actives& unknowns) const {
    Actives values;
    for (const Active& unknown : unknowns) values.push_back(bounds(values.size()).value(unknown));
    return values;
  }

  Actives operator()(const Actives& given, const Actives& unknowns) const {
    const Actives values = parameters(unknowns);
    Actives sums = penalties(unknowns, values);
    const std::vector<Actives> shapes = shapes_of(given, values);
    std::vector<std::vector<Linearised>> found(nodes_.size());
    runtime::share_each(threads_, std::ssize(nodes_),
                        [&](std::int64_t n) { found[n] = deviations_of(nodes_[n], shapes[n]); });
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      const Node& node = nodes_[n];
      const Actives matched{shapes[n][0], shapes[n][1], found[n][0].of(shapes[n])};
      Active tilt;
      Active bend;
      for (std::size_t k = 0; k < node.offsets.size(); ++k) {
        const double offset = node.offsets[k];
        const Active own = found[n][1 + k].of(matched);
        const Active miss =
            (own - given[node.inputs + 2 + k]) * (weight_of(node.quote) * per_bp / std::sqrt(node.time));
        const double z_squared = offset * offset / (typical_volatility * typical_volatility * node.time);
        tilt += miss * (per_bp * typical_volatility * offset / 2);
        bend += miss * (per_bp * typical_volatility * z_squared / (8 + z_squared));
      }
      for (std::size_t p = 0; p < sums.size(); ++p) {
        if (node.slopes[p] != 0) sums[p] += node.slopes[p] * (p < skew_count_ ? tilt : bend);
      }
    }
    return sums;
  }

  /// For each node, these are its deviation at the money, its skew if that is given, and its other
  /// deviations.
  Actives inputs;

 private:
  struct Node {
    SwaptionQuote quote;
    double time;
    /// This is the position of its first input.
    std::size_t inputs;
    std::vector<double> offsets{};
    /// These are the typical slopes of its skew by the skews, and of its dispersion by the volatilities of
    /// variance.
    std::vector<double> slopes{};
  };

  [[nodiscard]] Active skew_of(const Node& node, const Actives& values) const {
    return swap_skew(fit_, std::span(values).first(skew_count_), accrual_, node.time,
                     node.time + node.quote.tenor);
  }

  /// Returns each node's skew, its dispersion, and its quoted deviation at the money.
  [[nodiscard]] std::vector<Actives> shapes_of(const Actives& given, const Actives& values) const {
    std::vector<Actives> shapes;
    shapes.reserve(nodes_.size());
    std::map<double, Active> dispersions;
    for (const Node& node : nodes_) {
      const auto [dispersion, is_new] = dispersions.try_emplace(node.time);
      if (is_new)
        dispersion->second = variance_dispersion(fit_, std::span(values).subspan(skew_count_), node.time);
      shapes.push_back({skew_count_ == 0 ? given[node.inputs + 1] : skew_of(node, values), dispersion->second,
                        given[node.inputs]});
    }
    return shapes;
  }

  /// Returns the matched deviation as a function of a node's shape. The deviations at its offsets follow, as
  /// functions of the shape with the matched deviation in place of the quoted one.
  static std::vector<Linearised> deviations_of(const Node& node, const Actives& shape) {
    std::array point{shape[0].value, shape[1].value, shape[2].value};
    std::vector<Linearised> found;
    found.reserve(1 + node.offsets.size());
    found.emplace_back(point, [](const Actives& x) { return matched_deviation({x[0], x[1]}, x[2]); });
    point[2] = found[0].value;
    for (const double offset : node.offsets) {
      found.emplace_back(point, [&](const Actives& x) {
        return implied_deviation(offset, SmileShape{x[0], x[1]}.time_value(offset, x[2]));
      });
    }
    return found;
  }

  [[nodiscard]] Node with_typical_slopes(Node node) const {
    Actives typical(skew_count_ + fit_.variance_volatility.values.size());
    Tape tape(typical.size());
    for (std::size_t p = 0; p < typical.size(); ++p) typical[p] = tape.input(p, bounds(p).typical);
    tape.add((skew_count_ == 0 ? Active(0) : skew_of(node, typical)) +
             variance_dispersion(fit_, std::span(typical).subspan(skew_count_), node.time));
    node.slopes = tape.take_gradient();
    return node;
  }

  /// Returns the gradient of the penalties: one on steps in time, and a slight barrier at the bounds.
  [[nodiscard]] Actives penalties(const Actives& unknowns, const Actives& values) const {
    Actives sums(values.size());
    for (std::size_t p = 0; p < values.size(); ++p) {
      const Bounds own = bounds(p);
      const Active odds = exp_of(unknowns[p] - own.unknown(own.typical));
      sums[p] += (odds - (1 / odds)) * (0.1 / own.step);
      if (p == 0 || p == skew_count_) continue;
      const Active pull = (values[p] - values[p - 1]) / (own.step * own.step);
      sums[p] += pull;
      sums[p - 1] += -pull;
    }
    return sums;
  }

  const Calibration& fit_;
  int threads_;
  double accrual_;
  std::size_t skew_count_;
  std::vector<Node> nodes_;
};

}  // namespace

void lay_out_smile(Calibration& fit, double accrual, bool fit_skew, bool stochastic_variance) {
  const auto nodes = cube_nodes(fit);
  double last_expiry = 0;
  double last_end = 0;
  for (const SwaptionQuote& quote : fit.smile) {
    if (!is_fitted(quote) || !nodes.at({quote.expiry, quote.tenor}).at_the_money) continue;
    last_expiry = std::max(last_expiry, quote.expiry);
    last_end = std::max(last_end, quote.expiry + quote.tenor);
  }
  const Bounds skews = skew_bounds(accrual);
  for (const double time : {0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 30, 45}) {
    if (!fit_skew || (fit.skew.times.size() >= 2 && fit.skew.times.back() >= last_end)) break;
    fit.skew.times.push_back(time);
    fit.skew.values.push_back(last_end > 0 ? skews.typical : skews.low);
  }
  for (const double time : {0, 1, 2, 5, 10, 20}) {
    if (!stochastic_variance || time >= last_expiry) break;
    fit.variance_volatility.times.push_back(time);
    fit.variance_volatility.values.push_back(variance_bounds.typical);
    // Quotes cannot tell the reversion from the volatility's own fall with time. A faster one fits a little
    // better, but needs spikes of variance that make simulation noisy.
    fit.variance_reversion = 0.2;
  }
}

Actives fit_smile(MarketTape& market, const LiborMarketModel& model, const Calibration& fit, int threads) {
  std::vector<double> start = fit.skew.values;
  start.insert(start.end(), fit.variance_volatility.values.begin(), fit.variance_volatility.values.end());
  if (start.empty()) return {};
  const SmileEquations equations(market, model, fit, threads);
  if (equations.empty()) return {start.begin(), start.end()};
  for (std::size_t p = 0; p < start.size(); ++p) start[p] = equations.bounds(p).unknown(start[p]);
  const Solution solution = solve(equations.inputs, start, std::cref(equations));
  if (!solution.converged)
    throw RunError(
        "the fit of the smile does not converge; check the quotes, or give the model a displacement");
  return equations.parameters(solution.unknowns);
}

}  // namespace gridstride::finance::rates
