/// Divides a book into what has a closed form on today's market, which is valued at once, and what must be
/// simulated.
#pragma once

#include "finance/marks/marks.hpp"
#include "finance/rates/book/warnings.hpp"
#include "finance/rates/engine.hpp"

namespace gridstride::finance::rates {

struct BookOptions {
  Greeks greeks = Greeks::none;
  bool per_trade = false;
  /// This is empty, or has each trade's file and line.
  std::span<const std::string> places{};
  /// Without this, every option is simulated, as a check of the model needs.
  bool by_quotes = true;
  int threads = 1;
};

/// Throws InputError if a dated contract is too long for the model, or is exercisable too often.
void check_that_model_suits(const Model& model, const Contract& contract);

/// Makes the contracts of some trades on several threads. One that has a fault or a warning is left to be
/// made again in its turn, so that messages keep the order of the book. Any `strike_of` gives what
/// DatedMarket::contract() takes.
std::vector<std::optional<Contract>> contracts_side_by_side(
    const DatedMarket& dated, std::span<const Trade> trades,
    const std::function<std::optional<double>(std::size_t)>& strike_of, int threads);

/// What settlement at the par yield multiplies an option by, and the derivatives of its log by the curves'
/// nodes.
struct ParYield {
  double factor;
  std::vector<double> slopes;
};
ParYield par_yield_of(const LiborMarketModel& given, const RateOption& option);

class Book {
 public:
  /// It keeps references to the model and the trades. Throws InputError naming the trade.
  Book(const LiborMarketModel& given, std::span<const Trade> trades, const BookOptions& options)
      : Book(given, trades, options, nullptr) {}
  Book(const Book&) = delete;
  Book& operator=(const Book&) = delete;
  ~Book() = default;
  /// Returns the same book, with the same strikes, in another market. It has only deltas.
  [[nodiscard]] Book in(const LiborMarketModel& moved) const {
    return {
        moved, trades_, {Greeks::delta, false, options_.places, options_.by_quotes, options_.threads}, this};
  }

  [[nodiscard]] const LiborMarketModel& given() const { return given_; }
  [[nodiscard]] const std::vector<Position>& positions() const { return positions_; }
  /// Returns null if every trade has a closed form.
  [[nodiscard]] const Trade* first_simulated() const {
    return simulated_.empty() ? nullptr : &trades_[simulated_[0].trade];
  }
  /// The book must have positions.
  [[nodiscard]] Engine engine(const Simulation& simulation) const;

  /// These two are of the closed forms alone.
  [[nodiscard]] double closed_value() const { return closed_.value; }
  [[nodiscard]] double closed_delta() const { return QuoteJacobian::parallel_delta(closed_.greeks); }

  /// Turns the value of the positions into that of the whole book. With no positions it must be empty.
  void complete(BookValue& value) const;

 private:
  /// The part of a value that has a closed form. Its `greeks` are a gradient until the model is known.
  struct ClosedForm {
    double value = 0;
    std::vector<double> greeks{};
  };
  /// A simulated trade, with what is needed to complete its result.
  struct Simulated {
    std::size_t trade;
    /// Its price without the options that are simulated, and with the dearest one in their place.
    double certain = 0;
    std::optional<double> with_dearest{};
    /// If it has an implied volatility, these are its options, and the price at which they have no time
    /// value.
    std::vector<Optionlet> optionlets{};
    double intrinsic = 0;
    /// Its options are here until they are moved onto the grid.
    std::vector<RateOption> options{};
    std::vector<GridOption> grid_options{};
  };
  struct Entry {
    ClosedForm closed{};
    Method method = Method::exact;
    bool has_early_exercise = false;
    TradeFigures figures{};
    std::optional<double> strike{};
  };

  Book(const LiborMarketModel& given, std::span<const Trade> trades, const BookOptions& options,
       const Book* base);
  void expand_on_grid(const Book* base);
  void expand_dated(const Book* base);
  static std::optional<double> strike_in(const Book* base, std::size_t t);
  [[nodiscard]] std::vector<std::optional<Contract>> contracts_ahead(const DatedMarket& dated,
                                                                     std::size_t first,
                                                                     const Book* base) const;
  void add_contract(std::size_t t, Contract contract, MarketTape& market, Marks& marks);
  void add_position(std::size_t t, Contract contract, MarketTape& market);
  void correct_by_quotes(MarketTape& market, Marks& marks);
  Position scripted(const Trade& trade);
  void count_cash_flows(std::span<const RateOption> options);
  void move_options_onto_grid();
  void add_closed(std::size_t t, const Active& value, MarketTape& market);
  void finish_trade(const Simulated& simulated, const Position& position, PositionValue& trade) const;

  const LiborMarketModel& given_;
  std::span<const Trade> trades_;
  BookOptions options_;
  SuspectInput suspect_;
  std::optional<Model> model_;
  std::optional<QuoteJacobian> jacobian_;
  std::vector<Entry> entries_;
  ClosedForm closed_;
  /// There is a position for each simulated trade.
  std::vector<Simulated> simulated_;
  std::vector<Position> positions_;
  std::size_t option_flows_ = 0;
  std::vector<std::string> warnings_;
};

/// price(), before its result is turned into a PriceResult.
BookValue value_book(Context& context, const Book& book, const Simulation& simulation);

}  // namespace gridstride::finance::rates
