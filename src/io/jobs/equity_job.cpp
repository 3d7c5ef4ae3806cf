#include "finance/equity/model.hpp"
#include "io/books/book.hpp"
#include "io/books/trade_fields.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

EquityModel read_model(const TomlTable& section, ModelType type) {
  const auto number = [&](std::string_view key) {
    section.need({key});
    return section.number(key).value_or(0);
  };
  if (type == ModelType::heston) {
    section.allow({"type", "spot", "rate", "dividend", "v0", "kappa", "theta", "xi", "rho"});
  } else {
    section.allow({"type", "spot", "rate", "dividend", "volatility"});
  }
  section.need({"spot"});
  double spot = 0;
  section.read("spot", spot,
               [](std::string_view key, std::string_view text) { return read_amount(key, text, "."); });
  const double rate = number("rate");
  const double dividend = section.number("dividend").value_or(0);
  if (type == ModelType::black_scholes) return BlackScholes{spot, rate, dividend, number("volatility")};
  return Heston{spot,         rate,         dividend, number("v0"), number("kappa"), number("theta"),
                number("xi"), number("rho")};
}

}  // namespace

EquityJob read_equity_job(const std::filesystem::path& file, const TomlTable& top) {
  require(!top.has("curve"), "{}: an equity job has no [curve]; give rate and dividend in [model]",
          top.place("curve"));
  EquityJob job;
  job.sources.push_back(file);
  job.model = read_model(top.table("model"), read_model_type(top));
  located(top.place("model"), [&] { finance::equity::check(job.model); });
  const TomlTable settings = top.table("simulation");
  job.simulation = read_simulation(settings, {"steps_per_year"}, job.sources);
  settings.read("steps_per_year", job.simulation.steps_per_year, parse_number);
  read_book(top, job);
  return job;
}

}  // namespace gridstride::io
