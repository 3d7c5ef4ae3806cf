/// The quotes of an option chain as each kind of file has them, before a day and an underlying are chosen.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "io/markets/option_chain.hpp"
#include "io/text/csv.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {

/// It is a date, or a number of years.
using ChainExpiry = std::variant<Date, double>;

struct ChainLine {
  enum class Kind { price, volatility, spot, forward_volatility, unsupported };

  /// It is the number of the line in the file.
  int line = 0;
  Kind kind = Kind::price;
  std::optional<Date> date{};
  std::string underlying{};
  /// An exchange may list two series on one underlying, such as SPX and SPXW.
  std::string series{};
  ChainExpiry expiry{};
  double strike = 0;
  bool strike_is_share_of_spot = false;
  std::optional<OptionSide> side{};
  /// A price is zero if it has no bid, or is crossed.
  double value = 0;
  bool crossed = false;
  std::optional<double> spot{};
  std::optional<double> zero_rate{};
};

/// Reads ORE's lines of equity spots and options. A Kind::forward_volatility is one struck at the forward.
std::vector<ChainLine> ore_chain_lines(const Table& table, bool has_date);

/// Reads a table in any of its shapes.
std::vector<ChainLine> listed_chain_lines(const Table& table);
bool is_chain_header(const Row& row, const FileLayout& layout);

/// Reads a date, a tenor or a number of years.
ChainExpiry read_chain_expiry(std::string_view cell, const DateReader& dates);
OptionSide read_option_side(std::string_view cell);

}  // namespace gridstride::io
