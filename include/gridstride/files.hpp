/// Readers for the files that docs/jobs.md describes. Each throws InputError naming the file and the cause.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gridstride/curve.hpp"
#include "gridstride/equity.hpp"
#include "gridstride/model.hpp"
#include "gridstride/rates.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// The arguments of price(), as a job file gives them.
struct PriceJob {
  /// Bootstrapped and calibrated, if the job asks for that.
  LiborMarketModel model;
  std::vector<Trade> book;
  Simulation simulation;
  double calibration_seconds = 0;
  /// Every file that was read, the job first.
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> warnings;
};

/// The same for a job on one share.
struct EquityJob {
  EquityModel model;
  std::vector<Option> book;
  Simulation simulation;
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> warnings;
};

/// A job of either kind, by the type of its model.
std::variant<PriceJob, EquityJob> read_job(const std::filesystem::path& file);
/// A rates job.
PriceJob read_price_job(const std::filesystem::path& file);
/// The same without the trades, which the job need not have.
PriceJob read_model_job(const std::filesystem::path& file);

/// Bootstraps the US Treasury's daily par yields or overnight-swap quotes: those of `date`, or else the
/// newest. A file that does not name its date or its index needs them here.
Curve read_curve(const std::filesystem::path& file, std::optional<Date> date = {},
                 std::optional<Index> index = {});

/// The at-the-money normal volatilities for a curve's index and date.
std::vector<SwaptionQuote> read_swaption_quotes(const std::filesystem::path& file, const Curve& curve,
                                                std::vector<std::string>& warnings);

std::map<Date, double> read_fixings(const std::filesystem::path& file, Index index);

/// Saves a calibrated model, whole or not at all. The curve and the fixings are not part of it.
void save_model(const std::filesystem::path& file, const LiborMarketModel& model);
/// A saved model, to be used with `curve`.
LiborMarketModel load_model(const std::filesystem::path& file, const Curve& curve);

}  // namespace gridstride
