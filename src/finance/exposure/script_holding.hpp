/// Scripted trades along a path. An equity model's own options are scripts here too.
#pragma once

#include "finance/exposure/holding.hpp"

namespace gridstride::finance::exposure {

/// Adds holdings for those of the set's trades that are scripted. `contract_of` returns null for any other
/// trade. The holdings keep references to the contracts, which script::prepare() must have completed.
void hold_scripts(HeldSet& set, const Pooling& pooling,
                  const std::function<const script::Contract*(std::size_t trade)>& contract_of);

/// Appends the times at which a script may pay.
void list_payments(const script::Terms& terms, std::vector<double>& times);

/// Adds the warnings of a script's text.
void warn_of_script(const script::Terms& terms, std::vector<std::string>& warnings);

}  // namespace gridstride::finance::exposure
