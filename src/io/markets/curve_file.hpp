/// Tells the kinds of curve file apart, and bootstraps the curves in one.
#pragma once

#include "io/markets/curve_quotes.hpp"
#include "io/markets/fixings_file.hpp"

namespace gridstride::io {

class CurveFile {
 public:
  /// Bootstraps the discount curve. It keeps a reference to `counts`, and adds to them if the file is one of
  /// ORE's.
  CurveFile(const Source& source, CurveRequest request, std::vector<MarketLines>& counts);

  /// Whether the curve has an index already, or the file has the quotes to project it.
  [[nodiscard]] bool can_project(Index index) const;
  /// Adds the index's projection, unless it is there. Throws InputError if the file cannot give it.
  void project(Index index);
  [[nodiscard]] const Curve& curve() const;
  /// Returns the curve, once every projection has been asked for. Its warnings include theirs.
  [[nodiscard]] Curve finished() const;

 private:
  [[nodiscard]] IndexQuotes quotes_of(Index index) const;
  void bootstrap(const IndexQuotes& found);

  CurveRequest request_;
  std::vector<MarketLines>& counts_;
  bool is_ores_ = false;
  Table table_;
  std::optional<FixingsFile> fixings_;
  std::optional<Curve> curve_;
  std::vector<std::string> warnings_;
};

/// Reads a file's curve. If the request's index is a Euribor, that is a projection of the curve returned.
Curve curve_from(const Source& source, CurveRequest request, std::vector<MarketLines>& counts);

}  // namespace gridstride::io
