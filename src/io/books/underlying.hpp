#pragma once

#include "io/books/option_dates.hpp"

namespace gridstride::io {

/// The assets that an option is on, how they combine into one level, and the terms that are written as such
/// levels. It keeps references to its arguments.
class OptionUnderlying {
 public:
  OptionUnderlying(const TradeFields& fields, const BookMarket& market, const Moment& start);

  /// Sets the option's assets, weights, combination and strike.
  void describe(Option& option) const;
  /// Reads a strike or a barrier, as Option holds it: a level, or for a forward start a multiple.
  [[nodiscard]] double read_level(std::string_view key) const;
  [[nodiscard]] double read_fixing(std::string_view text) const;
  [[nodiscard]] double read_rebate() const;
  /// Whether it is within a factor of 10 of today's level. Any level is likely for a spread.
  [[nodiscard]] bool is_likely_level(double level) const;

  /// Whether a strike, a barrier, a rebate or the initial prices are set from today's spots.
  [[nodiscard]] bool is_struck_today() const;

  [[nodiscard]] bool has_closes() const;
  /// Returns the level on a day, if the job has every asset's close for it.
  [[nodiscard]] std::optional<double> close_on(const Moment& day) const;

 private:
  void find_shares();
  /// Returns the text that a key has for each asset, from a list in their order or by their names.
  [[nodiscard]] std::vector<std::string_view> for_each_share(std::string_view key) const;
  void read_initial();

  /// Combines a price for each asset.
  [[nodiscard]] double level_of(const std::vector<double>& prices) const;
  [[nodiscard]] std::vector<double> spots() const;
  /// The result is empty unless every asset has a close on that day.
  [[nodiscard]] std::vector<double> closes(const Moment& day) const;
  [[nodiscard]] std::vector<double> prices_at_start(std::string_view purpose) const;
  /// Returns the level that a percentage is of, or 1 for a forward start. `term` is for messages.
  [[nodiscard]] double reference(std::string_view term) const;
  [[nodiscard]] double read_percentage_or_level(std::string_view key, std::string_view text) const;
  [[nodiscard]] bool is_spread() const;

  const TradeFields& fields_;
  const BookMarket& market_;
  const Moment& start_;
  std::vector<const BookMarket::Share*> shares_;
  Combine combine_ = Combine::sum;
  /// There is one for each asset, already over any initial price. There are none for weights of 1.
  std::vector<double> weights_;
  /// If the assets count as performances, this is their level when each is at its initial price.
  std::optional<double> initial_level_;
};

}  // namespace gridstride::io
