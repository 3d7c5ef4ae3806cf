/// An exposure for programs to read: JSON and CSV.
#include <cmath>

#include "io/reports/exposure_report.hpp"
#include "io/reports/price_data.hpp"
#include "io/text/csv.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {
namespace {

constexpr auto adjustment_keys =
    std::to_array<std::pair<const char*, Estimate Adjustments::*>>({{"cva", &Adjustments::cva},
                                                                    {"dva", &Adjustments::dva},
                                                                    {"fca", &Adjustments::fca},
                                                                    {"fba", &Adjustments::fba}});

/// An ordered object copies all that it holds whenever it grows, so this one starts with room to spare.
Json roomy_object() {
  constexpr std::size_t most_keys = 16;
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(most_keys);
  return json;
}

Json collateral_json(const std::optional<Collateral>& terms) {
  if (!terms) return nullptr;
  const auto finite = [](double threshold) { return std::isfinite(threshold) ? Json(threshold) : Json(); };
  return {{"threshold", finite(terms->threshold)},
          {"own_threshold", finite(terms->own_threshold.value_or(terms->threshold))},
          {"minimum_transfer", terms->minimum_transfer},
          {"independent_amount", terms->independent_amount},
          {"margin_period", terms->margin_period},
          {"payments", margin_payment_names.at(static_cast<std::size_t>(terms->payments))}};
}

Json profile_json(const NettingSetExposure& set, const JobClock& clock) {
  Json points = Json::array();
  for (const auto& [time, epe, ene, pfe, survival] : set.profile) {
    Json& entry = points.emplace_back(Json{{"time", time}});
    if (const auto date = clock.date(time)) entry["date"] = iso(*date);
    entry.update({{"epe", to_json(epe)}, {"ene", to_json(ene)}, {"pfe", pfe}, {"survival", survival}});
  }
  return points;
}

Json set_json(const NettingSetExposure& set, const NettingSet& terms, const JobClock& clock) {
  Json json = roomy_object();
  json["id"] = set.id;
  json["value"] = to_json(set.value);
  for (const auto& [key, member] : adjustment_keys) json[key] = to_json(set.*member);
  json["recovery"] = terms.credit.recovery;
  json["collateral"] = collateral_json(terms.collateral);
  json["profile"] = profile_json(set, clock);
  for (const auto& [id, cva, epe] : set.trades) {
    Json& shares = json["trades"].emplace_back(Json{{"id", id}, {"cva", to_json(cva)}})["epe"] =
        Json::array();
    for (const Estimate& share : epe) shares.push_back(to_json(share));
  }
  if (set.incremental_cva) json["incremental_cva"] = to_json(*set.incremental_cva);
  for (const auto& [id, cva] : set.new_trades)
    json["new_trades"].push_back({{"id", id}, {"cva", to_json(cva)}});
  for (const auto& [label, risk] : set.credit_quotes)
    json["credit_quotes"].emplace_back(Json{{"label", label}}).update(to_json(risk));
  if (set.parallel_credit) json["parallel_credit"] = to_json(*set.parallel_credit);
  if (set.by_recovery) json["by_recovery"] = to_json(*set.by_recovery);
  return json;
}

/// Writes the rows of one netting set, or of the whole book.
class ExposureRows {
 public:
  ExposureRows(std::string& text, std::string_view set, const JobClock& clock)
      : text_(text), set_(csv_text(set)), clock_(clock) {}

  /// `label` must be ready for CSV, and `trade` need not be.
  void add(std::string_view kind, std::string_view label, const Estimate& estimate,
           std::string_view trade = {}, std::optional<double> time = {}) const {
    const std::optional<Date> date = time ? clock_.date(*time) : std::nullopt;
    text_ += fmt::format("{},{},{},{},{},{},{},{}\n", kind, label, estimate.value, error_cell(estimate),
                         csv_text(trade), set_, time ? fmt::to_string(*time) : "", date ? iso(*date) : "");
  }

  void add_set(const NettingSetExposure& set) const {
    add("value", {}, set.value);
    for (const auto& [key, member] : adjustment_keys) add(key, {}, set.*member);
    for (const auto& [time, epe, ene, pfe, survival] : set.profile) {
      add("epe", {}, epe, {}, time);
      add("ene", {}, ene, {}, time);
      add("pfe", {}, {pfe}, {}, time);
      add("survival", {}, {survival}, {}, time);
    }
    for (const auto& [id, cva, epe] : set.trades) {
      add("trade_cva", {}, cva, id);
      for (std::size_t k = 0; k < epe.size(); ++k) add("trade_epe", {}, epe[k], id, set.profile.at(k).time);
    }
    if (set.incremental_cva) add("incremental_cva", {}, *set.incremental_cva);
    for (const auto& [id, cva] : set.new_trades) add("new_trade_cva", {}, cva, id);
    for (const auto& [label, risk] : set.credit_quotes) add("credit_quotes", csv_text(label), risk);
    if (set.by_recovery) add("by_recovery", {}, *set.by_recovery);
  }

 private:
  std::string& text_;
  std::string set_;
  const JobClock& clock_;
};

}  // namespace

std::string exposure_json(const ExposureReport& report) {
  const JobClock clock(report.cva.job);
  const finance::BookValue& value = report.cva.value;
  Json document = roomy_object();
  for (const auto& [key, member] : adjustment_keys) document[key] = to_json(report.total.*member);
  document["quantile"] = report.settings().quantile;
  for (const NettingSetExposure& set : report.sets)
    document["netting_sets"].push_back(set_json(set, report.terms_of(set), clock));
  document["greeks"] = Json::object();
  add_greeks(document, value.book, report.cva.market());
  Json& convergence = document["convergence"] = Json::array();
  for (const auto& [paths, cva] : value.convergence)
    convergence.push_back({{"paths", paths}, {"cva", to_json(cva)}});
  add_job_and_run(document, report.cva);
  return result_json(std::move(document), value.warnings);
}

std::string exposure_csv(const ExposureReport& report) {
  const JobClock clock(report.cva.job);
  const finance::BookValue& value = report.cva.value;
  std::string text = "kind,label,value,error,trade,netting_set,time,date\n";
  if (value.run.partial) text += fmt::format("partial,paths,{},,,,,\n", value.run.paths);
  const ExposureRows book(text, {}, clock);
  for (const auto& [key, member] : adjustment_keys) book.add("total", key, report.total.*member);
  for (const NettingSetExposure& set : report.sets) ExposureRows(text, set.id, clock).add_set(set);
  if (const PriceJob* rates = report.cva.rates()) {
    for (const SkippedTrade& trade : rates->skipped)
      text += fmt::format("skipped,{},,,,,,\n", csv_text(trade.id));
  }
  for (const finance::GreekList& list : value.book.greeks) {
    each_greek_row(list, report.cva.market(),
                   [&](std::string_view kind, std::string_view label, const Estimate& greek) {
                     book.add(kind, label, greek);
                   });
  }
  return text;
}

}  // namespace gridstride::io
