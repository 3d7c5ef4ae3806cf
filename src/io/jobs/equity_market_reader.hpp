/// Reads the market of an equity job: its [model], [curve] and [[asset]] tables, and the files that they
/// name.
#pragma once

#include "gridstride/equity_calibration.hpp"
#include "gridstride/files.hpp"
#include "io/books/book_market.hpp"
#include "io/jobs/toml_table.hpp"
#include "io/markets/option_chain.hpp"

namespace gridstride::io {

/// It reads at once and calibrates later, so that a mistake in the book does not wait for a fit. It keeps
/// references to its arguments, and adds to the job's sources, warnings and market lines.
class EquityMarketReader {
 public:
  EquityMarketReader(const TomlTable& top, EquityJob& job);

  /// Returns the model, if the market has nothing that a model cannot hold.
  [[nodiscard]] std::optional<EquityModel> plain_model() const;
  /// Reads any files of closes.
  [[nodiscard]] BookMarket book_market() const;
  /// Fits the assets that have a chain, on that many threads.
  [[nodiscard]] EquityMarket calibrated(int threads) &&;

 private:
  struct AssetKeys {
    TomlTable table;
    /// It is the asset's own table, or [model] if the asset takes its `calibrate` or its `file` from there.
    TomlTable files;
    std::optional<EquityModelKind> kind{};
    std::optional<ChainFile> chain{};
  };

  void add_asset(const TomlTable& table);
  void read_curve();
  void read_chain(AssetKeys& keys, Asset& asset);
  void take_rates_from_chains();
  void read_dividends(const TomlTable& table, Asset& asset) const;
  void load_saved_model(const AssetKeys& keys, Asset& asset);

  const TomlTable& top_;
  TomlTable model_;
  EquityJob& job_;
  bool in_model_;
  EquityMarket market_;
  /// There is one for each of the market's assets.
  std::vector<AssetKeys> keys_;
};

}  // namespace gridstride::io
