#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/script.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// The rate and the dividend yield are continuously compounded.
struct BlackScholes {
  double spot = 0;
  double rate = 0;
  double dividend = 0;
  double volatility = 0;
};

/// The variance starts at `v0` and follows dv = kappa (theta - v) dt + xi sqrt(v) dW, where W has the
/// correlation `rho` with the spot.
struct Heston {
  double spot = 0;
  double rate = 0;
  double dividend = 0;
  double v0 = 0;
  double kappa = 0;
  double theta = 0;
  double xi = 0;
  double rho = 0;
};

using EquityModel = std::variant<BlackScholes, Heston>;

enum class OptionType { european, digital, asian, barrier, bermudan, american, script };
enum class OptionSide { call, put };
enum class Average { arithmetic, geometric };
enum class Knock { down_out, up_out, down_in, up_in };

/// How an option's assets make one underlying: the sum of their weighted prices, or the highest or lowest.
enum class Combine { sum, best, worst };
enum class Monitoring { discrete, continuous };

/// An option on one share or on several. A digital pays 1. A field that its type does not use is ignored.
struct Option {
  static constexpr int max_per_book = 200'000;

  std::string id{};
  OptionType type = OptionType::european;
  OptionSide side = OptionSide::call;
  /// The expiry is in years. At zero the option is worth what it pays at today's spot.
  double expiry = 0;
  /// With no strike, the option is struck at today's spot, which the Greeks then hold fixed.
  std::optional<double> strike{};
  /// The notional is negative for a short position.
  double notional = 1;

  /// An Asian, barrier or Bermudan is observed at k expiry / dates, for k from 1 to `dates`.
  int dates = 0;
  Average average = Average::arithmetic;
  /// An Asian's past prices, which count in its average beside the `dates` to come. Those may then be none.
  std::vector<double> fixings{};
  /// Touching it knocks.
  double barrier = 0;
  Knock knock = Knock::down_out;

  /// The names of its assets. There may be none if the market has only one.
  std::vector<std::string> underlying{};
  /// There is one for each asset, or none for weights of 1. Those of a spread have both signs.
  std::vector<double> weights{};
  Combine combine = Combine::sum;
  /// The dates to come, in years and in order, in place of `dates`. None is after the expiry.
  std::vector<double> schedule{};
  /// Above zero, the option starts then: `strike` and `barrier` are multiples of the underlying's level at
  /// that time, and `dates` divide the time from there to the expiry.
  double start = 0;
  /// Whether each asset counts as its price over its price at `start`, which must then be above zero.
  bool performance = false;
  /// A continuous barrier has no dates.
  Monitoring monitoring = Monitoring::discrete;
  /// It is paid at the touch if that knocks the option out, or at expiry if the option never knocks in.
  double rebate = 0;
  /// Whether the barrier was touched before today, in which case any rebate has been paid.
  bool touched = false;
  /// The type `script` has this, and uses no other field but the id and the notional.
  std::shared_ptr<const Script> script{};
};

/// The derivative of a price by the input of that name; `gamma` is the second by the spot.
enum class EquityGreek { spot, gamma, rate, dividend, volatility, v0, kappa, theta, xi, rho };

/// Greeks::delta gives the first four, and Greeks::all adds those of the model's other parameters.
using EquityGreeks = std::map<EquityGreek, Estimate>;

struct OptionPrice {
  std::string id;
  Estimate price;
  /// Simulation::per_trade asks for these Greeks. They add up to the book's.
  EquityGreeks greeks{};
  /// With early exercise, this is the price plus the estimated error of its grid, times the notional.
  std::optional<Estimate> upper{};
  Method method = Method::monte_carlo;
  /// Only a scripted trade has these.
  std::vector<ExpectedCashFlow> expected_cash_flows{};
};

struct EquityResult {
  Estimate price;
  std::vector<OptionPrice> trades;
  EquityGreeks greeks;
  /// These are the prices from part of the paths, doubling up to all of them.
  std::vector<PartialPrice> convergence;
  Run run;
  /// Input that is legal but probably not what was meant.
  std::vector<std::string> warnings;
};

/// Prices a book with its Greeks: by Monte Carlo on shared paths, and early exercise by finite differences.
/// docs/reference/equity.md gives the methods.
///
/// For one kind of GPU or one CPU instruction set, the bits of the result depend on the arguments alone:
/// not on threads or launch shape, and prices not on `greeks`. Every back end uses the same draws.
/// Throws InputError or RunError; every number returned is finite.
EquityResult price(Context& context, const EquityModel& model, std::span<const Option> book,
                   const Simulation& simulation = {});

struct ClosedForm {
  double price = 0;
  std::map<EquityGreek, double> greeks{};
};

struct ClosedForms {
  /// If every trade has one.
  std::optional<ClosedForm> book;
  std::vector<std::optional<ClosedForm>> trades;
};

/// Exact values, for the options that have them: Europeans and digitals, geometric Asians under
/// Black-Scholes, and whatever reduces to those or is already fixed. Throws InputError.
ClosedForms closed_forms(const EquityModel& model, std::span<const Option> book);

}  // namespace gridstride
