/// The readers of gridstride/files.hpp, for input that need not be in a file.
#pragma once

#include <functional>

#include "gridstride/files.hpp"
#include "io/files/source.hpp"
#include "io/markets/curve_file.hpp"

namespace gridstride::io {

using AnyJob = std::variant<PriceJob, EquityJob>;

/// It leaves the job's `exposure` unread.
AnyJob job_from(const JobSource& source);
PriceJob model_job_from(const JobSource& source);

bool is_equity_job(const JobSource& source);
/// Reads an equity job without its trades, which it need not have. The result always has a `market`.
EquityJob equity_model_job_from(const JobSource& source);
/// Gives the job a `market` in place of its `model`, unless it has one.
void use_a_market(EquityJob& job);

/// Returns the curve, with projections of those indices if it can have them.
using CurveWith = std::function<Curve(const std::vector<Index>&)>;
/// Returns the indices that some volatility quotes are on.
std::vector<Index> projections_needed(std::optional<Index> swaption_index, const std::vector<CapQuote>& caps);

LiborMarketModel model_from(const Source& source, const CurveWith& curve_with);
/// Returns the text that save_model() writes.
std::string model_text(const LiborMarketModel& model);

}  // namespace gridstride::io
