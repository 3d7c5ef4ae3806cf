#include "io/books/script_fixings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/books/option_dates.hpp"
#include "io/books/script_terms.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

/// Whatever their layout, it reduces the fixings to rows of a time, perhaps a name, and a value.
class FixingReader {
 public:
  FixingReader(const TradeFields& fields, const BookMarket& market) : fields_(fields), market_(market) {}

  /// `labels` are the keys of the tables that hold this value.
  // NOLINTNEXTLINE(misc-no-recursion): the parsers limit the depth
  void add_all(const NestedValue& value, Keys labels) {
    if (value.is_single()) {
      add(labels, value.text);
    } else if (value.kind == NestedValue::Kind::table) {
      // A record has its date and name as values, and any other table has them as keys.
      const auto is_label = [](const NestedValue& item) {
        return is_one_of(item.key, {"date", "time", "name"});
      };
      for (const NestedValue& item : value.items) {
        if (is_label(item)) labels.emplace_back(item.text);
      }
      for (const NestedValue& item : value.items) {
        Keys own = labels;
        if (!is_one_of(item.key, {"value", "price", "level", "close"})) own.emplace_back(item.key);
        if (!is_label(item)) add_all(item, own);
      }
    } else if (!value.items.empty() && std::ranges::all_of(value.items, &NestedValue::is_single)) {
      for (const NestedValue& item : value.items) labels.emplace_back(item.text);
      add_row(labels);
    } else {
      for (const NestedValue& item : value.items) add_all(item, labels);
    }
  }

  void add_row(Names row) { add(row.first(row.size() - 1), row.back()); }

  [[nodiscard]] std::vector<ScriptFixing> finished() && { return std::move(fixings_); }

 private:
  /// Returns the name as the script's market has it, or nothing if it has no such name.
  [[nodiscard]] std::optional<std::string> known_name(std::string_view label) const {
    if (const BookMarket::Share* share = market_.find_share(label))
      return market_.in_model ? "" : share->name;
    if (!market_.shares.empty()) return std::nullopt;
    if (normalized(label) == "rate") return "rate";
    const std::optional<finance::Tenor> tenor = parse_tenor(label);
    return tenor ? std::optional(finance::tenor_label(*tenor)) : std::nullopt;
  }

  [[nodiscard]] double read_value(std::string_view name, std::string_view text) const {
    if (market_.shares.empty()) return RateReader().read(text);
    const BookMarket::Share* share =
        market_.shares.size() == 1 ? market_.shares.data() : market_.find_share(name);
    if (share == nullptr) return read_amount("its value", text, fields_.decimal_marks);
    const double price = read_price("its value", text, fields_.decimal_marks, share->spot);
    require(price >= share->spot / 1000 && price <= share->spot * 1000,
            "{} is over 1,000 times away from its asset's spot of {}", price, share->spot);
    return price;
  }

  void add(Names labels, std::string_view text) {
    require(
        labels.size() == 1 || labels.size() == 2,
        "each of a script's fixings needs a date or negative years, and may have a name, as in "
        "{{ 2026-01-15 = 98.5 }} or {{ A = {{ 2026-01-15 = 98.5 }} }}; in a book write A=2026-01-15=98.5");
    // A table of dates by names has gaps.
    if (is_blank(trim(text))) return;
    located(fmt::format("the fixing '{}'", excerpt(fmt::to_string(fmt::join(labels, " ")))), [&] {
      const bool name_is_first = labels.size() == 2 && known_name(trim(labels[0]));
      const std::optional<std::string> name =
          labels.size() == 1 ? "" : known_name(trim(labels[name_is_first ? 0 : 1]));
      if (!name) {
        refuse(R"(it names {}; as a key, a time needs quotes, as in "-0.5" = 1)",
               market_.shares.empty() ? "neither rate nor a swap's tenor, such as 10Y"
                                      : "none of the job's assets");
      }
      const Moment moment =
          read_moment("its time", trim(labels[name_is_first ? 1 : 0]), market_.date, fields_.dates);
      require(moment.time <= 0, "it is after today; a fixing has a past date, or negative years");
      require(seen_.emplace(*name, moment.time).second, "it is given twice");
      ScriptFixing& fixing =
          fixings_.emplace_back(ScriptFixing{*name, moment.time, read_value(*name, trim(text))});
      if (moment.date) fixing.when = *moment.date;
    });
  }

  const TradeFields& fields_;
  const BookMarket& market_;
  std::vector<ScriptFixing> fixings_;
  std::set<std::pair<std::string, double>> seen_;
};

}  // namespace

std::vector<ScriptFixing> read_script_fixings(const TradeFields& fields, const BookMarket& market) {
  if (!fields.says("fixings")) return {};
  FixingReader reader(fields, market);
  const NestedValue given = nested_field(fields, "fixings");
  if (!given.is_single()) reader.add_all(given, {});
  require(!normalized(given.text).ends_with(".csv"), "fixings '{}' is a file; give it as {}",
          excerpt(given.text),
          market.shares.empty() ? "fixings in [curve]" : "closes in [model] or [[asset]]");
  for (const std::string_view item : list_in(given.text)) {
    if (!item.empty()) reader.add_row(split(item, '='));
  }
  return std::move(reader).finished();
}

}  // namespace gridstride::io
