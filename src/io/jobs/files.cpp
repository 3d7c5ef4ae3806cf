#include "gridstride/files.hpp"

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/jobs/exposure_job.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/markets/equity_model_file.hpp"
#include "io/markets/volatility_quotes.hpp"

namespace gridstride {

std::variant<PriceJob, EquityJob> read_job(const std::filesystem::path& file) {
  return io::whole_job_from({file}, io::TomlTable(io::JobSource(file)));
}

PriceJob read_price_job(const std::filesystem::path& file) {
  const io::TomlTable top(io::JobSource{file});
  io::require_rates_job(top);
  return std::get<PriceJob>(io::whole_job_from({file}, top));
}

PriceJob read_model_job(const std::filesystem::path& file) {
  return io::model_job_from({file});
}

Curve read_curve(const std::filesystem::path& file, std::optional<Date> date, std::optional<Index> index,
                 const FileLayout& layout, const BootstrapOptions& options) {
  std::vector<MarketLines> counts;
  return io::curve_from({file, layout}, {date, index, options}, counts);
}

VolatilityQuotes read_volatilities(const std::filesystem::path& file, const Curve& curve,
                                   std::vector<std::string>& warnings, const FileLayout& layout) {
  require(curve.index().has_value(), "swaption quotes need a curve of overnight swaps, with an index");
  std::vector<MarketLines> counts;
  const auto has_curve = [&](Index index) { return curve.curve_of(index) != nullptr; };
  return io::volatilities_from({file, layout}, {finance::Calendar(curve), has_curve, warnings, counts});
}

std::vector<SwaptionQuote> read_swaption_quotes(const std::filesystem::path& file, const Curve& curve,
                                                std::vector<std::string>& warnings,
                                                const FileLayout& layout) {
  std::vector<SwaptionQuote> quotes = read_volatilities(file, curve, warnings, layout).swaptions;
  std::erase_if(quotes, [](const SwaptionQuote& quote) { return quote.offset != 0; });
  require(!quotes.empty(), "{}: it has no at-the-money volatilities of swaptions", file.string());
  return quotes;
}

std::map<Date, double> read_fixings(const std::filesystem::path& file, Index index,
                                    const FileLayout& layout) {
  const io::FixingsFile fixings({file, layout});
  std::map<Date, double> rates = fixings.of(index, true);
  if (rates.empty()) fixings.refuse_for_lack_of(index);
  return rates;
}

void save_model(const std::filesystem::path& file, const LiborMarketModel& model) {
  io::write_whole(file, io::model_text(model));
}

LiborMarketModel load_model(const std::filesystem::path& file, const Curve& curve) {
  return io::model_from(file, [&](const std::vector<Index>& /*indices*/) { return curve; });
}

void save_model(const std::filesystem::path& file, const EquityMarket& market) {
  io::write_whole(file, io::equity_model_text(market));
}

void load_model(const std::filesystem::path& file, EquityMarket& market, int asset,
                std::vector<std::string>& warnings) {
  require(asset >= 0 && asset < std::ssize(market.assets),
          "the market has {} assets, and none at position {}", market.assets.size(), asset);
  io::load_asset_model(file, market, market.assets[asset], warnings);
}

}  // namespace gridstride
