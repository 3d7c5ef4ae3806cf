/// Readers for the files that docs/reference/jobs.md describes. Each throws InputError naming the file and
/// the cause.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gridstride/calibration.hpp"
#include "gridstride/curve.hpp"
#include "gridstride/equity_market.hpp"
#include "gridstride/exposure.hpp"
#include "gridstride/file_layout.hpp"
#include "gridstride/model.hpp"
#include "gridstride/rates.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// What became of the lines of one kind, such as "IR_SWAP/RATE", in one of ORE's market files.
struct MarketLines {
  std::string file;
  std::string kind;
  std::int64_t used = 0;
  /// The skipped lines include those of other currencies, indices, days and strikes.
  std::int64_t skipped = 0;
};

/// A trade of an ORE portfolio that is not supported, and that the job chose to leave out.
struct SkippedTrade {
  std::string id;
  std::string reason;
};

/// What a book says of a trade's netting set and counterparty. Either may be empty.
struct TradeNetting {
  std::string netting_set;
  std::string counterparty;
};

/// The arguments of price() and exposure(), as a job file gives them.
struct PriceJob {
  /// It is bootstrapped and calibrated, if the job asks for that.
  LiborMarketModel model;
  std::vector<Trade> book;
  Simulation simulation;
  double calibration_seconds = 0;
  /// Every file that the job names, after the job itself.
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> warnings;
  std::vector<MarketLines> market_lines{};
  /// The file and line of each trade, for messages.
  std::vector<std::string> trade_places{};
  std::vector<SkippedTrade> skipped{};
  /// Whether the job's result is to list each trade's payments.
  bool cash_flows = false;
  /// There is one for each trade.
  std::vector<TradeNetting> trade_netting{};
  /// It has no netting sets unless the job defines them.
  ExposureSettings exposure{};
};

/// The arguments of price() and exposure() for an equity job.
struct EquityJob {
  /// If there is a `market`, this has only a spot of zero, which price() refuses.
  EquityModel model;
  std::vector<Option> book;
  Simulation simulation;
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> warnings;
  std::vector<std::string> trade_places{};
  /// It takes the place of `model`, in a job whose market needs more than that can hold, or that has
  /// netting sets.
  std::optional<EquityMarket> market{};
  EquityLadders ladders{};
  double calibration_seconds = 0;
  std::vector<MarketLines> market_lines{};
  std::vector<TradeNetting> trade_netting{};
  ExposureSettings exposure{};
  /// The positions of the trades that take a level from today's spots: a strike of "95%", or today's fixing.
  std::vector<std::size_t> struck_today{};
};

/// Reads a job of either kind, by the type of its model. price() checks its trades against the model.
std::variant<PriceJob, EquityJob> read_job(const std::filesystem::path& file);
/// Reads a rates job.
PriceJob read_price_job(const std::filesystem::path& file);
/// Reads a rates job without its trades, which it need not have.
PriceJob read_model_job(const std::filesystem::path& file);

/// Bootstraps the US Treasury's daily par yields or the quotes of an index: those of `date`, or else the
/// newest. A file that does not name its date or its index needs them here. For Euribor it returns the curve
/// of ESTR, with that projection.
Curve read_curve(const std::filesystem::path& file, std::optional<Date> date = {},
                 std::optional<Index> index = {}, const FileLayout& layout = {},
                 const BootstrapOptions& options = {});

/// Reads the normal volatilities of swaptions and caps, at every strike, that suit a curve and its
/// projections.
VolatilityQuotes read_volatilities(const std::filesystem::path& file, const Curve& curve,
                                   std::vector<std::string>& warnings, const FileLayout& layout = {});
/// Reads the at-the-money normal volatilities for a curve's index and date.
std::vector<SwaptionQuote> read_swaption_quotes(const std::filesystem::path& file, const Curve& curve,
                                                std::vector<std::string>& warnings,
                                                const FileLayout& layout = {});

std::map<Date, double> read_fixings(const std::filesystem::path& file, Index index,
                                    const FileLayout& layout = {});

/// Saves a calibrated model, whole or not at all. The curve and the fixings are not part of it.
void save_model(const std::filesystem::path& file, const LiborMarketModel& model);
/// Loads a saved model, to be used with `curve`.
LiborMarketModel load_model(const std::filesystem::path& file, const Curve& curve);

/// Saves the market's fitted assets with their spots and dividends, whole or not at all.
void save_model(const std::filesystem::path& file, const EquityMarket& market);
/// Gives the market's asset of that position its saved model: the one of its name, or the only one. A spot of
/// zero, and a market without a date, take the file's.
void load_model(const std::filesystem::path& file, EquityMarket& market, int asset,
                std::vector<std::string>& warnings);

}  // namespace gridstride
