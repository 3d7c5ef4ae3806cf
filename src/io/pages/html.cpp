#include "io/pages/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/strings.hpp"

namespace gridstride::io::html {
namespace {

constexpr std::string_view style = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:960px;margin:2em auto;padding:0 1em}
h1{font-size:1.6em;margin-bottom:.2em} h2{font-size:1.15em;margin:1.8em 0 .2em;border-top:1px solid #dde2e8;padding-top:1em}
p{margin:.3em 0 .7em;color:#4a5565} .warning{color:#8a4100;background:#fff3e3;padding:.4em .7em}
.figures{display:flex;flex-wrap:wrap;gap:.5em 3em;margin:1em 0} .figures b{font-size:1.5em} .figures small{display:block;color:#4a5565}
.scroll{overflow-x:auto} table{border-collapse:collapse;font-variant-numeric:tabular-nums}
table:has(.bar){width:100%} td,th{padding:.2em .8em;text-align:right;white-space:nowrap} th{color:#4a5565;font-weight:600}
.rows tr{border-bottom:1px solid #edf0f3} .rows tr>:first-child{text-align:left;padding-left:0;white-space:normal;overflow-wrap:anywhere;min-width:8em}
.heat{width:100%;font-size:.8em} .heat td,.heat th{padding:.15em .4em;border:1px solid #fff}
.rows .bar{width:20%;min-width:3em} .bar div{height:.7em;background:#1f63b0c0} .small{font-size:.85em;margin-top:.8em}
summary{color:#4a5565;cursor:pointer}
svg{width:100%;min-width:560px;font-size:12px} svg text{fill:#4a5565}
)";

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe += std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                         : fmt::format("&#{};", int{c});
  }
  return safe;
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1>
{2}</body></html>
)",
                     escaped(title), style, body);
}

std::string section(std::string_view title, std::string_view note, std::string_view content) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}\n", escaped(title), escaped(note), content);
}

std::string paragraph(std::string_view text, std::string_view kind) {
  return fmt::format("<p class=\"{}\">{}</p>\n", kind, escaped(text));
}

std::string key_figure(std::string_view name, const Estimate& estimate) {
  const auto [value, error] = rounded(estimate);
  return fmt::format("<div><small>{}</small><b>{}</b> ± {}</div>", escaped(name), value, error);
}

std::string key_figures(std::string_view figures) {
  return fmt::format("<div class=\"figures\">{}</div>\n", figures);
}

std::string warnings(const std::vector<std::string>& texts) {
  std::string paragraphs;
  for (const std::string& text : texts) paragraphs += paragraph(printable(text), "warning");
  return paragraphs;
}

std::string details(std::string_view summary, std::string_view content) {
  return fmt::format("<details><summary>{}</summary>{}</details>", escaped(summary), content);
}

std::string table(const Rows& rows, const std::vector<double>& bars) {
  std::string text = R"(<div class="scroll"><table class="rows">)";
  for (std::size_t line = 0; line < rows.size(); ++line) {
    text += "<tr>";
    for (std::size_t k = 0; k < rows[0].size(); ++k)
      text += fmt::format("<{0}>{1}</{0}>", line == 0 ? "th" : "td",
                          k < rows[line].size() ? escaped(rows[line][k]) : "");
    if (line > 0 && !bars.empty())
      text += fmt::format(R"(<td class="bar"><div style="width:{:.1f}%"></div></td>)",
                          100 * std::min(bars[line - 1], 1.0));
    text += "</tr>\n";
  }
  return text + "</table></div>\n";
}

std::string heat_map(std::string_view corner, const std::vector<std::string>& columns,
                     const std::vector<Cell>& cells, double scale) {
  std::string text =
      fmt::format(R"(<div class="scroll"><table class="heat"><tr><th>{}</th>)", escaped(corner));
  for (const std::string& column : columns) text += fmt::format("<th>{}</th>", escaped(column));
  for (auto cell = cells.begin(); cell != cells.end();) {
    const std::string& row = cell->row;
    text += fmt::format("</tr>\n<tr><th>{}</th>", escaped(row));
    for (const std::string& column : columns) {
      if (cell == cells.end() || cell->row != row || cell->column != column) {
        text += "<td></td>";
        continue;
      }
      const auto opacity = static_cast<int>(160 * std::min(std::abs(cell->value) / scale, 1.0));
      text +=
          fmt::format(R"(<td style="background:{}{:02x}" title="{}">{}</td>)",
                      colours[cell->value > 0 ? 1 : 0], opacity, escaped(cell->tooltip), escaped(cell->text));
      ++cell;
    }
  }
  return text + "</tr></table></div>\n";
}

}  // namespace gridstride::io::html
