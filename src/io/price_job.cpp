#include <algorithm>
#include <utility>

#include "gridstride/files.hpp"
#include "io/book.hpp"
#include "io/dates.hpp"
#include "io/npy.hpp"
#include "io/numbers.hpp"
#include "io/section.hpp"

namespace gridstride {
namespace {

using namespace io;

int parse_factors(std::string_view key, std::string_view text) {
  if (folded(text) == "full") return LiborMarketModel::full_rank;
  require(parse_decimal(text).has_value(), "factors is '{}'; it must be a count or \"full\"", excerpt(text));
  return parse_count<int>(key, text);
}

void read_curve(const Section& curve, PriceJob& job) {
  curve.allow({"forwards", "file", "date"});
  require(curve.has("forwards") != curve.has("file"),
          "{}: [curve] needs either 'forwards' or 'file', and not both", curve.place());
  require(curve.has("file") || !curve.has("date"),
          "{}: date picks a row of a curve file, but there is no 'file'", curve.place("date"));
  job.model.forwards = curve.numbers("forwards");
  if (const auto file = curve.path("file")) {
    std::optional<Date> date;
    curve.read("date", date, parse_date);
    DatedCurve read = read_treasury_curve(*file, date);
    job.model.curve = std::move(read.curve);
    job.curve_date = read.date;
    job.sources.push_back(*file);
  }
}

void read_model(const Section& section, LiborMarketModel& model) {
  constexpr auto types = std::to_array<std::string_view>({"lmm"});
  std::size_t type = 0;
  section.read("type", type,
               [&](std::string_view, std::string_view word) { return choose("model type", word, types); });
  section.allow({"type", "periods", "accrual", "volatility", "displacement", "factors", "correlation_decay"});
  section.need({"periods", "accrual", "volatility"});
  section.read("periods", model.periods, parse_count<int>);
  section.read("factors", model.factors, parse_factors);
  model.accrual = section.numbers("accrual");
  model.volatility = section.numbers("volatility");
  model.displacement = section.number("displacement").value_or(model.displacement);
  model.correlation_decay = section.number("correlation_decay").value_or(model.correlation_decay);
}

Normals read_normals(const std::filesystem::path& file) {
  Array array = read_npy(file);
  const std::vector<std::int64_t>& shape = array.shape;
  require(
      shape.size() == 2 || shape.size() == 3,
      "{}: normals must have the shape (paths, steps) or (paths, steps, factors), but it is {}-dimensional",
      file.string(), shape.size());
  return {.paths = shape[0],
          .steps = shape[1],
          .factors = shape.size() == 3 ? shape[2] : 1,
          .values = std::move(array.values)};
}

void read_simulation(const Section& section, PriceJob& job) {
  Simulation& simulation = job.simulation;
  section.allow({"paths", "seed", "scheme", "sampler", "normals", "greeks", "precision"});
  section.read("paths", simulation.paths, parse_count<std::int64_t>);
  section.read("seed", simulation.seed, parse_count<std::uint64_t>);
  section.read_choice("scheme", simulation.scheme);
  section.read_choice("sampler", simulation.sampler);
  section.read_choice("greeks", simulation.greeks);
  section.read_choice("precision", simulation.precision);
  if (const auto file = section.path("normals")) {
    simulation.normals = read_normals(*file);
    job.sources.push_back(*file);
  }
}

void read_book(const Section& top, PriceJob& job) {
  const finance::Model model = located(top.place(), [&] { return finance::Model(job.model); });
  BookReader reader(model, job.book, job.warnings);
  if (const auto file = top.path("trades")) {
    reader.add_file(*file);
    job.sources.push_back(*file);
  }
  for (const Section& trade : top.tables("trade")) {
    trade.allow(trade_keys);
    TradeFields fields;
    std::ranges::transform(trade_keys, fields.begin(),
                           [&](std::string_view key) { return trade.text(key).value_or(""); });
    located(trade.place(), [&] { reader.add(fields, "."); });
  }
  require(!job.book.empty(),
          "{}: there are no trades; add [[trade]] tables, or trades = \"book.csv\" above the first table",
          top.place());
}

}  // namespace

PriceJob read_price_job(const std::filesystem::path& file) {
  const Section top(file);
  top.allow({"trades", "curve", "model", "simulation", "trade"});
  for (const std::string_view table : {"curve", "model", "simulation"}) {
    require(!top.table(table).has("trades"), "{}: trades is inside [{}] here; move it above the first table",
            top.table(table).place("trades"), table);
  }
  PriceJob job;
  job.sources.push_back(file);
  read_model(top.table("model"), job.model);
  read_simulation(top.table("simulation"), job);
  read_curve(top.table("curve"), job);
  read_book(top, job);
  return job;
}

}  // namespace gridstride
