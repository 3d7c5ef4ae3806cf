#include "finance/assets/contract.hpp"

#include <algorithm>
#include <cmath>

#include "finance/assets/dynamics.hpp"
#include "finance/assets/market.hpp"
#include "finance/assets/scripted/script_contract.hpp"
#include "finance/equity/timeline.hpp"
#include "finance/pricing/book_value.hpp"

namespace gridstride::finance::assets {
namespace {

constexpr int max_trade_dates = 100'000;
constexpr std::size_t max_book_dates = 50'000'000;
/// Each simulated date of exercise takes a regression.
constexpr std::size_t max_stages = 2000;

class ContractMaker {
 public:
  ContractMaker(const EquityMarket& market, const Simulation& simulation)
      : market_(market),
        correlation_(correlation_matrix(market)),
        steps_per_year_(simulation.steps_per_year) {}

  [[nodiscard]] Contract make(const Option& option) const {
    check_terms(option);
    Contract contract{.combine = option.combine,
                      .performance = option.performance,
                      .notional = option.notional,
                      .start = option.start,
                      .expiry = option.expiry,
                      .sign = option.side == OptionSide::call ? 1.0 : -1.0};
    set_legs(option, contract);
    set_levels(contract);
    contract.strike = option.strike.value_or(option.start > 0 ? 1 : contract.level);
    check_level("strike", contract.strike, contract);
    if (option.type == OptionType::digital) contract.product = Product::digital;
    if (option.type == OptionType::asian) set_average(option, contract);
    if (option.type == OptionType::barrier) set_barrier(option, contract);
    if (option.type == OptionType::bermudan || option.type == OptionType::american)
      set_exercise(option, contract);
    return contract;
  }

 private:
  void check_terms(const Option& option) const {
    require(option.expiry >= 0 && option.expiry <= 100, "expiry is {}; it must be from 0 to 100 years",
            option.expiry);
    require(std::abs(log_discount(market_, option.expiry)) <= 20,
            "over its {} years the rate compounds past e^20; check that it is a decimal", option.expiry);
    require(std::abs(option.notional) <= 1e30, "notional is {}; its size must be at most 1e30",
            option.notional);
    require(option.start == 0 || (option.start > 0 && option.start < option.expiry - dividend_gap),
            "start is {:g} years; it must be from today on, and before the expiry", option.start);
    require(
        option.start > 0 || !option.performance,
        "performance counts from a start after today; otherwise divide the weights by the initial prices");
  }

  void set_legs(const Option& option, Contract& contract) const {
    const std::vector<int> assets = assets_of(market_, option);
    require(option.weights.empty() || option.weights.size() == assets.size(),
            "it has {} weights for {} assets", option.weights.size(), assets.size());
    for (std::size_t k = 0; k < assets.size(); ++k) {
      const double weight = option.weights.empty() ? 1 : option.weights[k];
      require(std::abs(weight) <= 1e15, "a weight is {}; its size must be at most 1e15", weight);
      require(std::abs(Carry(market_, market_.assets[assets[k]]).log_growth(option.expiry)) <= 20,
              "over its {} years the dividend compounds past e^20; check that it is a decimal",
              option.expiry);
      require(weight > 0 || option.combine == Combine::sum, "a best-of or worst-of needs weights above zero");
      if (weight != 0) contract.legs.push_back({assets[k], weight});
      contract.positive = contract.positive && weight >= 0;
    }
    require(!contract.legs.empty(), "all of its weights are zero");
    require(contract.positive || option.start == 0,
            "a forward start is struck at a share of its underlying, so it cannot have negative weights");
    if (contract.legs.size() == 1) contract.combine = Combine::sum;
  }

  void set_levels(Contract& contract) const {
    std::vector<double> values;
    std::vector<double> volatilities;
    const double life = std::max(contract.expiry - contract.start, dividend_gap);
    for (const auto& [position, weight] : contract.legs) {
      const Asset& asset = market_.assets[position];
      values.push_back(contract.performance ? weight : weight * asset.spot);
      volatilities.push_back(std::sqrt(
          (typical_variance(asset, contract.start + life) - typical_variance(asset, contract.start)) / life));
    }
    if (contract.combine != Combine::sum) {
      contract.level =
          contract.combine == Combine::best ? std::ranges::max(values) : std::ranges::min(values);
      contract.gross = contract.level;
      for (const double volatility : volatilities)
        contract.volatility += volatility / static_cast<double>(values.size());
    } else {
      double variance = 0;
      for (std::size_t i = 0; i < values.size(); ++i) {
        contract.level += values[i];
        contract.gross += std::abs(values[i]);
        const double* row = &correlation_[contract.legs[i].asset * market_.assets.size()];
        for (std::size_t j = 0; j < values.size(); ++j)
          variance += row[contract.legs[j].asset] * values[i] * volatilities[i] * values[j] * volatilities[j];
      }
      contract.volatility = std::sqrt(std::max(variance, 0.0)) / contract.gross;
    }
    require(contract.gross >= 1e-15 && contract.gross <= 1e15,
            "its weighted assets are worth {:g}; that must be from 1e-15 to 1e15", contract.gross);
  }

  static void check_level(std::string_view name, double level, const Contract& contract) {
    const double scale = contract.start > 0 ? 1 : contract.gross;
    require(std::abs(level) <= 1e9 * scale, "{} is {}; it must be within a factor of 1e9 of the underlying",
            name, level);
    require(level >= 0 || !contract.positive, "{} is {}; only that of a spread can be negative", name, level);
  }

  static std::vector<double> dates_of(const Option& option, int fewest) {
    const auto count = option.schedule.empty() ? option.dates : std::ssize(option.schedule);
    require(count >= fewest && count <= max_trade_dates,
            "it has {} dates to come; it must have from {} to {}", count, fewest, max_trade_dates);
    require(option.schedule.empty() || option.dates == 0, "it has both a schedule and a number of dates");
    std::vector<double> dates = option.schedule;
    for (int k = 1; k <= option.dates; ++k)
      dates.push_back(std::lerp(option.start, option.expiry, static_cast<double>(k) / option.dates));
    require(std::ranges::adjacent_find(option.schedule, [](double a, double b) { return !(a < b); }) ==
                option.schedule.end(),
            "its schedule must be in order, with no date twice");
    require(dates.empty() || (dates.front() >= option.start - 1e-9 && dates.back() <= option.expiry + 1e-9),
            "its schedule must lie between {} and its expiry", option.start > 0 ? "its start" : "today");
    return dates;
  }

  static void set_average(const Option& option, Contract& contract) {
    contract.product = Product::asian;
    contract.geometric = option.average == Average::geometric;
    require(contract.positive || !contract.geometric, "a spread has no geometric average");
    require(option.fixings.size() <= max_trade_dates, "it has {} fixings; it may have {}",
            option.fixings.size(), max_trade_dates);
    require(option.fixings.empty() || option.start == 0, "it has not started, so it cannot have fixings");
    contract.dates = dates_of(option, option.fixings.empty() ? 1 : 0);
    std::vector<double> fixings = option.fixings;
    // Today's price is a fixing, which the Greeks do not move.
    const auto today = std::erase_if(contract.dates, [](double time) { return equity::time_key(time) == 0; });
    fixings.insert(fixings.end(), today, contract.level);
    contract.share = 1 / static_cast<double>(fixings.size() + contract.dates.size());
    for (const double fixing : fixings) {
      check_level("a fixing", fixing, contract);
      require(fixing > 0 || !contract.positive, "a fixing is {}; it must be above 0", fixing);
      contract.past += contract.share * (contract.geometric ? std::log(fixing / contract.gross) : fixing);
    }
  }

  /// Leaves a contract that pays this much today.
  static void pay_today(double amount, Contract& contract) {
    contract.product = Product::digital;
    contract.notional *= amount;
    contract.expiry = 0;
    contract.sign = 1;
    contract.strike = -2 * contract.gross;
  }

  static void set_barrier(const Option& option, Contract& contract) {
    check_level("barrier", option.barrier, contract);
    require(option.barrier > 0 || !contract.positive, "barrier is {}; it must be above 0", option.barrier);
    require(std::abs(option.rebate) <= 1e15, "rebate is {}; its size must be at most 1e15", option.rebate);
    require(!option.touched || option.start == 0,
            "it has not started, so its barrier cannot have been touched");
    contract.barrier = option.barrier;
    contract.side = option.knock == Knock::down_out || option.knock == Knock::down_in ? 1 : -1;
    contract.knocks_in = option.knock == Knock::down_in || option.knock == Knock::up_in;
    const bool continuous = option.monitoring == Monitoring::continuous;
    require(!continuous || (option.dates == 0 && option.schedule.empty()),
            "a continuous barrier has no dates");
    if (!continuous && !option.touched) contract.dates = dates_of(option, 1);
    const bool watched_today =
        option.start == 0 &&
        (continuous || (!contract.dates.empty() && equity::time_key(contract.dates[0]) == 0));
    if (option.touched || (watched_today && contract.side * (contract.level - contract.barrier) <= 0)) {
      contract.dates.clear();
      if (!contract.knocks_in) pay_today(option.touched ? 0 : option.rebate, contract);
      return;
    }
    // Today's date has been survived, and a small move of the spot does not change that.
    if (watched_today && contract.dates.size() > 1) contract.dates.erase(contract.dates.begin());
    contract.product = continuous ? Product::continuous_barrier : Product::barrier;
    contract.rebate = option.rebate;
  }

  /// Returns the dates of an American whose job has fixed its steps.
  [[nodiscard]] std::vector<double> dates_at_steps(const Contract& contract) const {
    const double count = (contract.expiry - contract.start) * steps_per_year_;
    require(count <= max_trade_dates, "steps_per_year gives it more than {} dates", max_trade_dates);
    std::vector<double> dates;
    dates.reserve(static_cast<std::size_t>(count) + 2);
    for (int k = 0; k < count - 1e-6; ++k) dates.push_back(contract.start + (k / steps_per_year_));
    dates.push_back(contract.expiry);
    return dates;
  }

  /// Returns the ends of `count` steps over an American's life, and the moment before each dividend.
  [[nodiscard]] std::vector<double> american_dates(const Contract& contract, int count,
                                                   double grading) const {
    std::vector<double> dates;
    for (int k = 0; k <= count; ++k)
      dates.push_back(
          std::lerp(contract.start, contract.expiry, std::pow(static_cast<double>(k) / count, grading)));
    for (const WeightedAsset& leg : contract.legs) {
      for (const CashDividend& dividend : market_.assets[leg.asset].dividends) {
        const double before = dividend.time - dividend_gap;
        if (before > contract.start && before < contract.expiry) dates.push_back(before);
      }
    }
    std::ranges::sort(dates);
    dates.erase(std::ranges::unique(dates, {}, equity::time_key).begin(), dates.end());
    return dates;
  }

  /// Replaces exercise at any time by Richardson's extrapolation from two numbers of dates. What dates cost
  /// the holder goes as their spacing, unless the payoff has a ridge where two assets cross. It is then best
  /// taken on the ridge, and the cost goes as the root of the spacing.
  void extrapolate_american(Contract& contract) const {
    const bool ridge = has_ridge(contract);
    const int count = ridge || contract.expiry - contract.start > 2 ? 192 : 96;
    const double excess = ridge ? 1 : 1.0 / 3;
    // The dates gather near the start, since a ridge that is near today is soon reached.
    const double grading = ridge ? 2 : 1;
    Contract coarse = contract;
    coarse.dates = american_dates(contract, count / 4, grading);
    coarse.notional *= -excess;
    contract.dates = american_dates(contract, count, grading);
    contract.notional *= 1 + excess;
    contract.correction.push_back(std::move(coarse));
  }

  void set_exercise(const Option& option, Contract& contract) const {
    const bool american = option.type == OptionType::american;
    if (!american) {
      contract.dates = dates_of(option, option.expiry == 0 ? 0 : 1);
      // It can always be exercised at its expiry.
      if (contract.dates.empty() || contract.dates.back() < option.expiry - 1e-9)
        contract.dates.push_back(option.expiry);
    } else if (steps_per_year_ > 0) {
      contract.dates = dates_at_steps(contract);
    }
    if (option.expiry == 0 || contract.dates.size() == 1) {
      contract.dates.clear();
      return;
    }
    contract.product = Product::early_exercise;
    contract.on_grid = contract.legs.size() == 1 && contract.positive && contract.start == 0 &&
                       contract.strike > 0 &&
                       suits_grid(market_, market_.assets[contract.legs[0].asset], early_option(contract));
    if (contract.on_grid) return;
    if (contract.dates.empty()) extrapolate_american(contract);
    require(contract.dates.size() <= max_stages,
            "it has {} dates of exercise; a simulated option may have {}", contract.dates.size(), max_stages);
  }

  const EquityMarket& market_;
  std::vector<double> correlation_;
  double steps_per_year_;
};

}  // namespace

std::vector<Contract> make_contracts(const EquityMarket& market, std::span<const Option> book,
                                     std::span<const std::string> places, const Simulation& simulation) {
  equity::check_steps_per_year(simulation.steps_per_year);
  const ContractMaker maker(market, simulation);
  std::size_t dates = 0;
  return expand_trades(book, places, [&](const Option& option) {
    Contract contract = option.type == OptionType::script
                            ? script_contract(market, option, place_of(book, places, option))
                            : maker.make(option);
    dates += contract.dates.size();
    require(dates <= max_book_dates, "with this trade the book has more than {} dates; split it",
            max_book_dates);
    return contract;
  });
}

EarlyOption early_option(const Contract& contract) {
  return {contract.sign, contract.strike / contract.legs[0].weight, contract.expiry, contract.dates};
}

bool has_exact_bridge(const EquityMarket& market, const Contract& contract) {
  const Asset& asset = market.assets[contract.legs[0].asset];
  return contract.legs.size() == 1 && contract.positive &&
         std::holds_alternative<ConstantVolatility>(asset.dynamics) && Carry(market, asset).escrow(0) == 0;
}

std::vector<double> stage_times(const Contract& contract) {
  std::vector<double> times = contract.dates;
  if (equity::time_key(times[0]) > equity::time_key(contract.start))
    times.insert(times.begin(), contract.start);
  return times;
}

}  // namespace gridstride::finance::assets
