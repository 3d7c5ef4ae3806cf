#pragma once

#include "finance/assets/engine.hpp"
#include "finance/exercise/training_watch.hpp"
#include "finance/pricing/book_value.hpp"
#include "finance/pricing/work_estimate.hpp"

namespace gridstride::finance::assets {

/// price(), before its result is turned into a MarketResult. `places` is empty, or has each option's file and
/// line for messages.
///
/// An asset's Greeks are `single` lists that name it: `spot`, `gamma`, `dividend`, its model's parameters,
/// and if it was fitted `sticky_strike_delta`. `volatility` is by a parallel move of a local volatility, or
/// of the quotes of any fitted model. A local volatility that was not fitted also has the `numbered` list
/// `local_volatility`, by slice and then node. The market's Greeks follow: `rate` and `time_decay`, and the
/// `labelled` lists `curve_quotes`, `correlation`, `cross_gamma` and `vol_quotes`. The last has the quotes of
/// each fitted asset in turn. A list that does not apply is left out.
BookValue value_book(Context& context, const EquityMarket& market, std::span<const Option> book,
                     std::span<const std::string> places, const Simulation& simulation,
                     const EquityLadders& ladders);

/// Returns the number of parts into which price() would divide each time step of this book.
int step_parts(runtime::Resources& resources, const EquityMarket& market, std::span<const Contract> book,
               const Simulation& simulation, const TrainingWatch& watch);

/// These add the warnings that a book and a market get in any run.
void warn_of_trades(std::span<const Option> book, std::span<const Contract> contracts,
                    std::vector<std::string>& warnings);
void warn_of_market(const SteppedMarket& stepped, const Simulation& simulation,
                    std::vector<std::string>& warnings);
/// This adds those of the market's warnings that are about rates and volatilities which seem to be in
/// percent.
void warn_of_percentages(const EquityMarket& market, std::vector<std::string>& warnings);

/// This is as those of work_estimate.hpp, but leaves out the trades that take no paths. Throws InputError.
WorkEstimate estimate_work(const EquityMarket& market, std::span<const Option> book,
                           const Simulation& simulation, const EquityLadders& ladders);

}  // namespace gridstride::finance::assets
