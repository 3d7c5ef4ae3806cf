#include "gridstride/files.hpp"

#include "io/files/file.hpp"
#include "io/jobs/readers.hpp"

namespace gridstride {

std::variant<PriceJob, EquityJob> read_job(const std::filesystem::path& file) {
  return io::job_from({file});
}

PriceJob read_model_job(const std::filesystem::path& file) {
  return io::model_job_from({file});
}

Curve read_curve(const std::filesystem::path& file, std::optional<Date> date, std::optional<Index> index,
                 const FileLayout& layout, const BootstrapOptions& options) {
  std::vector<MarketLines> counts;
  return io::curve_from({file, layout}, {date, index, options}, counts);
}

std::vector<SwaptionQuote> read_swaption_quotes(const std::filesystem::path& file, const Curve& curve,
                                                std::vector<std::string>& warnings,
                                                const FileLayout& layout) {
  std::vector<MarketLines> counts;
  return io::quotes_from({file, layout}, curve, warnings, counts);
}

std::map<Date, double> read_fixings(const std::filesystem::path& file, Index index,
                                    const FileLayout& layout) {
  return io::fixings_from({file, layout}, index);
}

void save_model(const std::filesystem::path& file, const LiborMarketModel& model) {
  io::write_whole(file, io::model_text(model));
}

LiborMarketModel load_model(const std::filesystem::path& file, const Curve& curve) {
  return io::model_from(file, curve);
}

}  // namespace gridstride
