#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "finance/lmm_model.hpp"
#include "gridstride/files.hpp"
#include "io/dates.hpp"

namespace gridstride::io {

/// The keys of a [[trade]] table, which are also the columns of a CSV book.
inline constexpr auto trade_keys = std::to_array<std::string_view>(
    {"id", "type", "side", "expiry", "tenor", "strike", "notional", "start", "frequency", "day_count"});

/// A trade's values as text, in the order of trade_keys; empty where one is not given.
using TradeFields = std::array<std::string, trade_keys.size()>;

/// Collects trades from a job and its CSV file, checking each against the model while its place is known.
class BookReader {
 public:
  explicit BookReader(PriceJob& job) : job_(job), model_(job.model) {}

  /// `decimal_marks` holds those that the notional may have: "." or "," or both.
  void add(const TradeFields& fields, std::string_view decimal_marks, const DateOrder& order = {});
  void add_file(const std::filesystem::path& file);

 private:
  void read_times(const TradeFields& fields, const DateOrder& order, Trade& trade) const;

  PriceJob& job_;
  finance::Model model_;
  bool warned_of_side_ = false;
};

}  // namespace gridstride::io
