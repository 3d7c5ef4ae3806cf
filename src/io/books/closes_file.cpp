#include "io/books/closes_file.hpp"

#include <algorithm>

#include "io/books/trade_fields.hpp"
#include "io/files/file.hpp"
#include "io/markets/market_table.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

using Shares = std::span<BookMarket::Share>;

/// Returns the share that a heading or a cell names, or null. ORE puts "EQ-" in front of a share's name.
BookMarket::Share* share_named(Shares shares, std::string_view label) {
  auto found = std::ranges::find(shares, label, &BookMarket::Share::name);
  if (found == shares.end()) {
    const std::string typed = normalized(label);
    found = std::ranges::find_if(shares, [&](const BookMarket::Share& share) {
      return typed == normalized(share.name) || typed == "eq-" + normalized(share.name);
    });
  }
  return found == shares.end() || found->name.empty() ? nullptr : &*found;
}

TableFormat closes_format(Shares shares) {
  return {
      .meanings = {{"date", {"dates", "day", "fixingdate", "observationdate", "tradedate"}, {"asofdate"}},
                   {"close",
                    {"closeprice", "closingprice", "closelast", "fixing"},
                    {"price", "last", "pxlast", "lastprice", "level", "value"}},
                   {"name", {"ticker", "symbol", "underlying", "asset", "index"}},
                   currency_meaning()},
      // A close that is adjusted for later dividends is not what a contract observed.
      .harmless = with_quote_companions({"adjclose", "adjustedclose", "vol", "change%", "weekday"}),
      .value_key = "close",
      .is_own_heading = [=](std::string_view heading) { return share_named(shares, heading) != nullptr; }};
}

Table read_closes_table(const Source& source, const TableFormat& format) {
  const auto is_header = [&](const Row& row) {
    const std::vector keys = format.keys_in(row, source.layout);
    return is_one_of("date", keys) &&
           (keys.size() > 1 || std::ranges::any_of(row.cells, format.is_own_heading));
  };
  const auto implied_header = [](const Row& row) -> std::vector<std::string> {
    if (!is_date(row.cell(0))) return {};
    if (row.cells.size() == 2) return {"date", "close"};
    if (row.cells.size() == 3 && !parse_decimal(row.cell(1))) return {"date", "name", "close"};
    return {};
  };
  return read_table(source, read_text(source),
                    {"closes as date,close or as date,name,close, or a date and a column for each asset",
                     is_header, implied_header});
}

void add_close(BookMarket::Share& share, Date date, std::string_view cell) {
  if (is_blank(cell)) return;
  const double close = read_price("the close", cell, ".,", share.spot);
  require(close > 0, "the close is {}; it must be above 0", close);
  require(share.closes.emplace(date, close).first->second == close, "{} has another close on an earlier line",
          iso(date));
}

/// Returns the share of each row, or null, in a file with one column of closes.
std::vector<BookMarket::Share*> shares_by_row(const Table& table, const Columns& columns, Shares shares) {
  const bool named = columns.find("name").has_value();
  require(named || shares.size() == 1,
          "{}: it does not say which asset its closes are of; give it in that asset's own table", table.file);
  std::vector<BookMarket::Share*> owners;
  OneValue name("name", "give the asset a name, to say which is meant");
  for (const Row& row : table.rows) {
    const bool picks = named && !shares[0].name.empty();
    if (!picks) located(table.place(row), [&] { name.check(columns.cell(row, "name")); });
    owners.push_back(picks ? share_named(shares, columns.cell(row, "name")) : shares.data());
  }
  return owners;
}

}  // namespace

void read_closes(const Source& source, Shares shares) {
  const TableFormat format = closes_format(shares);
  const Table table = read_closes_table(source, format);
  const Columns columns(table, format);
  const std::vector dates = read_dates(table, columns.need("date").position);
  bool found = false;
  const auto add = [&](BookMarket::Share* share, std::size_t k, std::size_t position) {
    if (share == nullptr) return;
    const Row& row = table.rows[k];
    located(table.place(row), [&] { add_close(*share, dates[k], row.cell(position)); });
    found = true;
  };
  for (const std::size_t position : columns.own()) {
    BookMarket::Share* share = share_named(shares, table.header.cell(position));
    for (std::size_t k = 0; k < dates.size(); ++k) add(share, k, position);
  }
  if (columns.own().empty()) {
    const std::size_t position = columns.need("close").position;
    const std::vector owners = shares_by_row(table, columns, shares);
    for (std::size_t k = 0; k < dates.size(); ++k) add(owners[k], k, position);
  }
  require(found, "{}: it has no closes of the job's assets", table.file);
}

}  // namespace gridstride::io
