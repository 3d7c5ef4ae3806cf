#include "finance/rates/engine.hpp"

#include <algorithm>
#include <cassert>

namespace gridstride::finance::rates {
namespace {

template <class Label>
GreekList list_of(std::string_view name, GreekList::Form form, std::size_t count, const Label& label) {
  std::vector<std::string> labels(count);
  for (std::size_t k = 0; k < count; ++k) labels[k] = label(k);
  return {name, form, {}, std::make_shared<const std::vector<std::string>>(std::move(labels))};
}

GreekLists greek_lists(const LiborMarketModel& given, const Model& model) {
  using enum GreekList::Form;
  GreekLists lists{
      list_of("forwards", numbered, model.periods,
              [&](auto i) { return fmt::format("{:.2f} to {:.2f}", model.times[i], model.times[i + 1]); }),
      list_of("volatility", numbered, model.periods - 1, [](auto slot) { return std::to_string(slot + 1); })};
  if (given.curve) {
    const std::vector<Curve::Pillar>& pillars = given.curve->pillars();
    lists.push_back(
        list_of("curve_quotes", labelled, pillars.size(), [&](auto k) { return pillars[k].label; }));
  }
  if (given.calibration) {
    const std::vector<SwaptionQuote>& quotes = given.calibration->quotes;
    lists.push_back(
        list_of("vol_quotes", labelled, quotes.size(), [&](auto k) { return quotes[k].label(); }));
  }
  lists.insert(lists.end(), {{"parallel_delta", total}, {"parallel_vega", total}});
  return lists;
}

}  // namespace

Engine::Engine(const LiborMarketModel& given, std::span<const Position> book, Greeks greeks, int threads)
    : given_(given),
      wanted_(greeks),
      model_(given, std::ranges::max_element(book, {}, &Position::end)->end),
      factors_(model_.principal_factors()),
      timeline_(model_, book),
      lists_(greek_lists(given, model_)) {
  if (greeks != Greeks::none) jacobian_.emplace(given, model_, greeks, threads);
}

montecarlo::BatchSums Engine::greek_sums(std::span<const Position> trades, const RawSums<Layout>& raw,
                                         const Rerun<Engine>& /*rerun*/,
                                         std::set<int>& /*unfinished*/) const {
  assert(jacobian_);
  return jacobian_->apply(trades, raw.layout, raw.sums);  // NOLINT(*-unchecked-optional-access)
}

void Engine::finish(std::span<const Position> /*trades*/, const PassSums& pass, BookValue& value) const {
  value.book.greeks = lists_;
  if (!pass.greeks) return;
  const std::vector<Estimate> estimates = pass.greeks->estimates();
  auto next = estimates.begin();
  for (GreekList& list : value.book.greeks) {
    const std::ptrdiff_t count = list.is_one_number() ? 1 : std::ssize(*list.labels);
    const bool is_vega =
        list.name == "volatility" || list.name == "vol_quotes" || list.name == "parallel_vega";
    if (!is_vega || wanted_ == Greeks::all) list.values.assign(next, next + count);
    next += count;
  }
  assert(next == estimates.end());
}

Book::Book(const LiborMarketModel& model, std::span<const Trade> trades, std::span<const std::string> places)
    : trades(trades) {
  // The tables of a book take memory in proportion to its options and their cash flows.
  constexpr std::size_t max_flows = 50'000'000;
  const Model checked(model);
  GroupedWarnings of_trades;
  std::size_t flows = 0;
  positions = expand_trades(trades, places, [&](const Trade& trade) {
    Position position = make_position(model, checked, trade, of_trades);
    for (const ExerciseOpportunity& opportunity : position.opportunities) flows += opportunity.flows.size();
    require(flows <= max_flows, "with it the book's options hold more than {} cash flows; split the book",
            max_flows);
    return position;
  });
  of_trades.append_to(warnings);
}

}  // namespace gridstride::finance::rates
