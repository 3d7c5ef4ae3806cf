/// An exposure as an HTML page.
#include <algorithm>
#include <cmath>

#include "io/pages/charts.hpp"
#include "io/pages/html.hpp"
#include "io/reports/exposure_report.hpp"
#include "io/reports/largest.hpp"

namespace gridstride::io {
namespace {

constexpr std::size_t most_plotted_sets = 50;
constexpr std::size_t most_listed_shares = 200;
/// On a longer profile, the error bars would hide the line.
constexpr std::size_t most_error_bars = 45;

std::string amount_text(double amount) {
  return std::abs(amount) < 1000 ? fmt::format("{:g}", amount) : grouped(fmt::format("{:.0f}", amount));
}

std::string collateral_text(const std::optional<Collateral>& terms) {
  if (!terms) return "There is no collateral.";
  const auto posting = [](double threshold) {
    return std::isfinite(threshold) ? "what is owed above " + amount_text(threshold) : "nothing";
  };
  return fmt::format(
      "The counterparty posts {}, and we post {}. The minimum transfer is {}, and the independent amount {}. "
      "The margin period is {:.3g} days, in which payments are {}.",
      posting(terms->threshold), posting(terms->own_threshold.value_or(terms->threshold)),
      amount_text(terms->minimum_transfer), amount_text(terms->independent_amount),
      365 * terms->margin_period, margin_payment_names.at(static_cast<std::size_t>(terms->payments)));
}

std::string terms_text(const NettingSet& terms) {
  const Credit& credit = terms.credit;
  return fmt::format(
      "Default is by {}, with a recovery of {:g}%. {}",
      credit.cds.empty() ? fmt::format("a hazard rate of {:g}%", 100 * credit.hazard_rate) : "CDS quotes",
      100 * credit.recovery, collateral_text(terms.collateral));
}

/// Draws amounts against time, in millions if they are large.
std::string amount_chart(std::string name, std::vector<html::Series> lines, double height) {
  double peak = 0;
  for (const html::Series& line : lines) {
    for (const html::Point& point : line.points) peak = std::max(peak, std::abs(point.y.value));
  }
  if (peak >= 5e5) {
    name += " (millions)";
    for (html::Series& line : lines) {
      for (html::Point& point : line.points) point.y = scaled(point.y, 1e-6);
    }
  }
  return html::line_chart({"Years", html::Scale::from_zero}, {name, html::Scale::from_zero}, lines, height);
}

std::string profile_chart(const NettingSetExposure& set, const ExposureSettings& settings) {
  std::vector<html::Series> lines{{"EPE", {}}, {"ENE (below zero)", {}}, {pfe_name(settings), {}}};
  for (const ExposurePoint& point : set.profile) {
    const auto error_of = [&](const Estimate& estimate) {
      return set.profile.size() <= most_error_bars ? estimate.error : std::nullopt;
    };
    lines[0].points.push_back({point.time, {point.epe.value, error_of(point.epe)}});
    lines[1].points.push_back({point.time, {-point.ene.value, error_of(point.ene)}});
    lines[2].points.push_back({point.time, {point.pfe}});
  }
  lines[2].joined = set.profile.size() > 1;
  return amount_chart("Exposure", lines, 200);
}

std::string share_charts(const NettingSetExposure& set) {
  if (set.trades.size() < 2) return {};
  constexpr std::size_t most_lines = 5;
  constexpr std::size_t longest_name = 20;
  std::vector<html::Series> lines;
  for (const TradeShare& trade : largest<TradeShare>(
           set.trades, most_lines, [](const TradeShare& each) { return std::abs(each.cva.value); })) {
    html::Series& line = lines.emplace_back(
        html::Series{excerpt(printable(trade.id), longest_name), {}, trade.epe.size() > 1});
    for (std::size_t k = 0; k < trade.epe.size(); ++k)
      line.points.push_back({set.profile.at(k).time, {trade.epe[k].value}});
  }
  Rows rows = share_rows(set, most_listed_shares);
  bool cut = false;
  mark_if_cut(rows, set.trades.size(), cut);
  const std::string table = html::table(rows);
  return html::paragraph(
             fmt::format(
                 "The trades' shares add up to the set's EPE and CVA, and that of a hedge is negative.{}",
                 set.trades.size() > most_lines ? " The chart has the largest." : ""),
             "small") +
         amount_chart("Share of EPE", lines, 140) + html::details("Shares of CVA", table);
}

std::string set_section(const ExposureReport& report, const NettingSetExposure& set) {
  std::string figures;
  for (const auto& [name, value] : named_adjustments(set, report.settings()))
    figures += html::key_figure(name, value);
  std::string content = html::key_figures(figures);
  if (!set.profile.empty()) {
    content += profile_chart(set, report.settings()) +
               html::details("Profile", html::table(profile_rows(report, set, SIZE_MAX))) + share_charts(set);
  }
  if (set.credit_quotes.size() > 1) {
    content +=
        html::paragraph("The change in its CVA for a rise of one basis point in each CDS spread.", "small") +
        html::bar_chart("CDS quote", "CS01", credit_ladder(set));
  }
  return html::section("Netting set " + printable(set.id), terms_text(report.terms_of(set)), content);
}

std::string credit_risk_section(const SetList& sets) {
  std::vector<QuoteRisk> risks;
  for (const NettingSetExposure* set : sets) {
    if (set->parallel_credit)
      risks.push_back({excerpt(printable(set->id), 20), per_basis_point(*set->parallel_credit)});
  }
  if (risks.size() < 2) return {};
  return html::section(
      "Credit risk",
      "The change in CVA for a rise of one basis point in all of a counterparty's CDS spreads, or in "
      "its hazard rate.",
      html::bar_chart("Netting set", "CS01", risks));
}

}  // namespace

std::string exposure_page(const ExposureReport& report) {
  const SetList plotted = largest_sets(report, most_plotted_sets);
  std::string body = summary_section(report.cva, named_adjustments(report.total, report.settings()));
  body += html::section(
      "Netting sets",
      fmt::format(
          "EPE and ENE are the expected positive and negative exposures, discounted to today. PFE is the "
          "potential future exposure, undiscounted. All are net of collateral.{}",
          plotted.size() < report.sets.size()
              ? fmt::format(" The {} sets with the largest CVA are plotted.", plotted.size())
              : ""),
      html::table(set_rows(report, largest_sets(report, SIZE_MAX))));
  if (const Rows rows = new_trade_rows(report); rows.size() > 1) {
    body += html::section("New trades",
                          "What each adds if it is the only one made. All other figures include them.",
                          html::table(rows));
  }
  for (const NettingSetExposure* set : plotted) body += set_section(report, *set);
  body += credit_risk_section(plotted);
  if (const PriceJob* rates = report.cva.rates()) body += rates_risk_sections(report.cva, rates->model);
  if (const EquityMarket* market = report.cva.market()) body += asset_risk_sections(report.cva, *market);
  body += convergence_section(report.cva) +
          std::visit([](const auto& job) { return market_line_section(job.market_lines); }, report.cva.job);
  return html::page("Exposure" + priced_on(report.cva), body);
}

}  // namespace gridstride::io
