#include "finance/rates/dated_trade.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace gridstride::finance::rates {
namespace {

/// Builds a trade's schedules, and from them the exercise opportunities of each type of trade.
class DatedTrade {
 public:
  DatedTrade(const Curve& curve, const std::map<Date, double>& fixings, const Trade& trade, double direction,
             GroupedWarnings& warnings)
      : curve_(curve), fixings_(fixings), trade_(trade), direction_(direction), calendar_(curve) {
    const auto business_day = [&](std::string_view what, Date date) {
      const Date adjusted = calendar_.adjust(date);
      if (adjusted != date) {
        warnings.add(trade.id, fmt::format("the {} is not a business day, so it is moved", what),
                     fmt::format("{} to {}", iso(date), iso(adjusted)));
      }
      return adjusted;
    };
    expiry_ = trade.expiry_date ? business_day("expiry", *trade.expiry_date)
                                : calendar_.expiry({trade.expiry, trade.expiry_in_days});
    const Date start = trade.start_date.value_or(calendar_.spot(expiry_));
    const bool has_expiry = trade.expiry_date || trade.expiry > 0 || trade.type == TradeType::swaption ||
                            trade.type == TradeType::bermudan;
    if (has_expiry && expiry_ > calendar_.adjust(start))
      refuse("it starts on {}, before its expiry on {}", iso(start), iso(expiry_));
    const Date maturity = trade.end_date ? unadjusted(start, *trade.end_date)
                                         : calendar_.maturity(start, {trade.tenor, trade.tenor_in_days});
    if (trade.start_date) business_day("start", start);
    if (trade.end_date) business_day("end", *trade.end_date);
    fixed_dates_ = calendar_.schedule(
        start, maturity,
        trade.frequency.value_or(is_strip(trade.type) ? Frequency::quarterly : Frequency::annual));
    floating_dates_ = is_strip(trade.type) || !trade.frequency
                          ? fixed_dates_
                          : calendar_.schedule(start, maturity, Frequency::annual);
    if (fixed_dates_.size() > 2 && calendar_.time(fixed_dates_[1]) - calendar_.time(fixed_dates_[0]) < 0.03) {
      warnings.add(trade.id, "periods roll back from the end, which leaves a very short first one",
                   fmt::format("only {} to {}", iso(fixed_dates_[0]), iso(fixed_dates_[1])));
    }
  }

  /// Returns the date of the last exercise or payment, if it has passed. A payment due today counts as made.
  [[nodiscard]] std::optional<Date> past_end() const {
    if (trade_.type == TradeType::swaption || trade_.type == TradeType::bermudan) {
      const Date last = exercise_date(trade_.type == TradeType::swaption ? 0 : fixed_dates_.size() - 2);
      return last < calendar_.today() ? std::optional(last) : std::nullopt;
    }
    return end() <= 0 ? std::optional(calendar_.payment(fixed_dates_.back())) : std::nullopt;
  }

  [[nodiscard]] double end() const { return calendar_.time(calendar_.payment(fixed_dates_.back())); }

  /// A swap involves no decision, so today's curve values it.
  [[nodiscard]] std::vector<ExerciseOpportunity> swap() const {
    return {{0, legs_from(0).payer(strike(0), direction_)}};
  }

  [[nodiscard]] std::vector<ExerciseOpportunity> swaption() const {
    return {{exercise_time(0), legs_from(0).payer(strike(0), direction_)}};
  }

  [[nodiscard]] std::vector<ExerciseOpportunity> bermudan() const {
    std::size_t first = 0;
    while (exercise_time(first) < 0) ++first;
    const double rate = strike(first);
    std::vector<ExerciseOpportunity> opportunities;
    for (std::size_t k = first; k + 1 < fixed_dates_.size(); ++k)
      opportunities.push_back({exercise_time(k), legs_from(k).payer(rate, direction_)});
    return opportunities;
  }

  /// A compounded rate's volatility falls linearly to zero over its period (Lyashenko and Mercurio, 2019),
  /// which adds a third of the period's full variance. So its caplet in effect expires a third of the way in.
  [[nodiscard]] std::vector<ExerciseOpportunity> caplets() const {
    require(trade_.day_count == DayCount::act_360, "caps and floors accrue Act/360, as the index does");
    const double rate = strike(0);
    std::vector<ExerciseOpportunity> opportunities;
    for (std::size_t k = 0; k + 1 < fixed_dates_.size(); ++k) {
      const auto period = std::span(fixed_dates_).subspan(k, 2);
      const SwapLegs legs = swap_legs(calendar_, period, period, DayCount::act_360, fixings_);
      if (legs.floating.empty()) continue;
      const double start = legs.floating.front().time;
      opportunities.push_back(
          {start + ((legs.floating.back().time - start) / 3), legs.payer(rate, direction_)});
    }
    return opportunities;
  }

 private:
  /// Recovers the unadjusted end date. Rolling back from an adjusted one would move periods and add a stub.
  [[nodiscard]] Date unadjusted(Date start, Date end) const {
    const double months = std::round(12 * (calendar_.time(end) - calendar_.time(start)) * 365 / 365.25);
    const Date regular = calendar_.maturity(start, {std::clamp(months, 0.0, 1200.0) / 12});
    return calendar_.adjust(regular) == calendar_.adjust(end) ? regular : end;
  }

  /// Returns the legs of the part of the swap that starts with fixed period `k`.
  [[nodiscard]] SwapLegs legs_from(std::size_t k) const {
    std::vector<Date> floating{fixed_dates_[k]};
    floating.insert(floating.end(), std::ranges::upper_bound(floating_dates_, floating[0]),
                    floating_dates_.end());
    return swap_legs(calendar_, floating, std::span(fixed_dates_).subspan(k), trade_.day_count, fixings_);
  }

  [[nodiscard]] double strike(std::size_t k) const {
    return trade_.strike ? *trade_.strike : legs_from(k).par_rate(curve_) + trade_.strike_offset;
  }

  [[nodiscard]] Date exercise_date(std::size_t k) const {
    return k == 0 ? expiry_ : std::max(expiry_, calendar_.notice(fixed_dates_[k]));
  }
  [[nodiscard]] double exercise_time(std::size_t k) const { return calendar_.time(exercise_date(k)); }

  const Curve& curve_;
  const std::map<Date, double>& fixings_;
  const Trade& trade_;
  double direction_;
  Calendar calendar_;
  Date expiry_{};
  std::vector<Date> fixed_dates_;
  std::vector<Date> floating_dates_;
};

}  // namespace

Position dated_position(const Curve& curve, const std::map<Date, double>& fixings, const Model& model,
                        const Trade& trade, double direction, GroupedWarnings& warnings) {
  const DatedTrade dated(curve, fixings, trade, direction, warnings);
  if (const auto date = dated.past_end()) return expired_position(trade, *date, warnings);
  require(dated.end() <= model.max_horizon(),
          "its last payment at {:.3f} years is past the model's last period, which ends at {:g}; {}",
          dated.end(), model.max_horizon(),
          model.open_ended ? "a model has at most 400, so raise accrual or give this trade a job of its own"
                           : "raise periods, or leave it out");
  Position position{.notional = trade.notional, .exercise = Exercise::each_if_worthwhile, .end = dated.end()};
  if (trade.type == TradeType::swap) {
    position.exercise = Exercise::always;
    position.opportunities = dated.swap();
  } else if (trade.type == TradeType::bermudan) {
    const double spacing = 1.0 / payments_a_year(trade.frequency.value_or(Frequency::annual));
    require(model.accruals[0] <= 1.01 * spacing,
            "it can be exercised more often than the model steps; set accrual to {:.4g} or less", spacing);
    position.exercise = Exercise::only_one;
    position.opportunities = dated.bermudan();
  } else {
    position.opportunities = is_strip(trade.type) ? dated.caplets() : dated.swaption();
  }
  return position;
}

}  // namespace gridstride::finance::rates
