/// Warns of input that is valid but probably a mistake, such as a rate given in percent.
#pragma once

#include <string>
#include <vector>

#include "finance/rates/book/contract.hpp"

namespace gridstride::finance::rates {

class SuspectInput {
 public:
  /// It keeps a reference to the model.
  explicit SuspectInput(const LiborMarketModel& given);

  void check(const Trade& trade, const Contract& contract);
  void check(const Trade& trade, const Position& on_grid);
  void check_script(const Trade& trade, const Position& position);
  /// `model` is null if there are no dynamics.
  void append_to(const Model* model, std::vector<std::string>& warnings) const;

 private:
  void check_strikes(const Trade& trade);
  /// Warns of cash flows far before a curve's first pillar or after its last, where the forward rate is held
  /// flat.
  void check_reach(const Trade& trade, const Curve& curve, bool is_early, double end);
  /// Warns of options that go beyond the volatility quotes.
  void check_quoted_reach(const Trade& trade, const Contract& contract);
  void check_swaption_reach(const Trade& trade, double expiry, double end);

  const LiborMarketModel& given_;
  GroupedWarnings of_trades_;
  /// These are the last expiry and the last end among the swaption quotes, and the longest cap quote.
  double last_expiry_ = 0;
  double last_end_ = 0;
  double last_cap_ = 0;
};

}  // namespace gridstride::finance::rates
