/// Reads quotes of options on one asset. docs/reference/surfaces.md lists the kinds of file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridstride/equity_calibration.hpp"
#include "gridstride/files.hpp"
#include "io/files/source.hpp"

namespace gridstride::io {

/// What the job says of the asset. The file must agree with its date, and with its spot to 1%.
struct ChainRequest {
  /// It picks among several underlyings in a file, and may be empty.
  std::string name{};
  std::optional<Date> date{};
  std::optional<double> spot{};
};

struct ChainFile {
  OptionChain chain{};
  /// These two are the request's, or else the file's if it has them.
  std::optional<Date> date{};
  std::optional<double> spot{};
  /// The continuously compounded rate to each expiry, if the file has them. They are in order of tenor.
  std::vector<CurveQuote> zero_rates{};
  std::vector<std::string> warnings{};
};

/// Adds the lines of an ORE file to `counts`. Throws InputError.
ChainFile read_option_chain(const Source& source, const ChainRequest& request,
                            std::vector<MarketLines>& counts);

}  // namespace gridstride::io
