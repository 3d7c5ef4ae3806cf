#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gridstride {

using Date = std::chrono::year_month_day;

/// A floating rate, which brings its calendar and the conventions of its quoted swaps. The overnight ones can
/// discount a book, and Euribor is only projected.
enum class Index { sofr, estr, sonia, tona, saron, fed_funds, euribor_3m, euribor_6m };

/// A quote on a curve with an index is the rate of one of these. A `future` settles on the index over its
/// period, compounded if that is an overnight rate, and an `average_future` on its mean, as one-month
/// contracts do. A `basis_swap` is three-month Euribor plus the quote, against six-month Euribor.
enum class QuoteKind { swap, deposit, future, average_future, fra, basis_swap, zero_rate };

/// A par yield, or the rate of an instrument on an index.
struct CurveQuote {
  /// The tenor is in years: months / 12, or days / 365.
  double tenor = 0;
  /// A decimal. For a future it is (100 - price) / 100.
  double rate = 0;

  /// The rest is for curves with an index. This one says that `tenor` counts days, which tells 365D from 1Y.
  bool tenor_in_days = false;
  QuoteKind kind = QuoteKind::swap;
  /// By default a swap starts at spot and a deposit today. A future or an FRA needs both dates.
  std::optional<Date> start_date{};
  /// It takes the place of `tenor`.
  std::optional<Date> end_date{};
  /// A zero rate is Act/365 from today. It is compounded this many times a year, or at 0 continuously.
  int compounding = 0;
};

struct BootstrapOptions {
  /// The index's past rates. Without them, a future or swap whose period has begun is left out.
  std::map<Date, double> fixings{};
  /// The normal volatility of the short rate, for the futures' convexity under Ho and Lee's model. At 0 a
  /// future's rate is taken for the forward rate.
  double futures_volatility = 0;
};

/// Discount factors bootstrapped from quotes, with their derivatives by those quotes.
/// The log of the discount factor is linear in time between pillars, and keeps its last slope beyond them.
/// Quotes may come in any order. Making a curve throws InputError if none fits them.
class Curve {  // NOLINT(misc-no-recursion): a projection has no projections of its own
 public:
  static constexpr std::size_t max_quotes = 200;

  struct Pillar {
    /// Such as "10Y", "ON" or "3M future 2024-09".
    std::string label;
    CurveQuote quote;
    double time = 0;
    double discount = 1;
    /// On a curve with an index, the instrument's last payment; or its maturity, if the next one matures by
    /// then.
    std::optional<Date> date{};
  };

  /// Up to six months the discount factor is 1 / (1 + y t); beyond, a bond with half-yearly coupons of
  /// y / 2 is worth par. Time is the tenor. A quote may also be a QuoteKind::zero_rate.
  static Curve from_par_yields(std::span<const CurveQuote> yields, std::optional<Date> date = {});
  /// Builds a curve from swaps, deposits and futures, as docs/reference/model.md describes. Time runs Act/365
  /// from `date`.
  static Curve from_overnight_swaps(Index index, Date date, std::span<const CurveQuote> rates,
                                    const BootstrapOptions& options = {});

  /// Returns this curve, with one more that projects `index`. Its swaps are discounted on this one. Basis
  /// swaps need the other Euribor's projection to be there already.
  [[nodiscard]] Curve with_projection(Index index, std::span<const CurveQuote> rates,
                                      const BootstrapOptions& options = {}) const;
  [[nodiscard]] const std::vector<Curve>& projections() const { return projections_; }
  /// Returns this curve or one of its projections, or null if none is of that index.
  [[nodiscard]] const Curve* curve_of(Index index) const;

  /// The curve and its projections with `shift` added to every quote's rate, except for basis spreads.
  [[nodiscard]] Curve shifted(double shift) const;

  /// Trades on a curve with an index are dated.
  [[nodiscard]] std::optional<Index> index() const { return index_; }
  [[nodiscard]] std::optional<Date> date() const { return date_; }
  [[nodiscard]] const BootstrapOptions& options() const { return options_; }
  /// There is a pillar for each quote that was used, shortest first.
  [[nodiscard]] const std::vector<Pillar>& pillars() const { return pillars_; }
  [[nodiscard]] double discount(double time) const;
  /// Adds `scale` times the derivative of log discount(time) by each pillar's quote to `gradient`. For a
  /// projection those come after the quotes of the discount curve and of the projections before it.
  void add_log_gradient(double time, double scale, std::span<double> gradient) const;

  /// Quotes that were left out and why, and other doubts.
  std::vector<std::string> warnings;

 private:
  class Bootstrap;
  /// `discounting` is the curve that this one will be a projection of, or null.
  Curve(std::optional<Index> index, std::optional<Date> date, std::span<const CurveQuote> quotes,
        BootstrapOptions options, const Curve* discounting);

  std::optional<Index> index_;
  std::optional<Date> date_;
  BootstrapOptions options_;
  std::vector<Pillar> pillars_;
  /// The derivatives of each pillar's log discount factor by the quotes, up to the last that is not zero.
  std::vector<std::vector<double>> gradients_;
  std::vector<Curve> projections_;
};

}  // namespace gridstride
