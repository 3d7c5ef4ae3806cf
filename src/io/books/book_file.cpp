/// Turns a CSV book and a job's [[trade]] tables into TradeFields.
#include <fmt/ranges.h>

#include <algorithm>

#include "io/books/trade_fields.hpp"
#include "io/files/file.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

TableFormat book_table_format(const BookFormat& book) {
  TableFormat format{
      .meanings = {{"id",
                    {},
                    {"tradeid", "dealid", "tradeno", "tradenumber", "dealnumber", "traderef",
                     "tradereference", "trade", "deal", "ticket", "reference", "ref", "tradename", "name"}},
                   {"type", {"tradetype", "dealtype", "product", "producttype", "instrumenttype"}},
                   {"position", {"buysell", "buyorsell", "longshort", "boughtsold", "bs"}},
                   currency_meaning({"notionalcurrency", "notionalccy", "tradecurrency"}),
                   {"script", {"scriptfile", "payoffscript"}},
                   {"terms", {"scriptterms"}},
                   {"netting_set", {}, {"nettingsetid", "nettingsetname"}, true},
                   {"counterparty", {}, {"counterpartyid", "counterpartyname", "cpty", "ctpy"}, true}},
      .harmless = split(
          "book bookname portfolio desk folder strategy trader tradername sales "
          "salesperson owner counterparty counterpartyname counterpartyid cpty ctpy client "
          "customer broker account entity legalentity nettingset nettingsetid nettingsetname region group "
          "tag tags isin cusip uti usi npv pv mtm dv01 pv01 clearinghouse ccp")};
  format.meanings.insert(format.meanings.end(), book.meanings.begin(), book.meanings.end());
  return format;
}

bool looks_like_a_trade(const Row& row, const BookFormat& format) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    const std::string word = normalized(cell.substr(std::min(cell.find_first_not_of("# "), cell.size())));
    return row.cells.size() >= (word == "script" ? 2U : 4U) && is_one_of(word, format.types);
  });
}

/// A line that starts with '#' and goes on as a trade is one that was commented out, or one whose id starts
/// so. This puts the second kind back among the rows, warns of the first, and refuses a line that could be
/// either.
void sort_out_commented_trades(Table& table, const BookFormat& format, bool starts_with_id,
                               GroupedWarnings& warnings) {
  const bool has_plain_rows = !table.rows.empty();
  const bool has_numbered_ids =
      std::ranges::any_of(table.rows, [&](const Row& row) { return is_digits(row.cell(0)); });
  for (const Row& row : table.comments) {
    if (!looks_like_a_trade(row, format)) continue;
    const std::string_view rest = row.cell(0).substr(1);
    if (!starts_with_id || rest.empty() || rest.starts_with(' ')) {
      warnings.add(trim(rest), "commented out with '#', and so not priced", table.place(row));
      continue;
    }
    require((!has_plain_rows || (is_digits(rest) && !has_numbered_ids)) &&
                row.cells.size() <= table.header.cells.size(),
            "{}: '{}' could be an id, or a trade that is commented out; put quotes around an id, or a space "
            "after the '#' of a comment",
            table.place(row), excerpt(row.cell(0)));
    table.rows.push_back(row);
  }
  std::ranges::sort(table.rows, {}, &Row::line);
}

Table read_book_table(const Source& source, const BookFormat& book, const TableFormat& format,
                      GroupedWarnings& warnings) {
  const std::string text = read_text(source);
  require(!text.starts_with("<?xml") && !text.starts_with("<Portfolio"),
          "{}: this is XML; an ORE portfolio must have a name that ends in .xml, and a model of rates",
          source.name.string());
  Table table =
      read_table(source, text,
                 {.expected = fmt::format("a header with the columns id, {} and notional",
                                          fmt::join(book.required, ", ")),
                  .is_header = [&](const Row& row) {
                    const std::vector keys = format.keys_in(row, source.layout);
                    return keys.size() >= 3 || (is_one_of("type", keys) && is_one_of("script", keys));
                  }});
  for (const Row& title : table.titles) {
    require(title.commented || !looks_like_a_trade(title, book),
            "{}: this looks like a trade, but it is above the header", table.place(title));
  }
  const std::vector first_key = format.keys_in({0, {table.header.cells[0]}}, source.layout);
  sort_out_commented_trades(table, book, first_key.empty() || first_key[0] == "id", warnings);
  require(!table.rows.empty(), "{}: it has a header but no trades", table.file);
  return table;
}

/// Calls `visit` on each cell that is not empty, in the columns that have these keys.
template <class Visit>
void each_cell(const Table& table, const Columns& columns, const Keys& keys, const Visit& visit) {
  std::vector<std::size_t> positions;
  for (const std::string_view key : keys) {
    if (const std::optional<Column> column = columns.find(key)) positions.push_back(column->position);
  }
  for (const Row& row : table.rows) {
    for (const std::size_t position : positions) {
      if (!row.cell(position).empty()) visit(row.cell(position));
    }
  }
}

/// Calls `visit` on each value in a column of scripts' terms, unless it is in a table between braces.
template <class Visit>
void each_term_value(const Table& table, const Columns& columns, const Visit& visit) {
  each_cell(table, columns, {"terms", "fixings"}, [&](std::string_view cell) {
    if (cell.starts_with('{') || !columns.find("script")) return;
    for (const std::string_view part : list_in(cell)) {
      for (const std::string_view side : split(part, '=')) visit(trim(side));
    }
  });
}

/// The marks that the file's own numbers allow for one like "1,250".
std::string decimal_marks(const BookFormat& format, const Table& table, const Columns& columns) {
  if (table.from_program) return ".";
  bool point = false;
  bool comma = false;
  each_cell(table, columns, format.plain, [&](std::string_view text) {
    const bool has_point = text.find('.') != std::string_view::npos;
    const bool has_comma = text.find(',') != std::string_view::npos;
    if (((has_point && !point) || (has_comma && !comma)) && parse_rate(text)) {  // a date's dots say nothing
      point = point || has_point;
      comma = comma || has_comma;
    }
  });
  const auto learn_from_amount = [&](std::string_view cell) {
    const std::string text = expand_magnitude(cell);
    point = point || (parse_amount(text, '.') && !parse_amount(text, ','));
    comma = comma || (parse_amount(text, ',') && !parse_amount(text, '.'));
  };
  each_cell(table, columns, format.amounts, learn_from_amount);
  each_term_value(table, columns, learn_from_amount);
  if (point == comma) return ".,";
  return point ? "." : ",";
}

/// Finds how the file writes numbers and dates, which all of its trades share.
TradeFields conventions_of_file(const BookFormat& book, const Table& table, const Columns& columns) {
  const auto tenor = columns.find("tenor");
  const auto strike = columns.find("strike");
  TradeFields fields{
      .decimal_marks = decimal_marks(book, table, columns),
      .dates = located(table.file, [&] { return DateReader(table.layout); }),
      .strikes = RateReader(first_stated(
          {layout_unit(table.layout), strike ? strike->unit : Unit::none, title_rate_unit(table)})),
      .tenor_is_maturity = tenor && !table.layout.columns.contains("tenor") &&
                           squeezed(tenor->heading).starts_with("maturity")};
  for (const Keys& keys : {book.plain, book.dated}) {
    each_cell(table, columns, keys, [&](std::string_view cell) {
      for (const std::string_view part : list_in(cell)) fields.dates.learn(part.substr(0, part.find('=')));
    });
  }
  each_term_value(table, columns, [&](std::string_view value) { fields.dates.learn(value); });
  each_cell(table, columns, {"strike"}, [&](std::string_view cell) { fields.strikes.learn(cell); });
  return fields;
}

std::string with_units(std::string_view cell, Unit unit, bool may_be_list) {
  std::vector<std::string> parts;
  for (const std::string_view part : may_be_list ? list_in(cell) : std::vector{cell})
    parts.push_back(with_unit(part, unit));
  return fmt::to_string(fmt::join(parts, ";"));
}

void read_book_file(const Source& source, const BookFormat& book, GroupedWarnings& warnings,
                    const std::function<void(TradeFields&)>& add) {
  const TableFormat format = book_table_format(book);
  const Table table = read_book_table(source, book, format, warnings);
  const Columns columns(table, format);
  for (const std::string_view key : columns.find("script") ? Keys{"type"} : book.required) {
    if (key != "expiry" ||
        (!columns.find("start") && !columns.find("exercise_dates") && !columns.find("schedule")))
      static_cast<void>(columns.need(key));
  }
  TradeFields fields = conventions_of_file(book, table, columns);
  fields.folder = source.name.parent_path();
  const auto notional = columns.find("notional");
  const NotionalUnit of_notionals = notional ? notional_unit(table, *notional) : NotionalUnit{};
  fields.stated_currencies = of_notionals.currencies;
  // Each of the file's columns, with the unit that goes after its bare numbers.
  std::vector<std::pair<std::string_view, Column>> present;
  for (const Meaning& meaning : format.meanings) {
    std::optional<Column> column = columns.find(meaning.key);
    if (!column) continue;
    if (meaning.key == "id" || (meaning.key == "strike" && book.strikes_are_rates)) column->unit = Unit::none;
    if (meaning.key == "notional") column->unit = of_notionals.scale;
    present.emplace_back(meaning.key, *column);
  }
  for (const Row& row : table.rows) {
    fields.values.erase("id");  // the row before may have been given a default one
    for (const auto& [key, column] : present) {
      std::string& value = fields.values[key] = row.cell(column.position);
      if (column.unit != Unit::none) value = with_units(value, column.unit, is_one_of(key, book.lists));
    }
    fields.place = table.place(row);
    add(fields);
  }
}

/// Returns the value of a [[trade]] table's key, as a book's cell would have it. A script's tables and lists
/// are only shown to be there.
std::string cell_of(const TomlTable& trade, std::string_view key, const BookFormat& format) {
  const bool is_of_script = key == "script" || key == "terms" || (key == "fixings" && trade.has("script"));
  if (is_of_script && trade.is_table(key)) return trade.table(key).keys().empty() ? "" : "{...}";
  if (is_of_script && trade.is_list(key)) return "[...]";
  if (trade.holds_pairs(key) && is_one_of(key, format.paired)) {
    std::string cell;
    for (const TomlTable::Pair& pair : trade.pairs(key, split("date name"), split("value price level close")))
      cell += fmt::format("{}={};", pair.first, pair.second);
    return cell;
  }
  if (trade.is_list(key) && is_one_of(key, format.lists))
    return fmt::to_string(fmt::join(trade.texts(key), ";"));
  if (trade.is_flag(key) && is_one_of(key, format.flags))
    return fmt::to_string(trade.flag(key).value_or(false));
  return trade.text(key).value_or("");
}

}  // namespace

void read_trades(const TomlTable& top, const BookFormat& format, std::vector<std::filesystem::path>& sources,
                 GroupedWarnings& warnings, const std::function<void(const TradeFields&)>& add,
                 std::optional<std::size_t> has_read) {
  std::size_t count = has_read.value_or(0);
  const auto add_next = [&](TradeFields& fields) {
    require(++count <= format.most_trades, "the book has more than {} trades", format.most_trades);
    if (fields["id"].empty()) fields.values["id"] = fmt::format("trade {}", count);
    located(fmt::format("{}: trade '{}'", fields.place, fields["id"]), [&] { add(fields); });
  };
  if (const auto file = laid_out(top.source("trades"), top, "trades"); file && !has_read)
    read_book_file(noted(*file, sources), format, warnings, add_next);
  const Keys keys = book_table_format(format).keys();
  for (const TomlTable& trade : top.tables("trade")) {
    trade.allow(keys);
    TradeFields fields{.table = &trade};
    for (const std::string_view key : keys) {
      if (trade.has(key)) fields.values[key] = cell_of(trade, key, format);
    }
    fields.place = trade.place();
    add_next(fields);
  }
  require(count > 0,
          "{}: there are no trades; add [[trade]] tables, or trades = \"book.csv\" above the first table",
          top.place());
}

}  // namespace gridstride::io
