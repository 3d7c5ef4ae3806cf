#include "io/jobs/job_tables.hpp"

#include <set>

#include "io/arrays/array_file.hpp"
#include "io/markets/equity_model_file.hpp"
#include "io/text/dates.hpp"
#include "io/text/numbers.hpp"
#include "io/text/units.hpp"

namespace gridstride::io {
namespace {

Normals read_normals(const Source& source) {
  const std::filesystem::path& file = source.name;
  HostArray array = source.array ? HostArray(*source.array) : read_array(ArrayName(file)).values;
  require(!array.on_gpu, "{}: normals must be in host memory", file.string());
  array = located(file.string(), [&] { return converted(array, Element::f64); });
  const Shape& shape = array.shape;
  require(
      shape.size() == 2 || shape.size() == 3,
      "{}: normals must have the shape (paths, steps) or (paths, steps, factors), but it is {}-dimensional",
      file.string(), shape.size());
  return {.paths = shape[0],
          .steps = shape[1],
          .factors = shape.size() == 3 ? shape[2] : 1,
          .values = {array.as<double>(), array.as<double>() + array.size()}};
}

}  // namespace

JobKind read_job_kind(const TomlTable& top) {
  top.allow({"trades", "curve", "model", "asset", "simulation", "trade", "layout", "skip_unsupported",
             "exposure", "netting_set"});
  top.table("layout").allow({"trades", "curve", "fixings", "calibrate", "closes", "cds"});
  for (const std::string_view table : {"curve", "model", "simulation", "exposure"}) {
    require(!top.table(table).has("trades"), "{}: trades is inside [{}] here; move it above the first table",
            top.table(table).place("trades"), table);
  }
  const TomlTable model = top.table("model");
  if (!model.has("type")) {
    const bool is_equity = top.has("asset") || model.has("spot") || model.has("rate") ||
                           (model.has("file") && is_equity_model(model.source("file").value_or(Source())));
    return is_equity ? JobKind::equity : JobKind::rates;
  }
  std::vector<std::string_view> types{"lmm"};
  types.insert(types.end(), equity_model_types.begin(), equity_model_types.end());
  std::size_t type = 0;
  model.read("type", type,
             [&](std::string_view, std::string_view word) { return choose("model type", word, types); });
  if (type != 0) return JobKind::equity;
  require(!top.has("asset"), "{}: [[asset]] is for equity, and the model's type is lmm", top.place("asset"));
  return JobKind::rates;
}

void require_rates_job(const TomlTable& top) {
  require(read_job_kind(top) == JobKind::rates, "{}: this is an equity model, where a rates model is needed",
          top.table("model").place("type"));
}

void note_unread_file(const TomlTable& table, std::string_view key,
                      std::vector<std::filesystem::path>& sources) {
  std::error_code absent;
  if (const auto file = table.source(key); file && std::filesystem::is_regular_file(file->name, absent))
    sources.push_back(file->name);
}

void note_unread_book(const TomlTable& top, std::vector<std::filesystem::path>& sources) {
  note_unread_file(top, "trades", sources);
  for (const TomlTable& trade : top.tables("trade")) {
    if (!trade.is_table("script")) note_unread_file(trade, "script", sources);
  }
}

void note_exposure_files(const TomlTable& top, std::vector<std::filesystem::path>& sources) {
  const TomlTable section = top.table("exposure");
  std::vector<TomlTable> parties = top.tables("netting_set");
  parties.push_back(section);
  if (section.is_table("own_credit")) parties.push_back(section.table("own_credit"));
  std::vector<std::filesystem::path> files;
  note_unread_file(section, "netting", files);
  for (const TomlTable& party : parties) {
    if (!party.is_table("cds") && !party.is_list("cds")) note_unread_file(party, "cds", files);
  }
  const std::set<std::filesystem::path> distinct(files.begin(), files.end());
  sources.insert(sources.end(), distinct.begin(), distinct.end());
}

std::optional<Source> laid_out(std::optional<Source> file, const TomlTable& top, std::string_view name) {
  const TomlTable section = top.table("layout").table(name);
  section.allow({"columns", "ignore", "unit", "dates"});
  if (!file) return file;
  FileLayout& layout = file->layout;
  const TomlTable columns = section.table("columns");
  for (const std::string& key : columns.keys()) layout.columns[key] = columns.text(key).value_or("");
  layout.ignore = section.texts("ignore");
  layout.unit = section.text("unit").value_or("");
  layout.dates = section.text("dates").value_or("");
  located(section.place("unit"), [&] { layout_unit(layout); });
  located(section.place("dates"), [&] { return DateReader(layout); });
  return file;
}

std::pair<Source, CurveRequest> read_curve_keys(const TomlTable& top) {
  const TomlTable section = top.table("curve");
  section.need({"file"});
  CurveRequest request;
  request.fixings = laid_out(section.source("fixings"), top, "fixings");
  section.read("date", request.date, parse_date);
  section.read("index", request.index, parse_index);
  section.read("compounding", request.compounding, parse_compounding);
  section.read_number("futures_volatility", request.options.futures_volatility);
  return {laid_out(section.source("file"), top, "curve").value_or(Source()), request};
}

Simulation read_simulation(const TomlTable& section, std::initializer_list<std::string_view> own,
                           std::vector<std::filesystem::path>& sources) {
  std::vector<std::string_view> keys{"paths",      "seed",      "sampler",         "normals",
                                     "greeks",     "precision", "training_paths",  "target_error",
                                     "antithetic", "per_trade", "control_variates"};
  keys.insert(keys.end(), own);
  section.allow(keys);
  Simulation simulation;
  section.read("training_paths", simulation.training_paths, parse_count<std::int64_t>);
  section.read("paths", simulation.paths, parse_count<std::int64_t>);
  section.read("seed", simulation.seed, parse_count<std::uint64_t>);
  section.read("target_error", simulation.target_error, parse_number);
  section.read_choice("sampler", simulation.sampler);
  section.read_choice("greeks", simulation.greeks);
  section.read_choice("precision", simulation.precision);
  simulation.antithetic = section.flag("antithetic").value_or(simulation.antithetic);
  simulation.control_variates = section.flag("control_variates").value_or(simulation.control_variates);
  simulation.per_trade = section.flag("per_trade").value_or(simulation.per_trade);
  if (const auto file = section.source("normals", true))
    simulation.normals = read_normals(noted(*file, sources));
  return simulation;
}

}  // namespace gridstride::io
