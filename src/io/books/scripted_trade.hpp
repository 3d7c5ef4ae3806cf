/// Reads what scripted trades have in common, whether the model is of equity or of rates.
#pragma once

#include <memory>

#include "io/books/script_terms.hpp"

namespace gridstride::io {

/// Reads the scripts of one book, and each file only once. It keeps references to its arguments.
class ScriptReader {
 public:
  ScriptReader(const BookMarket& market, std::vector<std::filesystem::path>& sources,
               GroupedWarnings& warnings)
      : market_(market), sources_(sources), warnings_(warnings) {}

  /// Reads `script`, `terms` and `fixings`. The caller reads the notional, the currency and any index. Any
  /// other key is refused, or gets a warning if it only describes the trade.
  std::shared_ptr<const Script> read(const TradeFields& fields);

 private:
  /// `given` is the value of `script`.
  Script read_text_of(const TradeFields& fields, const NestedValue& given);

  const BookMarket& market_;
  std::vector<std::filesystem::path>& sources_;
  GroupedWarnings& warnings_;
  std::map<std::filesystem::path, std::string> texts_;
  /// Each trade holds its own text and terms, so these bound the memory that a short book can ask for.
  std::int64_t room_for_text_ = std::int64_t{1} << 30U;
  std::int64_t room_for_values_ = max_term_values;
};

/// Refuses those keys in a trade of another type.
void refuse_script_keys(const TradeFields& fields, const Keys& keys);

}  // namespace gridstride::io
