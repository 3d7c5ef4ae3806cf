#include "io/jobs/netting_sets.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "io/books/ore_netting.hpp"
#include "io/books/trade_fields.hpp"
#include "io/jobs/exposure_job.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

double parse_money(std::string_view key, std::string_view text) {
  return read_amount(key, expand_magnitude(text), ".");
}

double parse_sum_owed(std::string_view key, std::string_view text) {
  const double amount = parse_money(key, text);
  require(amount >= 0, "{} is negative", key);
  return amount;
}

double parse_threshold(std::string_view key, std::string_view text) {
  return is_one_of(normalized(text), {"inf", "infinite", "infinity"}) ? HUGE_VAL : parse_sum_owed(key, text);
}

double parse_margin_period(std::string_view key, std::string_view text) {
  if (const auto tenor = parse_tenor(text)) return tenor->years;
  const double years = parse_decimal(text).value_or(-1);
  require(years >= 0, R"({} is '{}'; it must be a period such as "10D" or "2W", or years)", key,
          excerpt(text));
  require(years <= 1, R"({0} is {1} years; for days, write "{1}D")", key, text);
  return years;
}

std::optional<Collateral> read_collateral(const TomlTable& set) {
  if (set.is_flag("collateral"))
    return set.flag("collateral") == true ? std::optional(Collateral{}) : std::nullopt;
  require(set.is_table("collateral"),
          R"({}: collateral must be a table such as {{ threshold = 0, margin_period = "10D" }})",
          set.place("collateral"));
  const TomlTable table = set.table("collateral");
  table.allow(
      {"threshold", "own_threshold", "minimum_transfer", "independent_amount", "margin_period", "payments"});
  Collateral terms;
  table.read("threshold", terms.threshold, parse_threshold);
  table.read("own_threshold", terms.own_threshold, parse_threshold);
  table.read("minimum_transfer", terms.minimum_transfer, parse_sum_owed);
  table.read("independent_amount", terms.independent_amount, parse_money);
  table.read("margin_period", terms.margin_period, parse_margin_period);
  table.read("payments", terms.payments, [](std::string_view key, std::string_view word) {
    return static_cast<MarginPayments>(choose(key, word, margin_payment_names));
  });
  return terms;
}

/// A set may be defined by a table, by ORE's file, or by both.
struct SetDefinition {
  std::string id;
  std::optional<TomlTable> table{};
  const OreNettingFile::Set* in_file = nullptr;
  std::vector<std::size_t> trades{};
};

class SetDefinitions {
 public:
  explicit SetDefinitions(const TomlTable& top) {
    std::vector<std::string_view> keys{"id", "collateral"};
    keys.insert(keys.end(), credit_keys.begin(), credit_keys.end());
    for (const TomlTable& table : top.tables("netting_set")) {
      table.allow(keys);
      table.need({"id"});
      SetDefinition& set = named(std::string(trim(table.text("id").value_or(""))));
      require(!set.id.empty(), "{}: the id is blank", table.place("id"));
      require(!set.table, "{}: there is a netting set '{}' already", table.place("id"), excerpt(set.id));
      set.table = table;
    }
    if (const auto file = top.table("exposure").path("netting")) {
      for (const OreNettingFile::Set& given : file_.emplace(*file).sets()) {
        SetDefinition& set = named(given.id);
        require(set.in_file == nullptr, "{}: there is a netting set '{}' already", given.place,
                excerpt(set.id));
        set.in_file = &given;
      }
    }
    require(!all.empty(),
            "{}: there are no netting sets; add a [[netting_set]] table with an id and a hazard_rate or cds",
            top.place());
  }

  /// A trade that names no set is in the one that has its counterparty's name, or else in the only one.
  SetDefinition& of_trade(const TradeNetting& netting) {
    const bool is_named = !netting.netting_set.empty();
    const auto found = positions_.find(is_named ? netting.netting_set : netting.counterparty);
    if (found != positions_.end()) return all[found->second];
    if (!is_named && all.size() == 1) return all[0];
    std::vector<std::string_view> ids;
    ids.reserve(all.size());
    for (const SetDefinition& set : all) ids.emplace_back(set.id);
    require(is_named, "it has no netting_set; expected one of: {}",
            excerpt(fmt::to_string(fmt::join(ids, ", ")), 300));
    refuse("the job does not define its netting set '{}'; {}", excerpt(netting.netting_set),
           excerpt(suggestion(netting.netting_set, ids), 300));
  }

  std::vector<SetDefinition> all;

 private:
  SetDefinition& named(const std::string& id) {
    const auto [entry, is_new] = positions_.try_emplace(id, all.size());
    return is_new ? all.emplace_back(SetDefinition{id}) : all[entry->second];
  }

  std::optional<OreNettingFile> file_;
  std::map<std::string, std::size_t> positions_;
};

/// Returns the names under which a file of CDS quotes may have the set's counterparty, the likeliest first.
std::vector<std::string> party_names(const SetDefinition& set, const NettedBook& book,
                                     GroupedWarnings& warnings) {
  std::set<std::string> parties;
  if (set.in_file != nullptr) parties.insert(set.in_file->counterparty);
  for (const std::size_t trade : set.trades) parties.insert(book.netting[trade].counterparty);
  parties.erase("");
  if (parties.size() == 1) return {*parties.begin(), set.id};
  if (!parties.empty())
    warnings.add(set.id, "trades with different counterparties are netted",
                 excerpt(fmt::to_string(fmt::join(parties, ", "))));
  return {set.id};
}

}  // namespace

std::vector<NettingSet> read_netting_sets(const TomlTable& top, const NettedBook& book, CreditReader& credits,
                                          std::vector<std::string>& warnings) {
  SetDefinitions definitions(top);
  for (std::size_t t = 0; t < book.ids.size(); ++t) {
    located(fmt::format("{}: trade '{}'", book.places[t], book.ids[t]),
            [&] { definitions.of_trade(book.netting[t]).trades.push_back(t); });
  }
  GroupedWarnings doubts("netting set");
  std::vector<NettingSet> sets;
  for (const SetDefinition& given : definitions.all) {
    if (given.trades.empty()) {
      doubts.add(given.id, "left out, for lack of trades");
      continue;
    }
    NettingSet& set = sets.emplace_back(NettingSet{.id = given.id, .trades = given.trades});
    const TomlTable table = given.table.value_or(top.without_keys());
    located(fmt::format("netting set '{}'", excerpt(set.id)), [&] {
      set.credit = credits.read(table, party_names(given, book, doubts));
      if (table.has("collateral")) {
        set.collateral = read_collateral(table);
      } else if (given.in_file != nullptr) {
        set.collateral = located(given.in_file->place,
                                 [&] { return read_ore_collateral(*given.in_file, book.currency, doubts); });
      }
    });
  }
  doubts.append_to(warnings);
  return sets;
}

}  // namespace gridstride::io
