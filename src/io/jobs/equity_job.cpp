#include <algorithm>

#include "finance/assets/market.hpp"
#include "finance/equity/contract.hpp"
#include "io/books/book.hpp"
#include "io/jobs/equity_market_reader.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// A shift of 1 or more is surely meant in percent or in points.
std::vector<double> read_shifts(const TomlTable& settings, std::string_view key) {
  std::vector shifts = settings.numbers(key);
  for (const double shift : shifts) {
    require(std::abs(shift) < 1, "{}: {} has {}; a shift must be between -1 and 1, such as 0.05 or \"5%\"",
            settings.place(key), key, shift);
  }
  return shifts;
}

/// Returns a job that has only its [simulation].
EquityJob equity_settings(const JobSource& source, const TomlTable& top) {
  EquityJob job;
  job.sources.push_back(source.name());
  note_exposure_files(top, job.sources);
  const TomlTable settings = top.table("simulation");
  require(!settings.has("ladder"),
          "{}: ladder is for rates; an equity job has spot_ladder and volatility_ladder",
          settings.place("ladder"));
  require(!settings.has("cash_flows"),
          "{}: cash_flows is for rates; a script's expected cash flows are always in its result",
          settings.place("cash_flows"));
  job.simulation =
      read_simulation(settings, {"steps_per_year", "spot_ladder", "volatility_ladder"}, job.sources);
  settings.read("steps_per_year", job.simulation.steps_per_year, parse_number);
  job.ladders = {read_shifts(settings, "spot_ladder"), read_shifts(settings, "volatility_ladder")};
  return job;
}

}  // namespace

EquityJob read_equity_job(const JobSource& source, const TomlTable& top) {
  EquityJob job = equity_settings(source, top);
  EquityMarketReader reader(top, job);
  BookMarket book_market = reader.book_market();
  read_book(top, book_market, job);
  const std::optional<EquityModel> model = reader.plain_model();
  if (model && job.ladders.spot.empty() && job.ladders.volatility.empty() &&
      std::ranges::none_of(job.book, finance::equity::needs_a_market)) {
    job.model = *model;
  } else {
    std::vector<Asset>& assets = job.market.emplace(std::move(reader).calibrated(source.threads)).assets;
    for (std::size_t k = 0; k < assets.size(); ++k)
      assets[k].closes = std::move(book_market.shares[k].closes);
  }
  return job;
}

bool is_equity_job(const JobSource& source) {
  return read_job_kind(TomlTable(source)) == JobKind::equity;
}

EquityJob equity_model_job_from(const JobSource& source) {
  const TomlTable top(source);
  require(read_job_kind(top) == JobKind::equity, "{}: this is a rates model, where an equity model is needed",
          top.table("model").place("type"));
  EquityJob job = equity_settings(source, top);
  job.market = EquityMarketReader(top, job).calibrated(source.threads);
  note_unread_book(top, job.sources);
  note_unread_file(top.table("model"), "closes", job.sources);
  for (const TomlTable& asset : top.tables("asset")) note_unread_file(asset, "closes", job.sources);
  return job;
}

void use_a_market(EquityJob& job) {
  if (!job.market) job.market = finance::assets::market_of(std::exchange(job.model, {}));
}

}  // namespace gridstride::io
