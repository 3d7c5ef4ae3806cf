/// What pricing finds, in one form for every model. Reports are written from it, and the public results are
/// views of it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/require.hpp"
#include "gridstride/equity_market.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::finance {

/// The derivatives of a price by one kind of input, such as the quotes of the curve.
struct GreekList {
  /// A `single` Greek is one number, and so is a `total`, which sums another list. The entries of a
  /// `numbered` list go by their position in JSON and CSV, and those of a `labelled` list by their label.
  enum class Form { single, total, numbered, labelled };

  std::string_view name;
  Form form;
  /// There are none if this Greek was not asked for.
  std::vector<Estimate> values{};
  /// A list has a label for each value. The trades of a book share them.
  std::shared_ptr<const std::vector<std::string>> labels{};
  /// The position in the market of the asset that it belongs to, if it belongs to one.
  std::optional<int> asset{};

  [[nodiscard]] bool is_one_number() const { return form == Form::single || form == Form::total; }
};
using GreekLists = std::vector<GreekList>;

struct Value {
  Estimate price;
  GreekLists greeks{};
};

/// The value of one trade, or of a whole book.
struct PositionValue : Value {
  std::string id{};
  /// Its Greeks are those of the estimate, in the same order.
  std::optional<Value> closed_form{};
  /// The rest is for trades alone.
  std::optional<Estimate> upper{};
  Method method = Method::monte_carlo;
  TradeFigures figures{};
  std::vector<ExpectedCashFlow> expected_cash_flows{};
};

struct BookValue {
  PositionValue book;
  std::vector<PositionValue> trades;
  std::vector<LadderRung> ladder;
  std::vector<PartialPrice> convergence;
  Run run;
  std::vector<std::string> warnings;
  std::vector<EquityRung> spot_ladder{};
  std::vector<EquityRung> volatility_ladder{};
};

/// Whether control variates apply. Replayed draws need not be normal, so no control has a known mean on them.
inline bool is_controlled(const Simulation& simulation) {
  return simulation.control_variates && !simulation.normals;
}

/// Names one of a book's trades for a message. `places` is empty, or has each trade's file and line.
template <class Trade>
std::string place_of(std::span<const Trade> book, std::span<const std::string> places, const Trade& trade) {
  return places.empty() ? fmt::format("trade '{}'", trade.id)
                        : fmt::format("{}: trade '{}'", places[&trade - book.data()], trade.id);
}

/// Calls `expand` on each trade of a book, and puts its place in front of a refusal.
template <class Trade, class Expand>
auto expand_trades(std::span<const Trade> book, std::span<const std::string> places, const Expand& expand) {
  require(!book.empty() && book.size() <= Trade::max_per_book,
          "the book has {} trades; it must have from 1 to {}", book.size(), Trade::max_per_book);
  std::vector<decltype(expand(book[0]))> expanded;
  expanded.reserve(book.size());
  for (const Trade& trade : book)
    expanded.push_back(located(place_of(book, places, trade), [&] { return expand(trade); }));
  return expanded;
}

}  // namespace gridstride::finance
