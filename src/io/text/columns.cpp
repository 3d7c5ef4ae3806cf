#include "io/text/columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/require.hpp"

namespace gridstride::io {
namespace {

constexpr auto harmless_anywhere = std::to_array<std::string_view>(
    {"comment", "comments", "note", "notes", "remark", "remarks", "memo", "description", "source", "label",
     "row", "line", "timestamp", "updated", "lastupdate", "lastupdated"});

bool is_name_of(const Meaning& meaning, std::string_view name) {
  const auto index = index_named(name);
  return name == squeezed(meaning.key) || is_one_of(name, meaning.names) ||
         (index && is_one_of(name_of(*index), meaning.names));
}

/// A job may give a heading with its unit or without.
bool is_heading(std::string_view given, std::string_view heading) {
  return squeezed(given) == squeezed(heading) || squeezed(given) == parse_heading(heading).name;
}

bool is_empty_column(const Table& table, std::size_t position) {
  return std::ranges::all_of(table.rows, [&](const Row& row) { return row.cell(position).empty(); });
}

/// pandas and R number the rows in a first column that has no name of its own.
bool numbers_the_rows(const Table& table) {
  return is_one_of(squeezed(table.header.cell(0)), {"", "index", "unnamed0", "no"}) &&
         std::ranges::all_of(table.rows,
                             [](const Row& row) { return row.cell(0).empty() || is_digits(row.cell(0)); });
}

std::string quoted_headings(const Row& header, const std::vector<std::size_t>& positions) {
  constexpr std::size_t most = 20;
  std::vector<std::string> texts;
  for (const std::size_t k : std::span(positions).first(std::min(positions.size(), most))) {
    texts.push_back(header.cells[k].empty() ? fmt::format("number {}, which has no name", k + 1)
                                            : fmt::format("'{}'", excerpt(header.cells[k])));
  }
  if (positions.size() > most) texts.push_back(fmt::format("and {} more", positions.size() - most));
  return fmt::to_string(fmt::join(texts, ", "));
}

std::vector<std::size_t> all_positions(const Row& header) {
  std::vector<std::size_t> positions(header.cells.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

/// Removes the positions that `matches` from `left`, and returns them.
template <class Matches>
std::vector<std::size_t> extract(std::vector<std::size_t>& left, const Matches& matches) {
  std::vector<std::size_t> found;
  std::ranges::copy_if(left, std::back_inserter(found), matches);
  std::erase_if(left, matches);
  return found;
}

/// With commas between cells, 500,000 or 4,2 is two cells. That goes unnoticed if the second lands in a
/// column that is not read, so this refuses digits there that no label would be.
void check_no_number_spills(const Table& table, std::size_t label, bool is_free_text) {
  const auto is_group = [](std::string_view cell) { return cell.size() == 3 && is_digits(cell); };
  for (const Row& row : table.rows) {
    const std::string_view whole = row.cell(label - 1);
    std::string_view rest = row.cell(label);
    if (rest.ends_with('%')) rest.remove_suffix(1);
    const bool spilt =
        is_digits(rest) &&
        (is_free_text || (rest.size() == 3 && (rest[0] == '0' || is_group(row.cell(label + 1)))));
    require(!spilt || whole.size() > 4 || !is_digits(whole.substr(whole.find_first_of("-+$") == 0 ? 1 : 0)),
            "{0}: {1},{2} could be one number; put quotes around it, or ignore the column '{3}' in the "
            "file's layout",
            table.place(row), whole, excerpt(row.cell(label)), excerpt(table.header.cell(label)));
  }
}

}  // namespace

std::vector<std::string_view> TableFormat::keys() const {
  std::vector<std::string_view> all(meanings.size());
  std::ranges::transform(meanings, all.begin(), &Meaning::key);
  return all;
}

std::vector<std::string_view> TableFormat::keys_in(const Row& row, const FileLayout& layout) const {
  std::vector<std::string> names;
  names.reserve(row.cells.size());
  for (const std::string& cell : row.cells) names.push_back(parse_heading(cell).name);
  std::vector<std::string_view> found;
  for (const Meaning& meaning : meanings) {
    if (meaning.is_label) continue;
    const auto picked = layout.columns.find(std::string(meaning.key));
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (is_name_of(meaning, names[k]) || is_one_of(names[k], meaning.fallbacks) ||
          (picked != layout.columns.end() && is_heading(picked->second, row.cells[k]))) {
        found.push_back(meaning.key);
        break;
      }
    }
  }
  return found;
}

Columns::Columns(const Table& table, const TableFormat& format) : table_(table) {
  const std::vector<std::string>& texts = table.header.cells;
  for (const std::string& text : texts) headings_.push_back(parse_heading(text));
  std::vector<std::size_t> harmless;
  located(table.place(table.header), [&] {
    std::vector<std::size_t> left = all_positions(table.header);
    take_picked(format, left);
    std::erase_if(left, [&](std::size_t k) {
      return (k == 0 && numbers_the_rows(table)) ||
             std::ranges::any_of(table.layout.ignore,
                                 [&](const auto& name) { return is_heading(name, texts[k]); });
    });
    if (format.is_own_heading)
      own_ = extract(left, [&](std::size_t k) { return format.is_own_heading(texts[k]); });
    for (const Meaning& meaning : format.meanings) {
      std::vector<std::size_t> copy = left;
      take_named(meaning, meaning.is_label ? copy : left);
    }
    harmless = extract(left, [&](std::size_t k) {
      const std::string& name = headings_[k].name;
      return is_one_of(name, harmless_anywhere) || is_one_of(name, format.harmless) ||
             is_empty_column(table, k);
    });
    if (!left.empty() && !table.layout.columns.contains(std::string(format.value_key)))
      refuse_unknown(format, left);
  });
  for (const auto& [key, column] : columns_) {
    const std::size_t next = column.position + 1;
    if (table.separator != ',' || key == "id" || std::ranges::count(harmless, next) == 0 ||
        std::ranges::count(harmless, column.position) > 0)
      continue;
    const std::string& name = headings_[next].name;
    check_no_number_spills(table, next,
                           is_one_of(name, harmless_anywhere) && name != "row" && name != "line");
  }
}

void Columns::take(std::string_view key, std::size_t position) {
  columns_.emplace(key, Column{position, table_.header.cells[position], headings_[position].unit});
}

void Columns::take_picked(const TableFormat& format, std::vector<std::size_t>& left) {
  const std::vector<std::string>& texts = table_.header.cells;
  const std::vector<std::string_view> keys = format.keys();
  for (const auto& pick : table_.layout.columns) {
    const auto key = std::ranges::find(keys, pick.first);
    require(key != keys.end(), "the layout picks a column for '{}', which this file has no use for; {}",
            excerpt(pick.first), suggestion(pick.first, keys));
    std::vector found =
        extract(left, [&](std::size_t k) { return normalized(pick.second) == normalized(texts[k]); });
    if (found.empty())
      found = extract(left, [&](std::size_t k) { return is_heading(pick.second, texts[k]); });
    require(found.size() == 1, "the layout picks the column '{}', and the file has {} of that name among {}",
            excerpt(pick.second), found.size(), quoted_headings(table_.header, all_positions(table_.header)));
    take(*key, found[0]);
  }
}

void Columns::take_named(const Meaning& meaning, std::vector<std::size_t>& left) {
  std::vector found = extract(left, [&](std::size_t k) { return is_name_of(meaning, headings_[k].name); });
  for (const std::string_view name : meaning.fallbacks) {
    const std::vector others = extract(left, [&](std::size_t k) { return headings_[k].name == name; });
    if (found.empty()) found = others;
  }
  if (columns_.contains(meaning.key) || found.empty()) return;
  require(found.size() == 1, "the columns {} could each be the {}; pick one in the file's layout",
          quoted_headings(table_.header, found), meaning.key);
  take(meaning.key, found[0]);
}

void Columns::refuse_unknown(const TableFormat& format, const std::vector<std::size_t>& unknown) const {
  const auto meant = likely_meant(headings_[unknown[0]].name, format.keys());
  refuse(
      "unknown column{} {}; {}say in the file's layout what each is for, as in columns = {{ {} = \"...\" }}, "
      "or list it under ignore",
      unknown.size() > 1 ? "s" : "", quoted_headings(table_.header, unknown),
      meant && !columns_.contains(*meant) ? fmt::format("did you mean '{}'? Or ", *meant) : "",
      format.value_key.empty() ? "notional" : format.value_key);
}

std::optional<Column> Columns::find(std::string_view key) const {
  const auto found = columns_.find(key);
  return found == columns_.end() ? std::nullopt : std::optional(found->second);
}

Column Columns::need(std::string_view key) const {
  if (const auto column = find(key)) return *column;
  refuse("{}: there is no '{}' column among {}; if one of them is it, pick that in the file's layout",
         table_.place(table_.header), key, quoted_headings(table_.header, all_positions(table_.header)));
}

std::string_view Columns::cell(const Row& row, std::string_view key) const {
  const auto column = find(key);
  return column ? row.cell(column->position) : std::string_view();
}

std::string Columns::measure(const Row& row, std::string_view key) const {
  const auto column = find(key);
  return column ? with_unit(row.cell(column->position), column->unit) : std::string();
}

}  // namespace gridstride::io
