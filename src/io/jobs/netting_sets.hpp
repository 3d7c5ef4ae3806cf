/// Sorts a book into the netting sets that a job defines, in its own tables or in ORE's file.
#pragma once

#include "io/jobs/credit_keys.hpp"

namespace gridstride::io {

/// What netting needs to know of a book of either kind. Each list has an entry for each trade.
struct NettedBook {
  std::vector<std::string_view> ids;
  std::span<const std::string> places;
  std::span<const TradeNetting> netting;
  /// It is empty if it is not known.
  std::string_view currency;
};

/// Returns the sets that have trades: those of the job's tables in their order, and then those of ORE's file.
std::vector<NettingSet> read_netting_sets(const TomlTable& top, const NettedBook& book, CreditReader& credits,
                                          std::vector<std::string>& warnings);

}  // namespace gridstride::io
