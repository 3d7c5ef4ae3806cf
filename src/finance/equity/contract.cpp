#include "finance/equity/contract.hpp"

#include <cmath>

#include "finance/equity/certain_value.hpp"
#include "finance/pricing/book_value.hpp"

namespace gridstride::finance::equity {
namespace {

constexpr int max_dates = 100'000;
/// Three seconds.
constexpr double least_spacing = 1e-7;

void check_terms(const SpotAndCarry& market, const Option& option) {
  require(!needs_a_market(option), "it has terms that need an EquityMarket, and not a model of one share");
  const auto check_price = [&](std::string_view name, double price) {
    require(price >= 1e-9 * market.spot && price <= 1e9 * market.spot,
            "{} is {}; it must be above 0, and within a factor of 1e9 of the spot", name, price);
  };
  require(option.expiry >= 0 && option.expiry <= 100, "expiry is {}; it must be from 0 to 100 years",
          option.expiry);
  require(std::max(std::abs(market.rate), std::abs(market.carry())) * option.expiry <= 20,
          "over its {} years the rate or the dividend compounds past e^20; check that both are decimals",
          option.expiry);
  require(std::abs(option.notional) <= 1e30, "notional is {}; its size must be at most 1e30",
          option.notional);
  if (option.strike.value_or(0) != 0) check_price("strike", option.strike.value_or(0));
  if (option.type == OptionType::barrier) check_price("barrier", option.barrier);

  const bool asian = option.type == OptionType::asian;
  const bool observed = asian || option.type == OptionType::barrier || option.type == OptionType::bermudan;
  if (observed) {
    const int fewest = asian && !option.fixings.empty() ? 0 : 1;
    require(option.dates >= fewest && option.dates <= max_dates, "dates is {}; it must be from {} to {}",
            option.dates, fewest, max_dates);
  }
  require(option.expiry == 0 || option.expiry >= least_spacing * (observed ? option.dates : 1),
          "expiry is {}; dates must be at least {} years apart", option.expiry, least_spacing);
  if (!asian) return;
  require(option.fixings.size() <= max_dates, "it has {} fixings; it may have {}", option.fixings.size(),
          max_dates);
  for (const double fixing : option.fixings) check_price("a fixing", fixing);
}

/// Leaves an option on the average of the dates to come, or with none to come on the constant 1.
void fold_fixings(const SpotAndCarry& market, const Option& option, double& strike, Contract& contract) {
  const bool geometric = option.average == Average::geometric;
  const auto count = static_cast<double>(option.dates + option.fixings.size());
  double past = 0;
  for (const double fixing : option.fixings)
    past += (geometric ? std::log(fixing / market.spot) : fixing / market.spot) / count;
  const double to_come = option.dates / count;
  double size = geometric ? std::exp(past) : past;
  if (geometric || option.dates == 0) {
    contract.power = to_come;
  } else {
    size = to_come;
    strike -= past;
  }
  strike /= size;
  contract.notional *= size;
  if (option.dates > 1 || contract.power < 1)
    contract.underlying = geometric ? Underlying::geometric : Underlying::arithmetic;
}

/// Whether, in the money, the interest on the strike and the dividend ever favour exercising now.
bool may_exercise_early(const SpotAndCarry& market, double sign) {
  return sign > 0 ? market.dividend > 0 || market.rate < market.dividend
                  : market.rate > 0 || market.dividend < market.rate;
}

Contract make_contract(const EquityModel& model, const Option& option) {
  const SpotAndCarry market = spot_and_carry(model);
  check_terms(market, option);
  const double sign = option.side == OptionSide::call ? 1 : -1;
  double strike = option.strike.value_or(market.spot) / market.spot;
  Contract contract{.notional = option.notional * market.spot, .expiry = option.expiry};
  if (option.type == OptionType::asian) {
    contract.dates = option.dates;
    fold_fixings(market, option, strike, contract);
  } else if (option.type == OptionType::barrier) {
    contract.dates = option.dates;
    contract.barrier = {
        .log_level = std::log(option.barrier / market.spot),
        .side = option.knock == Knock::down_out || option.knock == Knock::down_in ? 1.0 : -1.0,
        .knocks_in = option.knock == Knock::down_in || option.knock == Knock::up_in};
  } else if (option.expiry > 0 && may_exercise_early(market, sign)) {
    if (option.type == OptionType::american) contract.exercise = EarlyExercise::any_time;
    if (option.type == OptionType::bermudan && option.dates > 1) {
      contract.exercise = EarlyExercise::on_dates;
      contract.dates = option.dates;
    }
  }
  contract.payoff = vanilla(sign, strike);
  if (option.type == OptionType::digital) {
    contract.notional = option.notional;
    contract.payoff.slope = 0;
    contract.payoff.constant = 1;
  }
  if (contract.expiry == 0 || contract.dates == 0 || (has_no_volatility(model) && !is_early(contract)))
    contract.known = kept_apart(certain_value(model, contract));
  return contract;
}

}  // namespace

bool needs_a_market(const Option& option) {
  const bool barrier = option.type == OptionType::barrier;
  return option.type == OptionType::script || option.underlying.size() > 1 || !option.weights.empty() ||
         !option.schedule.empty() || option.start != 0 || option.performance ||
         (barrier && (option.monitoring == Monitoring::continuous || option.rebate != 0 || option.touched));
}

ForwardLevel forward_level(const SpotAndCarry& market, const Contract& contract) {
  const double spacing = contract.expiry / std::max(contract.dates, 1);
  if (contract.underlying != Underlying::arithmetic || contract.dates == 0) {
    const bool averaged = contract.underlying == Underlying::geometric;
    const double time = contract.power * (averaged ? (contract.expiry + spacing) / 2 : contract.expiry);
    return {std::exp(market.carry() * time), time};
  }
  double sum = 0;
  double timed = 0;
  for (int k = 1; k <= contract.dates; ++k) {
    const double forward = std::exp(market.carry() * k * spacing);
    sum += forward;
    timed += forward * k * spacing;
  }
  return {sum / contract.dates, timed / sum};
}

Payoff<double> vanilla(double sign, double strike) {
  return {.sign = sign,
          .strike = strike,
          .slope = sign,
          .constant = -sign * strike,
          .log_strike = strike > 0 ? std::log(strike) : -1e4};
}

std::vector<Contract> make_contracts(const EquityModel& model, std::span<const Option> book,
                                     std::span<const std::string> places) {
  check(model);
  return expand_trades(book, places, [&](const Option& option) { return make_contract(model, option); });
}

}  // namespace gridstride::finance::equity
