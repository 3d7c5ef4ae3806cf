#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gridstride {

using Date = std::chrono::year_month_day;

/// An overnight rate, which brings its calendar and the conventions of its quoted swaps.
enum class Index { sofr, estr };

/// A par yield or par swap rate, as a decimal. A `tenor` is in years: months / 12, or days / 365.
struct CurveQuote {
  double tenor = 0;
  double rate = 0;
};

/// Discount factors bootstrapped from quotes, with their derivatives by those quotes.
/// The log of the discount factor is linear in time between pillars, and keeps its last slope beyond them.
/// Quotes may come in any order. Making a curve throws InputError if none fits them.
class Curve {
 public:
  struct Pillar {
    /// Such as "10Y".
    std::string label;
    CurveQuote quote;
    double time = 0;
    double discount = 1;
    /// For an overnight swap, its last payment.
    std::optional<Date> date{};
  };

  /// Up to six months the discount factor is 1 / (1 + y t); beyond, a bond with half-yearly coupons of
  /// y / 2 is worth par. Time is the tenor.
  static Curve from_par_yields(std::span<const CurveQuote> yields, std::optional<Date> date = {});
  /// From swaps that start at spot, as docs/model.md describes. Time runs Act/365 from `date`.
  static Curve from_overnight_swaps(Index index, Date date, std::span<const CurveQuote> rates);

  /// The curve with `shift` added to every quote.
  [[nodiscard]] Curve shifted(double shift) const;

  /// Trades on a curve with an index are dated.
  [[nodiscard]] std::optional<Index> index() const { return index_; }
  [[nodiscard]] std::optional<Date> date() const { return date_; }
  /// One for each quote, shortest first.
  [[nodiscard]] const std::vector<Pillar>& pillars() const { return pillars_; }
  [[nodiscard]] double discount(double time) const;
  /// Adds `scale` times the derivative of log discount(time) by each pillar's quote to `gradient`.
  void add_log_gradient(double time, double scale, std::span<double> gradient) const;

 private:
  Curve(std::optional<Index> index, std::optional<Date> date, std::span<const CurveQuote> quotes);
  void add_pillar(const CurveQuote& quote, std::size_t quotes);

  std::optional<Index> index_;
  std::optional<Date> date_;
  std::vector<Pillar> pillars_;
  std::vector<std::vector<double>> gradients_;  // of the log discount factor at each pillar
};

}  // namespace gridstride
