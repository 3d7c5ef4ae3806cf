#include "io/jobs/credit_keys.hpp"

#include <algorithm>
#include <cmath>

#include "io/jobs/job_tables.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

double parse_hazard_rate(std::string_view key, std::string_view text) {
  const double rate = parse_plain_rate(key, text, 1);
  require(rate >= 0, "{} is negative", key);
  return rate;
}

double parse_recovery(std::string_view key, std::string_view text) {
  const double recovery = parse_rate(text).value_or(-1);
  require(recovery >= 0 && recovery < 1, "{} is '{}'; it must be from 0 to below 1, such as 0.4 or \"40%\"",
          key, excerpt(text));
  return recovery;
}

std::vector<CdsQuote> listed_cds_quotes(const TomlTable& table) {
  const std::vector pairs = table.pairs("cds", split("tenor"), split("spread"));
  require(!pairs.empty(), "{}: cds has no quotes", table.place("cds"));
  std::vector<CdsQuote> quotes;
  for (const TomlTable::Pair& pair : pairs) {
    located(pair.place,
            [&] { add_cds_quote(quotes, pair.first, parse_plain_rate("a CDS spread", pair.second)); });
  }
  return quotes;
}

}  // namespace

double parse_plain_rate(std::string_view key, std::string_view text, double most_decimal) {
  const std::optional<double> rate = parse_rate(text);
  if (!rate) refuse(R"({} is '{}'; it must be a rate such as 0.012, "1.2%" or "120bp")", key, excerpt(text));
  require(!parse_decimal(text) || std::abs(*rate) <= most_decimal,
          R"({0} is {1}, which does not look like a decimal; write "{1}%" or "{1}bp")", key, text);
  return *rate;
}

Credit CreditReader::read(const TomlTable& table, std::span<const std::string> names) {
  require(!table.has("hazard_rate") || !table.has("cds"), "{}: give either hazard_rate or cds, and not both",
          table.place("cds"));
  const bool is_listed = table.is_table("cds") || table.is_list("cds");
  require(!table.has("cds_name") || !(is_listed || table.has("hazard_rate")),
          "{}: cds_name goes with a file of CDS quotes", table.place("cds_name"));
  Credit credit;
  if (is_listed) {
    credit.cds = listed_cds_quotes(table);
  } else if (table.has("hazard_rate")) {
    table.read("hazard_rate", credit.hazard_rate, parse_hazard_rate);
  } else {
    credit = from_file(table, names);
  }
  table.read("recovery", credit.recovery, parse_recovery);
  return credit;
}

Credit CreditReader::from_file(const TomlTable& table, std::span<const std::string> names) {
  const bool is_own = table.has("cds");
  const TomlTable& holder = is_own ? table : top_.table("exposure");
  const std::optional<Source> source = laid_out(holder.source("cds"), top_, "cds");
  if (!source) {
    refuse(
        "{}: it has no credit; give its hazard_rate or cds, or a file of every party's quotes as cds in "
        "[exposure]",
        table.place());
  }
  require(!parse_rate(source->name.filename().string()),
          R"({}: cds must be a file, or quotes such as {{ 5Y = "120bp" }})", holder.place("cds"));
  CdsFile& file = files_.try_emplace(source->name, *source, today_, warnings_).first->second;
  if (const auto name = table.text("cds_name")) return file.credit(*name, warnings_);
  if (is_own && file.has_one_curve()) return file.credit({}, warnings_);
  require(!names.empty(), "{}: give cds_name, to say whose quotes in {} are meant", table.place(),
          source->name.string());
  const auto known = std::ranges::find_if(names, [&](const std::string& name) { return file.has(name); });
  return file.credit(known == names.end() ? names[0] : *known, warnings_);
}

void CreditReader::count_market_lines(std::vector<MarketLines>& counts) const {
  for (const auto& [name, file] : files_) file.count(counts);
}

}  // namespace gridstride::io
