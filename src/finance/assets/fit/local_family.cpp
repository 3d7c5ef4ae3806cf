/// Local volatilities whose slices are cubic splines. The coordinates are the splines' coefficients, and the
/// penalty is Tikhonov's, on the roughness of the surface.
#include "finance/assets/fit/dupire_grid.hpp"
#include "finance/assets/fit/families.hpp"

namespace gridstride::finance::assets {
namespace {

constexpr Eigen::Index node_count = LocalVolatility::nodes;
constexpr Eigen::Index spline_count = 14;
constexpr std::size_t most_slices = 30;
/// The nodes are laid out in deviations of the slice's end. Most are below the money, where the tail is long.
constexpr double node_spacing = 0.3;
constexpr int money_node = 20;
constexpr BoundedParameter local_bounds{0.002, 6};

double node_place(Eigen::Index node) {
  return static_cast<double>(node - money_node) * node_spacing;
}

/// Returns the value of each cubic B-spline (a column) at each node. The knots are closest at the money.
Eigen::MatrixXd spline_basis() {
  const auto stretched = [](Eigen::Index node) { return std::asinh((node_place(node) - 0.5) / 2); };
  Eigen::MatrixXd basis(node_count, spline_count);
  for (Eigen::Index node = 0; node < node_count; ++node) {
    const double place = (stretched(node) - stretched(0)) / (stretched(node_count - 1) - stretched(0));
    for (Eigen::Index k = 0; k < spline_count; ++k) {
      const double distance = std::abs((place * (spline_count - 3)) + 1 - static_cast<double>(k));
      basis(node, k) =
          (std::pow(std::max(2 - distance, 0.0), 3) - (4 * std::pow(std::max(1 - distance, 0.0), 3))) / 6;
    }
  }
  return basis;
}

/// Returns the quadratic form in a slice's coefficients that integrates the square of a derivative. The wings
/// count more, since their quotes say less.
Eigen::MatrixXd roughness(Eigen::MatrixXd basis, int derivative) {
  for (int k = 0; k < derivative; ++k)
    basis = ((basis.bottomRows(basis.rows() - 1) - basis.topRows(basis.rows() - 1)) / node_spacing).eval();
  for (Eigen::Index k = 0; k < basis.rows(); ++k)
    basis.row(k) *= std::hypot(1, (node_place(k) + (derivative * node_spacing / 2)) / 2);
  return node_spacing * basis.transpose() * basis;
}

/// Tracks the time on a grid, and chooses its steps.
class GridClock {
 public:
  /// Steps to `time`, by when the quotes have about this `deviation`.
  void run(DupireGrid& grid, double time, double deviation) {
    constexpr int first_steps = 32;
    constexpr double most_growth = 0.08;
    if (time <= time_) return;
    // The first steps are even in the root of time. Each later one adds a small share to the variance.
    const double growth =
        time_ > 0 ? std::log(std::max(time / time_, std::pow(deviation / deviation_, 2))) : 0;
    const int steps = time_ > 0 ? 1 + static_cast<int>(std::ceil(growth / most_growth)) : first_steps;
    const double start = time_;
    for (int k = 1; k <= steps; ++k) {
      const double share = static_cast<double>(k) / steps;
      const double next = start > 0 ? start * std::pow(time / start, share) : time * share * share;
      grid.step(next - time_);
      time_ = next;
    }
    time_ = time;
    deviation_ = deviation;
  }

 private:
  double time_ = 0;
  double deviation_ = 0;
};

class LocalFamily final : public ModelFamily {
 public:
  explicit LocalFamily(LocalVolatility layout) : layout_(std::move(layout)), basis_(spline_basis()) {}

  [[nodiscard]] AssetDynamics dynamics_at(const Eigen::VectorXd& point) const override {
    LocalVolatility model = layout_;
    for (Eigen::Index s = 0; s < slice_count(); ++s) {
      const Eigen::VectorXd nodes = basis_ * point.segment(s * spline_count, spline_count);
      for (Eigen::Index k = 0; k < node_count; ++k)
        model.slices[s].volatilities[k] = local_bounds.at(nodes[k]);
    }
    return model;
  }

  [[nodiscard]] Eigen::VectorXd point_of(const AssetDynamics& dynamics) const override {
    Eigen::MatrixXd nodes(node_count, slice_count());
    for (Eigen::Index s = 0; const auto& slice : std::get<LocalVolatility>(dynamics).slices) {
      for (Eigen::Index k = 0; k < node_count; ++k)
        nodes(k, s) = local_bounds.coordinate(slice.volatilities[k]);
      ++s;
    }
    const Eigen::MatrixXd across = basis_.transpose();
    // NOLINTNEXTLINE(*-unchecked-optional-access): the splines are independent
    return solve_positive(across * basis_, across * nodes).value().reshaped();
  }

  [[nodiscard]] Eigen::VectorXd pull_back(const AssetDynamics& dynamics,
                                          std::span<const double> by_parameter) const override {
    Eigen::VectorXd slopes = Eigen::VectorXd::Zero(slice_count() * spline_count);
    for (Eigen::Index s = 0; const auto& slice : std::get<LocalVolatility>(dynamics).slices) {
      for (Eigen::Index k = 0; k < node_count; ++k) {
        slopes.segment(s * spline_count, spline_count) +=
            by_parameter[(s * node_count) + k] * local_bounds.slope(slice.volatilities[k]) * basis_.row(k);
      }
      ++s;
    }
    return slopes;
  }

  [[nodiscard]] bool price(const Eigen::VectorXd& point, std::span<const Target> targets, bool with_slopes,
                           const Receiver& receive) const override {
    const std::vector slices = std::get<LocalVolatility>(dynamics_at(point)).slices;
    DupireGrid grid = make_grid(targets, with_slopes ? point.size() : 0);
    GridClock clock;
    auto slice = slices.begin();
    enter(grid, *slice, with_slopes);
    Eigen::RowVectorXd slopes;
    for (const std::span smile : by_expiry(targets)) {
      while (slice->end < smile[0].expiry && slice + 1 != slices.end()) {
        clock.run(grid, slice->end, deviation_at(slice->end));
        enter(grid, *++slice, with_slopes);
      }
      clock.run(grid, smile[0].expiry, deviation_at(smile[0].expiry));
      for (const Target& target : smile) {
        const double time_value = grid.time_value(target.log_strike, slopes);
        receive(time_value, {slopes.data(), static_cast<std::size_t>(slopes.size())});
      }
    }
    return true;
  }

  [[nodiscard]] Penalty penalty() const override {
    // A slice pays for its curvature, and a little for its slope, which levels it off beyond the quotes.
    const Eigen::MatrixXd within = (3e-7 * roughness(basis_, 2)) + (6e-8 * roughness(basis_, 1));
    // Neighbours pay for a change of shape. A change of level costs little, since events cause them.
    const Eigen::MatrixXd between = (3e-7 * roughness(basis_, 1)) + (1e-8 * roughness(basis_, 0));
    const Eigen::Index size = slice_count() * spline_count;
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(size, size);
    const auto block = [&](Eigen::Index row, Eigen::Index column) {
      return matrix.block(row * spline_count, column * spline_count, spline_count, spline_count);
    };
    for (Eigen::Index s = 0; s < slice_count(); ++s) {
      block(s, s) += within;
      if (s == 0) continue;
      const Eigen::MatrixXd link = between / std::log(middle(s) / middle(s - 1));
      block(s, s) += link;
      block(s - 1, s - 1) += link;
      block(s, s - 1) -= link;
      block(s - 1, s) -= link;
    }
    return {matrix, Eigen::VectorXd::Constant(size, local_bounds.coordinate(0.2))};
  }

  [[nodiscard]] double pooling_width() const override { return 0.2; }

 private:
  [[nodiscard]] Eigen::Index slice_count() const { return std::ssize(layout_.slices); }

  [[nodiscard]] double middle(Eigen::Index slice) const {
    return (layout_.slices[slice].end + (slice > 0 ? layout_.slices[slice - 1].end : 0)) / 2;
  }

  /// Returns the deviation at the money that the nodes were laid out for.
  [[nodiscard]] double deviation_at(double time) const {
    const auto slice = std::ranges::lower_bound(layout_.slices.begin(), layout_.slices.end() - 1, time, {},
                                                &LocalVolatility::Slice::end);
    return slice->spacing / node_spacing * std::sqrt(time / slice->end);
  }

  [[nodiscard]] DupireGrid make_grid(std::span<const Target> targets, Eigen::Index coordinates) const {
    double reach = std::min(20 * deviation_at(targets.back().expiry), 40.0);
    for (const Target& target : targets) reach = std::max(reach, 2 * std::abs(target.log_strike));
    return {deviation_at(std::min(targets[0].expiry, layout_.slices[0].end)), reach, coordinates};
  }

  /// Gives the grid a slice's volatilities, interpolated as a simulation does.
  void enter(DupireGrid& grid, const LocalVolatility::Slice& slice, bool with_slopes) const {
    const std::span log_strikes = grid.log_strikes();
    Eigen::VectorXd volatilities(log_strikes.size());
    RowMatrix log_slopes(log_strikes.size(), with_slopes ? spline_count : 0);
    for (Eigen::Index k = 0; k < volatilities.size(); ++k) {
      const double place = std::clamp((log_strikes[k] - slice.first) / slice.spacing, 0.0, node_count - 1.0);
      const Eigen::Index node = std::min(static_cast<Eigen::Index>(place), node_count - 2);
      const double share = place - static_cast<double>(node);
      const double below = slice.volatilities[node];
      const double above = slice.volatilities[node + 1];
      volatilities[k] = std::lerp(below, above, share);
      if (!with_slopes) continue;
      log_slopes.row(k) = (((1 - share) * local_bounds.slope(below) * basis_.row(node)) +
                           (share * local_bounds.slope(above) * basis_.row(node + 1))) /
                          volatilities[k];
    }
    grid.set_volatilities(volatilities, std::move(log_slopes));
  }

  LocalVolatility layout_;
  Eigen::MatrixXd basis_;
};

/// Returns roughly by what share of its variance an expiry would be missed if no slice ended there.
double loss_without_end(std::span<const std::span<const Target>> smiles, std::size_t k) {
  const auto variance = [&](std::size_t at) {
    return std::pow(quoted_volatility(smiles[at], 0), 2) * smiles[at][0].expiry;
  };
  const double before = k > 0 ? smiles[k - 1][0].expiry : 0;
  const double expiry = smiles[k][0].expiry;
  const double after = smiles[k + 1][0].expiry;
  const double share = (expiry - before) / (after - before);
  const double of_level =
      std::log(std::lerp(k > 0 ? variance(k - 1) : 0, variance(k + 1), share) / variance(k));
  // The skew can change too, by more the longer the two slices are. The first month counts less.
  const double of_skew = 0.1 * share * (after - expiry) / expiry;
  return (std::abs(of_level) + of_skew) * std::min(12 * expiry, 1.0);
}

/// Returns the smiles at whose expiries slices end. The others are still fitted, inside a longer slice.
std::vector<std::span<const Target>> slice_smiles(std::span<const Target> targets) {
  std::vector smiles = by_expiry(targets);
  while (smiles.size() > most_slices) {
    std::vector<double> losses(smiles.size() - 1);
    for (std::size_t k = 0; k < losses.size(); ++k) losses[k] = loss_without_end(smiles, k);
    smiles.erase(smiles.begin() + (std::ranges::min_element(losses) - losses.begin()));
  }
  return smiles;
}

}  // namespace

std::vector<AssetDynamics> local_volatility_starts(std::span<const Target> targets) {
  LocalVolatility start;
  double deviation = 0;
  for (const std::span smile : slice_smiles(targets)) {
    deviation = std::max(deviation, rounded_deviation(smile));
    auto& slice =
        start.slices.emplace_back(smile[0].expiry, node_place(0) * deviation, node_spacing * deviation);
    // A local volatility has about twice the skew of the implied one (Derman, Kani and Zou, 1996).
    const double level = quoted_volatility(smile, 0);
    for (Eigen::Index k = 0; k < node_count; ++k) {
      const double ratio = quoted_volatility(smile, node_place(k) * deviation) / level;
      slice.volatilities.push_back(std::clamp(level * std::max((2 * ratio) - 1, 0.6), 0.004, 5.0));
    }
  }
  return {start};
}

std::unique_ptr<ModelFamily> family_of(const LocalVolatility& model) {
  return std::make_unique<LocalFamily>(model);
}

}  // namespace gridstride::finance::assets
