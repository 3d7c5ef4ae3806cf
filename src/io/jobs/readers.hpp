/// The readers of gridstride/files.hpp, for input that need not be in a file.
#pragma once

#include "gridstride/files.hpp"
#include "io/files/source.hpp"

namespace gridstride::io {

using AnyJob = std::variant<PriceJob, EquityJob>;

AnyJob job_from(const JobSource& source);
PriceJob model_job_from(const JobSource& source);

struct CurveRequest {
  /// By default the file's newest day, and the one index that it has.
  std::optional<Date> date{};
  std::optional<Index> index{};
  BootstrapOptions options{};
  /// It takes the place of the fixings in `options`, and is read once the index is known.
  std::optional<Source> fixings{};
};
/// These two add to `counts` if the file is one of ORE's.
Curve curve_from(const Source& source, const CurveRequest& request, std::vector<MarketLines>& counts);
std::vector<SwaptionQuote> quotes_from(const Source& source, const Curve& curve,
                                       std::vector<std::string>& warnings, std::vector<MarketLines>& counts);

std::map<Date, double> fixings_from(const Source& source, Index index);
/// Refuses a curve's fixings, which came from `source`, if the last would meet the curve in another unit.
void check_fixings_suit_curve(const Source& source, const Curve& curve);

LiborMarketModel model_from(const Source& source, const Curve& curve);
/// Returns the text that save_model() writes.
std::string model_text(const LiborMarketModel& model);

}  // namespace gridstride::io
