/// A trade's view of the market: its assets combined into one level, with the adjoint of that.
#pragma once

#include "finance/assets/kernel/path.hpp"

namespace gridstride::finance::assets {

template <class Lane>
class Underlying {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  GS_INLINE Underlying(const Path<Lane>& path, const TradeRow<Real>& trade)
      : path_(path), trade_(trade), first_(path.program.legs[trade.first_leg]) {
    if (trade.start >= 0) unit_ = level(trade.start);
  }

  /// The strike and the barrier are multiples of this, which for a forward start is the level at its start.
  [[nodiscard]] GS_INLINE const Lane& unit() const { return unit_; }
  [[nodiscard]] GS_INLINE Lane strike() const { return Lane(trade_.strike) * unit_; }

  /// Returns what a leg's price is multiplied by.
  [[nodiscard]] GS_INLINE Lane weight(const LegRow<Real>& leg) const {
    if (!trade_.performance) return Lane(leg.weight);
    return Lane(leg.weight) * L::reciprocal(path_.observed().price(trade_.start, leg.asset));
  }

  [[nodiscard]] GS_INLINE Lane level(int date) const {
    return level(path_.observed().price, date, trade_.combine);
  }
  [[nodiscard]] GS_INLINE Lane level(const ByDate<Lane>& prices, int date, Combine combine) const {
    Lane found = weight(first_) * prices(date, first_.asset);
    GS_NO_UNROLL
    for (int k = trade_.first_leg + 1; k < trade_.end_leg; ++k) {
      const LegRow<Real> leg = path_.program.legs[k];
      const Lane value = weight(leg) * prices(date, leg.asset);
      if (combine == Combine::sum) {
        found += value;
      } else {
        found = combine == Combine::best ? L::max(found, value) : L::min(found, value);
      }
    }
    return found;
  }

  /// Calls `visit(k, level)` for the first `count` of some dates. The latest come first, since they are the
  /// likeliest to be in a cache.
  template <class Visit>
  GS_INLINE void each_level(const int* dates, int count, const Visit& visit) const {
    if (trade_.end_leg - trade_.first_leg > 1) {
      GS_NO_UNROLL
      for (int k = count - 1; k >= 0; --k) visit(k, level(dates[k]));
      return;
    }
    const Series<Lane> prices = path_.observed().price.of(first_.asset);
    dates = pinned(dates);
    const Lane scale = weight(first_);
    const auto load = [&](int back) GS_INLINE_LAMBDA { return prices[dates[count - 1 - back]]; };
    with_loads_ahead<8>(count, load, [&](int back, const Lane& price) GS_INLINE_LAMBDA {
      visit(count - 1 - back, scale * price);
    });
  }

  /// Calls `visit(leg, value, share)` for each leg, where `value` is its weighted price. Its `share` is the
  /// level's derivative by that, so it is 1 in a sum or for the first leg that is the best or the worst.
  template <class Visit>
  GS_INLINE void each_leg(int date, const Visit& visit) const {
    const bool summed = trade_.combine == Combine::sum;
    const Lane whole = summed ? Lane(0) : level(date);
    Lane unclaimed(1);
    GS_NO_UNROLL
    for (int k = trade_.first_leg; k < trade_.end_leg; ++k) {
      const LegRow<Real> leg = path_.program.legs[k];
      const Lane value = weight(leg) * path_.observed().price(date, leg.asset);
      const Lane share = summed ? Lane(1) : L::if_greater(L::abs(value - whole), Lane(0), Lane(0), unclaimed);
      if (!summed) unclaimed -= share;
      visit(leg, value, share);
    }
  }

  /// Takes the derivative by a leg's weighted price back to the prices.
  GS_INLINE void seed_leg(const LegRow<Real>& leg, int date, const Lane& value,
                          const Lane& derivative) const {
    path_.seed(date, leg.asset, derivative * weight(leg));
    if (!trade_.performance) return;
    path_.seed(trade_.start, leg.asset,
               -derivative * value * L::reciprocal(path_.observed().price(trade_.start, leg.asset)));
  }

  /// Does the same for the derivative by the level.
  GS_OUTLINE void seed(int date, const Lane& derivative) const {
    if (!L::any_greater(L::abs(derivative), Lane(0))) return;
    each_leg(date, [&](const LegRow<Real>& leg, const Lane& value, const Lane& share)
                       GS_INLINE_LAMBDA { seed_leg(leg, date, value, derivative * share); });
  }
  GS_INLINE void seed_unit(const Lane& derivative) const {
    if (trade_.start >= 0) seed(trade_.start, derivative);
  }

 private:
  const Path<Lane>& path_;
  const TradeRow<Real>& trade_;
  LegRow<Real> first_;
  Lane unit_{1};
};

/// A trade's discounted payoff on a path, and a control variate for it.
template <class Lane>
struct Payout {
  Lane value;
  Lane control;
};

/// What a payoff needs in order to leave its derivatives.
template <class Lane, class Sink>
struct Seeding {
  /// Notes a discounted payment, for the risk to the discount curve.
  GS_INLINE void pay(const ModelProgram<RealOf<Lane>>& model, int date, const Lane& value) const {
    if (!wanted) return;
    const Lane held = weight * value;
    add_outputs(sink, model.dates[date].output, std::array{held, held * Lane(model.dates[date].time)});
  }

  bool wanted;
  /// The derivative of the book's value by the trade's.
  Lane weight;
  Sink& sink;
};

}  // namespace gridstride::finance::assets
