/// The keys that say how likely a party is to default.
#pragma once

#include <map>

#include "io/jobs/toml_table.hpp"
#include "io/markets/cds_file.hpp"

namespace gridstride::io {

inline constexpr auto credit_keys =
    std::to_array<std::string_view>({"hazard_rate", "cds", "cds_name", "recovery"});

/// Reads a rate with its unit, or a decimal of at most `most_decimal`. A larger one could be in another unit.
double parse_plain_rate(std::string_view key, std::string_view text, double most_decimal = most_decimal_rate);

/// Reads each file of quotes once, however many parties it serves.
class CreditReader {
 public:
  CreditReader(const TomlTable& top, std::optional<Date> today, std::vector<std::string>& warnings)
      : top_(top), today_(today), warnings_(warnings) {}

  /// The table has any of the `credit_keys`. With no hazard rate or quotes of its own, it takes those in the
  /// file of [exposure]. Without a `cds_name`, the party goes by the first of `names` that the file has.
  Credit read(const TomlTable& table, std::span<const std::string> names);
  void count_market_lines(std::vector<MarketLines>& counts) const;

 private:
  Credit from_file(const TomlTable& table, std::span<const std::string> names);

  const TomlTable& top_;
  std::optional<Date> today_;
  std::vector<std::string>& warnings_;
  std::map<std::filesystem::path, CdsFile> files_;
};

}  // namespace gridstride::io
