/// A scripted trade's expected cash flows, for people to read.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "io/pages/charts.hpp"
#include "io/pages/html.hpp"
#include "io/reports/price_report.hpp"
#include "io/text/dates.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

std::string day_label(const ExpectedCashFlow& flow) {
  return flow.date ? iso(*flow.date) : fmt::format("{:.4g}", flow.time);
}

std::string chance_text(double chance) {
  return fmt::format("{:.2f}%", 100 * chance);
}

std::string flow_charts(std::span<const ExpectedCashFlow> flows) {
  std::vector<QuoteRisk> values;
  std::vector<QuoteRisk> endings;
  for (const ExpectedCashFlow& flow : flows) {
    values.push_back({day_label(flow), flow.value});
    endings.push_back({day_label(flow), scaled(flow.ending, 100)});
  }
  const std::string across = flows[0].date ? "Date" : "Years";
  const bool may_end_early = std::ranges::any_of(
      flows.first(flows.size() - 1), [](const ExpectedCashFlow& flow) { return flow.ending.value > 0; });
  return html::bar_chart(across, "Present value", values) +
         (may_end_early ? html::bar_chart(across, "Chance of ending (%)", endings) : "");
}

}  // namespace

Rows expected_flow_rows(const finance::PositionValue& trade, std::size_t most) {
  const std::vector<ExpectedCashFlow>& flows = trade.expected_cash_flows;
  Rows rows{{flows.at(0).date ? "Date" : "Years", "Mean payment", "Error", "Present value", "Error",
             "Ends then", "Error"}};
  const auto add = [&](const ExpectedCashFlow& flow) {
    std::vector<std::string>& row = rows.emplace_back(1, day_label(flow));
    add_cells(row, flow.amount);
    add_cells(row, flow.value);
    row.insert(row.end(),
               {chance_text(flow.ending.value), flow.ending.error ? chance_text(*flow.ending.error) : ""});
  };
  const std::size_t first = flows.size() <= most ? flows.size() - 1 : most - 2;
  std::ranges::for_each(flows | std::views::take(first), add);
  if (const auto between = std::span(flows).subspan(first, flows.size() - 1 - first); !between.empty()) {
    // The dates share their paths, so their errors do not give that of a sum, and only set its rounding.
    ExpectedCashFlow sum{.value = {0, flows.back().value.error}, .amount = {0, flows.back().amount.error}};
    for (const ExpectedCashFlow& flow : between) {
      sum.amount.value += flow.amount.value;
      sum.value.value += flow.value.value;
      sum.ending.value += flow.ending.value;
    }
    rows.push_back({grouped(std::to_string(between.size())) + " more", rounded(sum.amount)[0], "",
                    rounded(sum.value)[0], "", chance_text(sum.ending.value), ""});
  }
  add(flows.back());
  return rows;
}

std::string expected_flow_section(std::span<const finance::PositionValue> trades) {
  // These keep the page of a large book small enough for a browser.
  constexpr std::size_t most_trades = 50;
  constexpr std::size_t most_dates = 400;
  std::string content;
  std::size_t scripts = 0;
  for (const finance::PositionValue& trade : trades | std::views::filter(has_expected_flows)) {
    if (++scripts > most_trades) continue;
    const std::size_t dates = trade.expected_cash_flows.size();
    const std::string shown =
        (dates > 1 && dates <= most_dates ? flow_charts(trade.expected_cash_flows) : "") +
        html::table(expected_flow_rows(trade, most_dates));
    content += scripts == 1 ? fmt::format("<h3>{}</h3>\n{}", html::escaped(printable(trade.id)), shown)
                            : html::details(printable(trade.id), shown);
  }
  if (scripts == 0) return {};
  if (scripts > most_trades)
    content += html::paragraph(
        fmt::format("These are the first {} of {} scripted trades. --cash-flows lists them all.", most_trades,
                    grouped(std::to_string(scripts))),
        "small");
  return html::section(
      "Expected cash flows",
      "What each scripted trade pays on average, and the chance that it ends on each date. The "
      "present values add up to its price.",
      content);
}

}  // namespace gridstride::io
