/// The readers of gridstride/files.hpp, for input that need not be in a file.
#pragma once

#include "gridstride/files.hpp"
#include "io/source.hpp"

namespace gridstride::io {

using AnyJob = std::variant<PriceJob, EquityJob>;

AnyJob job_from(const JobSource& source);
PriceJob model_job_from(const JobSource& source);
Curve curve_from(const Source& source, std::optional<Date> date, std::optional<Index> index);
std::vector<SwaptionQuote> quotes_from(const Source& source, const Curve& curve,
                                       std::vector<std::string>& warnings);
std::map<Date, double> fixings_from(const Source& source, Index index);
LiborMarketModel model_from(const Source& source, const Curve& curve);

/// What save_model() writes.
std::string model_text(const LiborMarketModel& model);

}  // namespace gridstride::io
