/// An exposure for people to read: the tables that the terminal and the page share, and the terminal's
/// report.
#include <algorithm>
#include <cmath>

#include "io/reports/exposure_report.hpp"
#include "io/reports/largest.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {
namespace {

/// A quantile has no error of its own, so it is shown to three digits or so.
std::string pfe_text(double pfe) {
  return rounded({pfe, pfe / 10})[0];
}

std::string exposure_headline(const ExposureReport& report) {
  const auto [value, error] = rounded(report.total.cva);
  return fmt::format("{}CVA{}: {} ± {} (one standard error)\n",
                     report.cva.value.run.partial ? "PARTIAL. " : "", priced_on(report.cva), value, error);
}

/// Sets `cut` if it leaves anything out.
std::string set_tables(const ExposureReport& report, const NettingSetExposure& set, bool full, bool& cut) {
  const std::size_t most = full ? SIZE_MAX : 5;
  Rows profile = profile_rows(report, set, full ? SIZE_MAX : 10);
  if (profile.size() <= set.profile.size()) {
    profile[0][0] +=
        fmt::format(" ({} of {})", profile.size() - 1, grouped(std::to_string(set.profile.size())));
    cut = true;
  }
  Rows shares = share_rows(set, most);
  mark_if_cut(shares, set.trades.size(), cut);
  std::string text = fmt::format("Netting set {}:\n", printable(set.id)) + table_unless_empty(profile);
  if (set.trades.size() > 1) text += table_unless_empty(shares);
  if (set.credit_quotes.size() <= 1) return text;
  cut = cut || !full;
  Rows credit{{"CDS quote", "CS01", "Error"}};
  for (const auto& [label, risk] : credit_ladder(set)) add_cells(credit.emplace_back(1, label), risk);
  return full ? text + table_unless_empty(credit) : text;
}

}  // namespace

SetList largest_sets(const ExposureReport& report, std::size_t most) {
  SetList sets;
  for (const NettingSetExposure& set : report.sets) sets.push_back(&set);
  return largest<const NettingSetExposure*>(sets, most,
                                            [](const NettingSetExposure* set) { return set->cva.value; });
}

std::vector<QuoteRisk> named_adjustments(const Adjustments& values, const ExposureSettings& settings) {
  std::vector<QuoteRisk> named{{"CVA", values.cva}};
  if (settings.own_credit) named.push_back({"DVA", values.dva});
  if (settings.borrowing_spread != 0) named.push_back({"Funding cost", values.fca});
  if (settings.lending_spread != 0) named.push_back({"Funding benefit", values.fba});
  return named;
}

std::string pfe_name(const ExposureSettings& settings) {
  return fmt::format("PFE {:g}%", 100 * settings.quantile);
}

Rows set_rows(const ExposureReport& report, const SetList& sets) {
  Rows rows{{"Netting set", "Trades", "Value", "Error", "Peak EPE", "Peak " + pfe_name(report.settings()),
             "CVA", "Error"}};
  for (const NettingSetExposure* set : sets) {
    Estimate epe;
    double pfe = 0;
    for (const ExposurePoint& point : set->profile) {
      if (point.epe.value > epe.value) epe = point.epe;
      pfe = std::max(pfe, point.pfe);
    }
    std::vector<std::string>& row = rows.emplace_back(
        std::vector{printable(set->id), grouped(std::to_string(report.terms_of(*set).trades.size())),
                    rounded(set->value)[0], rounded(set->value)[1], rounded(epe)[0], pfe_text(pfe)});
    add_cells(row, set->cva);
    const std::optional<Estimate> credit = set->parallel_credit;
    if (!credit) continue;
    if (rows[0].size() == row.size()) rows[0].insert(rows[0].end(), {"CS01", "Error"});
    add_cells(row, per_basis_point(*credit));
  }
  return rows;
}

Rows profile_rows(const ExposureReport& report, const NettingSetExposure& set, std::size_t most) {
  const JobClock clock(report.cva.job);
  Rows rows{{"Years", "EPE", "Error", "ENE", "Error", pfe_name(report.settings()), "Survival"}};
  if (clock.today()) rows[0].insert(rows[0].begin(), "Date");
  const std::size_t count = std::min(most, set.profile.size());
  for (std::size_t k = 0; k < count; ++k) {
    const ExposurePoint& point = set.profile[k == 0 ? 0 : k * (set.profile.size() - 1) / (count - 1)];
    std::vector<std::string>& row = rows.emplace_back();
    if (const auto date = clock.date(point.time)) row.push_back(iso(*date));
    row.push_back(fmt::format("{:.2f}", point.time));
    add_cells(row, point.epe);
    add_cells(row, point.ene);
    row.insert(row.end(), {pfe_text(point.pfe), fmt::format("{:.2f}%", 100 * point.survival)});
  }
  return rows;
}

Rows share_rows(const NettingSetExposure& set, std::size_t most) {
  Rows rows{{"Trade", "Share of CVA", "Error"}};
  for (const TradeShare& trade :
       largest<TradeShare>(set.trades, most, [](const TradeShare& each) { return std::abs(each.cva.value); }))
    add_cells(rows.emplace_back(1, printable(trade.id)), trade.cva);
  return rows;
}

Rows new_trade_rows(const ExposureReport& report) {
  Rows rows{{"New trade", "Netting set", "Adds to CVA", "Error"}};
  for (const NettingSetExposure& set : report.sets) {
    const auto add = [&](const std::string& name, const Estimate& cva) {
      add_cells(rows.emplace_back(std::vector{name, printable(set.id)}), cva);
    };
    for (const auto& [id, cva] : set.new_trades) add(printable(id), cva);
    if (const auto all = set.incremental_cva; all && set.new_trades.size() != 1) add("All together", *all);
  }
  return rows;
}

std::vector<QuoteRisk> credit_ladder(const NettingSetExposure& set) {
  std::vector<QuoteRisk> risks;
  risks.reserve(set.credit_quotes.size());
  for (const auto& [label, risk] : set.credit_quotes) risks.push_back({label, per_basis_point(risk)});
  return risks;
}

std::string exposure_table(const ExposureReport& report, bool full) {
  std::string text = exposure_headline(report) + '\n';
  Rows totals{{"Adjustment", "Value", "Error"}};
  for (const auto& [name, value] : named_adjustments(report.total, report.settings()))
    add_cells(totals.emplace_back(1, name), value);
  if (totals.size() > 2) text += table_unless_empty(totals);
  bool cut = report.sets.size() > 3 && !full;
  Rows sets = set_rows(report, largest_sets(report, full ? SIZE_MAX : 20));
  mark_if_cut(sets, report.sets.size(), cut);
  text += table_unless_empty(sets) + table_unless_empty(new_trade_rows(report)) +
          risk_tables(report.cva, full, cut);
  for (const NettingSetExposure* set : largest_sets(report, full ? SIZE_MAX : 3))
    text += set_tables(report, *set, full, cut);
  if (cut) text += "--full lists every netting set, date, risk and trade.\n";
  text += "EPE and ENE are discounted to today, and PFE is not.\n";
  if (report.cva.simulation().greeks != Greeks::none) {
    text +=
        units_note(report.cva) +
        "\nCS01 is the change in CVA for a rise of one basis point in the CDS spreads or the hazard rate.\n";
  }
  return text + market_summary(report.cva) + run_summary(report.cva) + '\n';
}

}  // namespace gridstride::io
