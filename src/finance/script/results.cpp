#include "finance/script/results.hpp"

#include <cmath>

namespace gridstride::finance::script {
namespace {

std::string_view fault_text(Expression::Kind kind) {
  using enum Expression::Kind;
  if (kind == divide) return "divides by zero";
  if (kind == log) return "takes the logarithm of a number that is not above zero";
  if (kind == sqrt) return "takes the square root of a negative number";
  return kind == exp ? "overflows in exp()" : "has a power that overflows or is not a real number";
}

Estimate times(Estimate estimate, double factor) {
  estimate.value *= factor;
  if (estimate.error) *estimate.error *= std::abs(factor);
  return estimate;
}

}  // namespace

void check_faults(const Terms& terms, const TradeOutputs& layout, std::span<const double> outputs) {
  const Payoff& payoff = terms.payoff;
  for (std::size_t k = 0; k < layout.fault_sites.size(); ++k) {
    const auto [line, kind, out_of_range] = layout.fault_sites[k];
    require(!out_of_range || outputs[layout.faults + k] == 0,
            "{}: {}:{}: on some paths a number here is too large or too small for the precision; try f64, or "
            "sum logarithms in place of a long product",
            terms.place, payoff.file, line);
    require(outputs[layout.faults + k] == 0,
            "{}: {}:{}: on some paths this {}, and what is paid depends on it, so the price would be NaN",
            terms.place, payoff.file, line, fault_text(kind));
  }
  for (int day = 0; day < std::ssize(terms.days); ++day) {
    if (std::isfinite(outputs[layout.days + (2 * day)])) continue;
    refuse("{}: {}:{}: on some paths the amount at time {:g} overflows, so the price would be NaN",
           terms.place, payoff.file, std::ranges::find(payoff.actions, terms.days[day], &Action::time)->line,
           terms.days[day]);
  }
}

std::size_t day_outputs(std::span<const Contract> trades) {
  std::size_t count = 0;
  for (const Contract& trade : trades) count += 2 * trade.terms->days.size();
  return count;
}

void copy_days(const BookPlan& plan, std::span<const Contract> trades, std::span<const double> outputs,
               std::span<double> days) {
  auto next = days.begin();
  for (std::size_t t = 0; t < trades.size(); ++t) {
    const TradeOutputs& layout = plan.trades[t];
    check_faults(*trades[t].terms, layout, outputs);
    next = std::ranges::copy(outputs.subspan(layout.days, layout.faults - layout.days), next).out;
  }
}

void finish_trade(const Market& market, const Contract& trade, std::span<const Estimate> days,
                  PositionValue& value, std::vector<std::string>& warnings) {
  const Terms& terms = *trade.terms;
  const std::optional<Date> today = market.today();
  bool pays = false;
  for (std::size_t day = 0; day < terms.days.size(); ++day) {
    const double time = terms.days[day];
    const Estimate worth = times(days[2 * day], trade.notional);
    value.expected_cash_flows.push_back({time, today ? std::optional(date_after(*today, time)) : std::nullopt,
                                         worth, times(worth, 1 / market.discount(time)),
                                         days[(2 * day) + 1]});
    pays = pays || days[2 * day].value != 0;
  }
  for (const std::string& warning : terms.payoff.warnings)
    warnings.push_back(fmt::format("{}: {}", terms.place, warning));
  if (terms.events.size() == 1) {
    value.method = Method::exact;
    value.price.error = 0;
  } else if (!pays && terms.rare_amount == 0) {
    warnings.push_back(fmt::format(
        "{}: no path paid anything, so the errors cannot tell what rarer paths are worth", terms.place));
  }
  if (!terms.has_decisions()) return;
  // A rule for the issuer that is not the best can only raise the price, so that is its own upper bound.
  const Estimate gap = times(trade.duality_gap.value_or(Estimate{0, 0}), trade.notional);
  value.upper = value.price;
  value.upper->value += gap.value;
  if (value.price.error) value.upper->error = std::hypot(*value.price.error, gap.error.value_or(0));
}

}  // namespace gridstride::finance::script
