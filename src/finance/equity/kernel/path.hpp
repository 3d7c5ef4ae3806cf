/// The state of one equity path: the running sums and extremes that path-dependent payoffs read, each with
/// its pathwise derivatives or its companions' values, and the book's Greeks so far.
#pragma once

#include <array>

#include "finance/equity/kernel/diffusion.hpp"

namespace gridstride::finance::equity {

/// `Sink` receives the results. It needs add(), as in WarpSums.
template <class LaneType, int parameters, int bumped_parameters, class Sink>
struct Path {
  using Lane = LaneType;
  using Real = RealOf<Lane>;
  using Values = Tangent<Lane, parameters>;
  static constexpr int companions = bumped_parameters;
  static constexpr int components = by_parameter + parameters;
  /// The number of sensitivities kept. It is rounded up to a power of two for the sum over a warp.
  static constexpr int sensitivities = to_parameter + parameters <= 8 ? 8 : sensitivity_count;

  GS_INLINE Path(const Program<Real>& program, Column<Lane> state, const Lane& present, Sink& sink)
      : program(program), state(state), present(present), sink(sink) {}

  [[nodiscard]] GS_INLINE Values load(int slot) const {
    Values values;
    GS_UNROLL
    for (int k = 0; k < components; ++k) values[k] = state[slot + k];
    return values;
  }

  GS_INLINE void store(int slot, const Values& values) const {
    GS_UNROLL
    for (int k = 0; k < components; ++k) state[slot + k] = values[k];
  }

  /// Applies the chain rule to the book's Greeks, given the derivative `slope` of its value by `logarithm`.
  GS_INLINE void pull_back(const Lane& slope, const Values& logarithm) {
    book[to_carry] = mul_add(slope, logarithm[by_carry], book[to_carry]);
    GS_UNROLL
    for (int k = companions; k < parameters; ++k)
      book[to_parameter + k] = mul_add(slope, logarithm[by_parameter + k], book[to_parameter + k]);
  }

  const Program<Real>& program;
  Column<Lane> state;
  /// A mask that is 1 for a real path, and 0 for a path past the end of the run.
  Lane present;
  Sink& sink;
  std::array<Lane, sensitivities> book = zeros<Lane, sensitivities>();
};

template <int companions, class Values>
GS_INLINE void add_price(Values& sum, const Values& logarithm) {
  const auto price = exp_bounded(logarithm[itself]);
  sum[itself] += price;
  GS_UNROLL
  for (int k = by_carry; k < int{std::tuple_size_v<Values>}; ++k) {
    sum[k] = is_companion(k, companions) ? sum[k] + exp_bounded(logarithm[k])
                                         : mul_add(price, logarithm[k], sum[k]);
  }
}

/// The running sum for the average with the most dates. It is a Tracker::sum that stays in registers.
template <class Lane, int parameters, int companions>
class LeadingAverage {
 public:
  /// Adds the price on the next date. `growth` is Program::leading_growth.
  GS_INLINE void observe(const Tangent<Lane, parameters>& log_ratio, RealOf<Lane> growth) {
    dates_ += 1;
    auto logarithm = log_ratio;
    GS_UNROLL
    for (int k = 0; k < by_parameter + companions; ++k) logarithm[k] = mul_add(dates_, growth, logarithm[k]);
    logarithm[by_carry] = Lane(dates_);
    add_price<companions>(sum_, logarithm);
    logs_ += logarithm[itself];
  }

  template <class Path>
  GS_INLINE void store(const Path& path) const {
    const int slot = path.program.leading_sum;
    path.store(slot, sum_);
    path.state[slot + by_carry] = sum_[by_carry] * Lane(path.program.leading_spacing);
    path.state[slot + Path::components] = logs_;
  }

 private:
  /// The sum of prices. Its derivative by the carry counts time in dates, and store() converts it to years.
  Tangent<Lane, parameters> sum_ = zeros<Lane, by_parameter + parameters>();
  Lane logs_{0};
  RealOf<Lane> dates_ = 0;
};

template <class Path>
GS_OUTLINE void track(const Path& path, const Update update, const typename Path::Values& logarithm) {
  using Lane = Path::Lane;
  auto kept = update.fresh ? zeros<Lane, Path::components>() : path.load(update.slot);
  if (update.tracker == Tracker::sum) {
    add_price<Path::companions>(kept, logarithm);
    Lane& logs = path.state[update.slot + Path::components];
    logs = update.fresh ? logarithm[itself] : logs + logarithm[itself];
  } else if (update.fresh || update.tracker == Tracker::log_sum) {
    GS_UNROLL
    for (int k = 0; k < Path::components; ++k) kept[k] += logarithm[k];
  } else {
    const auto beyond = [&](int k) GS_INLINE_LAMBDA {
      const Lane rise = logarithm[k] - kept[k];
      return update.tracker == Tracker::highest ? rise : -rise;
    };
    const Lane own = beyond(itself);
    GS_UNROLL
    for (int k = 0; k < Path::components; ++k) {
      kept[k] = Lanes<Lane>::if_greater(is_companion(k, Path::companions) ? beyond(k) : own, Lane(0),
                                        logarithm[k], kept[k]);
    }
  }
  path.store(update.slot, kept);
}

}  // namespace gridstride::finance::equity
