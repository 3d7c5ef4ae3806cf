#include "io/books/scripted_trade.hpp"

#include "io/books/script_fixings.hpp"
#include "io/files/file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

constexpr int max_first_line = 1'000'000'000;

/// A book's columns are often filled down, so those that only describe a trade are let through.
void check_keys_of_script(const TradeFields& fields, GroupedWarnings& warnings) {
  for (const auto& [key, value] : fields.values) {
    if (is_blank(value) || is_one_of(key, {"id", "type", "script", "terms", "fixings", "notional", "position",
                                           "multiplier", "currency", "index", "netting_set", "counterparty"}))
      continue;
    const bool describes = is_one_of(key, {"underlying", "expiry", "tenor", "start", "strike", "trade_date"});
    const bool says_none = parse_rate(value) == 0 || is_one_of(normalized(value), {"false", "no", "n"});
    require(describes || says_none, "the type script has no {}; a script takes its constants from terms",
            key);
    warnings.add(fields["id"], fmt::format("the type script has no {}, so that is ignored", key),
                 excerpt(value));
  }
}

/// Reads a script that is written in the job, as { text = "..." }, perhaps with the place that it came from.
Script inline_script(const TradeFields& fields, const NestedValue& table) {
  constexpr auto keys = std::to_array<std::string_view>({"text", "file", "line", "defaults"});
  for (const NestedValue& item : table.items) {
    require(is_one_of(item.key, keys), "script has the unknown key '{}'; {}", excerpt(item.key),
            suggestion(item.key, keys));
    const bool needs_table = item.key == "defaults";
    require(needs_table ? item.kind == NestedValue::Kind::table : item.is_single(), "script's {} must be {}",
            item.key, needs_table ? "a table" : "one string or number");
  }
  const NestedValue* text = table.find("text");
  if (text == nullptr) refuse("script must be a file's name, or a table that has its text");
  Script script{.text = text->text};
  if (const NestedValue* file = table.find("file")) {
    script.file = file->text;
  } else if (fields.table != nullptr && text->line > 0) {
    script.file = fields.table->file_name();
    script.first_line = text->line;
  }
  if (const NestedValue* line = table.find("line"))
    script.first_line = static_cast<int>(parse_count_up_to(max_first_line, "script's line", line->text));
  return script;
}

}  // namespace

Script ScriptReader::read_text_of(const TradeFields& fields, const NestedValue& given) {
  if (!given.is_single()) return inline_script(fields, given);
  require(given.text.find('\n') == std::string::npos,
          "script must be a file's name; give a script's own text as {{ text = ... }}");
  const Source source = fields.table != nullptr ? fields.table->source("script").value_or(Source())
                                                : Source(fields.folder / given.text);
  const auto [known, is_new] = texts_.try_emplace(source.name);
  if (is_new) known->second = read_text(noted(source, sources_));
  return {.text = known->second, .file = source.name.string()};
}

std::shared_ptr<const Script> ScriptReader::read(const TradeFields& fields) {
  check_keys_of_script(fields, warnings_);
  require(fields.says("script"), R"(script is missing; give the name of a file, such as "note.payoff")");
  const NestedValue given = nested_field(fields, "script");
  Script script = read_text_of(fields, given);
  room_for_text_ -= std::ssize(script.text);
  require(room_for_text_ >= 0, "the book's scripts have more than 1 GiB of text, counted for each trade");
  script.terms = read_script_terms(fields, given.find("defaults"), market_, room_for_values_, warnings_);
  script.fixings = read_script_fixings(fields, market_);
  return std::make_shared<const Script>(std::move(script));
}

void refuse_script_keys(const TradeFields& fields, const Keys& keys) {
  for (const std::string_view key : keys) {
    if (fields.says(key)) refuse("{} goes with the type script, not {}", key, excerpt(fields["type"]));
  }
}

}  // namespace gridstride::io
