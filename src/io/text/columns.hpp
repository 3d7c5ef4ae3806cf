/// The one rule by which every table is read: a column is read by an exact known name, or is known to be
/// harmless, or the file is refused by that column's name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/csv.hpp"
#include "io/text/units.hpp"

namespace gridstride::io {

/// Describes one thing that a column can be for. Names are as squeezed() gives them.
struct Meaning {
  /// Jobs and messages call it this. It is also one of its names.
  std::string_view key;
  /// Two columns with such names leave it open which is meant.
  std::vector<std::string_view> names{};
  /// The first of these that the file has is read if it has none of the above. The rest are harmless.
  std::vector<std::string_view> fallbacks{};
  /// A label is read, but in every other way is a harmless column, and its names must be listed as such.
  bool is_label = false;
};

/// Books and market files head a currency alike, and may have `more` names for it.
inline Meaning currency_meaning(std::vector<std::string_view> more = {}) {
  more.insert(more.end(), {"ccy", "cur", "curr", "crncy"});
  return {"currency", more};
}

struct TableFormat {
  std::vector<Meaning> meanings;
  /// Columns that change no number, besides those of any table, such as "comment".
  std::vector<std::string_view> harmless{};
  /// In a market file, this is the key of the number that is read. A job that picks its column thereby sets
  /// aside the unknown ones, which are that column's rivals.
  std::string_view value_key{};
  /// Whether the reader itself takes a heading, such as a tenor across the top of a matrix.
  std::function<bool(std::string_view)> is_own_heading{};

  [[nodiscard]] std::vector<std::string_view> keys() const;
  /// The keys for which a row has a heading.
  [[nodiscard]] std::vector<std::string_view> keys_in(const Row& row, const FileLayout& layout) const;
};

struct Column {
  std::size_t position;
  std::string_view heading;
  Unit unit;
};

/// Finds the column for each meaning in one table, which must outlive this.
class Columns {
 public:
  /// Refuses an unknown column that holds anything, and two columns for one meaning.
  Columns(const Table& table, const TableFormat& format);

  [[nodiscard]] std::optional<Column> find(std::string_view key) const;
  /// Refuses the table if it has no such column, and lists those that it has.
  [[nodiscard]] Column need(std::string_view key) const;
  /// Returns an empty text if there is no such column.
  [[nodiscard]] std::string_view cell(const Row& row, std::string_view key) const;
  /// Returns the cell with the unit of its heading after it.
  [[nodiscard]] std::string measure(const Row& row, std::string_view key) const;
  /// The positions of the headings that TableFormat::is_own_heading took.
  [[nodiscard]] const std::vector<std::size_t>& own() const { return own_; }

 private:
  void take(std::string_view key, std::size_t position);
  void take_picked(const TableFormat& format, std::vector<std::size_t>& left);
  void take_named(const Meaning& meaning, std::vector<std::size_t>& left);
  void refuse_unknown(const TableFormat& format, const std::vector<std::size_t>& unknown) const;

  const Table& table_;
  std::vector<Heading> headings_;
  std::map<std::string_view, Column> columns_;
  std::vector<std::size_t> own_;
};

}  // namespace gridstride::io
