/// The result of `exposure` in each format, for every model.
#pragma once

#include "io/jobs/exposure_job.hpp"
#include "io/reports/price_report.hpp"

namespace gridstride::io {

struct ExposureReport {
  /// The total CVA stands as the book's price here, so that its Greeks, its run and its job are written just
  /// as those of a price are.
  PriceReport cva;
  Adjustments total;
  /// These are in the order of the job's.
  std::vector<NettingSetExposure> sets;

  [[nodiscard]] const ExposureSettings& settings() const {
    return std::visit([](const auto& either) -> const ExposureSettings& { return either.exposure; }, cva.job);
  }
  [[nodiscard]] const NettingSet& terms_of(const NettingSetExposure& set) const {
    return settings().netting_sets.at(&set - sets.data());
  }
};

std::string exposure_json(const ExposureReport& report);
std::string exposure_csv(const ExposureReport& report);
/// Unless it is `full`, it has only the largest sets, trades and risks, and some dates of each profile.
std::string exposure_table(const ExposureReport& report, bool full);
std::string exposure_page(const ExposureReport& report);

// The terminal's table and the page share the rest. Each table has a header row.

using SetList = std::vector<const NettingSetExposure*>;

/// Returns the `most` sets with the largest CVA, in their own order.
SetList largest_sets(const ExposureReport& report, std::size_t most);
/// Returns the CVA, and those of the other totals that the job gives a reason for, with their names.
std::vector<QuoteRisk> named_adjustments(const Adjustments& values, const ExposureSettings& settings);
/// Returns a name such as "PFE 95%".
std::string pfe_name(const ExposureSettings& settings);

Rows set_rows(const ExposureReport& report, const SetList& sets);
/// It has up to `most` evenly spread dates, with the first and the last.
Rows profile_rows(const ExposureReport& report, const NettingSetExposure& set, std::size_t most);
/// It has the `most` trades whose share of the CVA is the largest in size.
Rows share_rows(const NettingSetExposure& set, std::size_t most);
Rows new_trade_rows(const ExposureReport& report);
/// Returns the risk to each of the set's credit inputs, per basis point.
std::vector<QuoteRisk> credit_ladder(const NettingSetExposure& set);

}  // namespace gridstride::io
