/// The library peer: QuantLib's market model with its Euler evolver, and its pathwise engine for deltas.
/// Its first rate time must be in the future, so its rate k is our forward k + 1.
#include <memory>
#include <numeric>
#include <ql/models/marketmodels/accountingengine.hpp>
#include <ql/models/marketmodels/browniangenerators/mtbrowniangenerator.hpp>
#include <ql/models/marketmodels/curvestate.hpp>
#include <ql/models/marketmodels/evolutiondescription.hpp>
#include <ql/models/marketmodels/evolvers/lognormalfwdrateeuler.hpp>
#include <ql/models/marketmodels/marketmodel.hpp>
#include <ql/models/marketmodels/pathwiseaccountingengine.hpp>
#include <vector>

#include "giles.hpp"

namespace {

using namespace QuantLib;

constexpr Size rates = giles::periods - 1;
constexpr Size first_rate = giles::steps - 1;
constexpr double first_discount = 1 / (1 + (giles::accrual * giles::forward));

std::vector<Time> grid(Size count) {
  std::vector<Time> times(count);
  for (Size k = 0; k < count; ++k) times[k] = giles::accrual * static_cast<double>(k + 1);
  return times;
}

/// The book's value at expiry. Unless `derivatives` is null, those by each rate go there.
double payoff(const CurveState& curve, double* derivatives) {
  const std::vector<Rate>& forwards = curve.forwardRates();
  std::array<double, rates> flows{};
  double value = 0;
  double bond = 1;
  double annuity = 0;
  Size end = first_rate;
  for (const int tenor : giles::tenor_periods) {
    for (; end < first_rate + tenor; ++end)
      annuity += giles::accrual * (bond /= 1 + (giles::accrual * forwards[end]));
    for (const double strike : giles::strikes) {
      const double swap = 1 - bond - (strike * annuity);
      if (swap <= 0) continue;
      value += giles::notional * swap;
      if (derivatives == nullptr) continue;
      flows[end - 1] += 1;
      for (Size k = first_rate; k < end; ++k) flows[k] += strike * giles::accrual;
    }
  }
  double later = 0;
  for (Size k = end; derivatives != nullptr && k-- > first_rate;) {
    later += flows[k] * bond;
    derivatives[k] = giles::notional * later * giles::accrual / (1 + (giles::accrual * forwards[k]));
    bond *= 1 + (giles::accrual * forwards[k]);
  }
  return value;
}

/// The book as one product of either of QuantLib's two kinds.
template <class Product, class Self>
class Book : public Product {
 public:
  [[nodiscard]] std::vector<Size> suggestedNumeraires() const override {
    return moneyMarketMeasure(evolution_);
  }
  [[nodiscard]] const EvolutionDescription& evolution() const override { return evolution_; }
  [[nodiscard]] std::vector<Time> possibleCashFlowTimes() const override {
    return {giles::steps * giles::accrual};
  }
  [[nodiscard]] Size numberOfProducts() const override { return 1; }
  [[nodiscard]] Size maxNumberOfCashFlowsPerProductPerStep() const override { return 1; }
  [[nodiscard]] std::unique_ptr<Product> clone() const override { return std::make_unique<Self>(); }
  void reset() override { step_ = 0; }

  bool nextTimeStep(const CurveState& curve, std::vector<Size>& counts,
                    std::vector<std::vector<typename Product::CashFlow>>& flows) override {
    counts[0] = ++step_ == giles::steps ? 1 : 0;
    if (counts[0] == 0) return false;
    flows[0][0].timeIndex = 0;
    Self::pay(curve, flows[0][0].amount);
    return true;
  }

 private:
  friend Self;
  Book() = default;

  EvolutionDescription evolution_{grid(rates + 1), grid(giles::steps)};
  int step_ = 0;
};

struct PlainBook : Book<MarketModelMultiProduct, PlainBook> {
  PlainBook() {}  // NOLINT(*-use-equals-default): as an aggregate it could not reach the base's constructor
  static void pay(const CurveState& curve, Real& amount) { amount = payoff(curve, nullptr); }
};

struct PathwiseBook : Book<MarketModelPathwiseMultiProduct, PathwiseBook> {
  PathwiseBook() {}  // NOLINT(*-use-equals-default): likewise
  [[nodiscard]] bool alreadyDeflated() const override { return false; }
  static void pay(const CurveState& curve, std::vector<Real>& amount) {
    amount[0] = payoff(curve, &amount[1]);
  }
};

class FlatModel : public MarketModel {
 public:
  FlatModel() {
    for (Size step = 0; step < giles::steps; ++step) {
      Matrix& root = roots_.emplace_back(rates, 1, 0.0);
      for (Size k = step; k < rates; ++k) root[k][0] = giles::volatility * std::sqrt(giles::accrual);
    }
  }
  [[nodiscard]] const std::vector<Rate>& initialRates() const override { return forwards_; }
  [[nodiscard]] const std::vector<Spread>& displacements() const override { return displacements_; }
  [[nodiscard]] const EvolutionDescription& evolution() const override { return book_.evolution(); }
  [[nodiscard]] Size numberOfRates() const override { return rates; }
  [[nodiscard]] Size numberOfFactors() const override { return 1; }
  [[nodiscard]] Size numberOfSteps() const override { return giles::steps; }
  [[nodiscard]] const Matrix& pseudoRoot(Size step) const override { return roots_[step]; }

 private:
  PlainBook book_;
  std::vector<Rate> forwards_ = std::vector<Rate>(rates, giles::forward);
  std::vector<Spread> displacements_ = std::vector<Spread>(rates, 0);
  std::vector<Matrix> roots_;
};

template <bool deltas>
void quantlib(benchmark::State& state) {
  constexpr int paths = 10'000;
  const auto model = ext::make_shared<FlatModel>();
  const auto evolver = ext::make_shared<LogNormalFwdRateEuler>(model, MTBrownianGeneratorFactory(1),
                                                               moneyMarketMeasure(model->evolution()));
  SequenceStatisticsInc statistics(deltas ? rates + 1 : 1);
  for ([[maybe_unused]] auto iteration : state) {
    if constexpr (deltas) {
      PathwiseAccountingEngine(evolver, PathwiseBook(), model, first_discount)
          .multiplePathValues(statistics, paths);
    } else {
      AccountingEngine(evolver, PlainBook(), first_discount).multiplePathValues(statistics, paths);
    }
  }
  const std::vector<Real> means = statistics.mean();
  const double first_delta = -giles::accrual * first_discount * means[0];
  report(state, paths, means[0], deltas ? std::reduce(means.begin() + 1, means.end(), first_delta) : 0);
}

BENCHMARK(quantlib<false>)->Name("giles/quantlib/f64/none")->UseRealTime()->Iterations(1);
BENCHMARK(quantlib<true>)->Name("giles/quantlib/f64/delta")->UseRealTime()->Iterations(1);

}  // namespace
