/// Curves, and how they are pickled.
#include <cmath>

#include "core/require.hpp"
#include "finance/market/indices.hpp"
#include "io/jobs/job_runs.hpp"
#include "io/text/dates.hpp"
#include "job.hpp"

namespace gridstride::python {
namespace {

constexpr int curve_state_version = 2;

/// A date that is not given is "".
using QuoteState = std::tuple<double, double, bool, std::string, std::string, std::string>;
/// Its version, its index or else "", its date, its quotes, its fixings and its futures' volatility.
using CurveState =
    std::tuple<int, std::string, std::string, std::vector<QuoteState>, std::map<std::string, double>, double>;
/// Version 1 has no number: only the index, the date, and swaps' tenors with their rates.
using FirstCurveState = std::tuple<std::string, std::string, std::vector<std::tuple<double, double>>>;

CurveState state_of(const Curve& curve) {
  const auto text = [](const std::optional<Date>& date) { return date ? io::iso(*date) : ""; };
  std::vector<QuoteState> quotes;
  for (const Curve::Pillar& pillar : curve.pillars()) {
    CurveQuote quote = pillar.quote;
    // A projection comes without the curve that discounted its swaps, so it is stored as continuous zero
    // rates.
    if (const auto index = curve.index();
        index && (quote.kind == QuoteKind::zero_rate || !finance::conventions_of(*index).is_overnight()))
      quote = {.rate = -std::log(pillar.discount) / pillar.time,
               .kind = QuoteKind::zero_rate,
               .end_date = pillar.date};
    quotes.emplace_back(quote.tenor, quote.rate, quote.tenor_in_days, io::name_of(quote.kind),
                        text(quote.start_date), text(quote.end_date));
  }
  std::map<std::string, double> fixings;
  for (const auto& [date, rate] : curve.options().fixings) fixings[io::iso(date)] = rate;
  const std::optional<Index> index = curve.index();
  return {curve_state_version,
          std::string(index ? io::name_of(*index) : ""),
          text(curve.date()),
          quotes,
          fixings,
          curve.options().futures_volatility};
}

CurveState migrated(const FirstCurveState& state) {
  const auto& [index, day, pairs] = state;
  std::vector<QuoteState> quotes;
  quotes.reserve(pairs.size());
  for (const auto& [tenor, rate] : pairs) quotes.emplace_back(tenor, rate, false, "swap", "", "");
  return {curve_state_version, index, day, quotes, {}, 0};
}

void restore_curve(Curve& curve, const nb::tuple& given) {
  const bool first = given.size() == std::tuple_size_v<FirstCurveState>;
  require(first || nb::cast<int>(given[0]) == curve_state_version,
          "this curve was pickled by a newer gridstride");
  const auto [version, index, day, states, fixings, volatility] =
      first ? migrated(nb::cast<FirstCurveState>(given)) : nb::cast<CurveState>(given);
  const auto date_in = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(io::parse_date("date", text));
  };
  std::vector<CurveQuote> quotes;
  quotes.reserve(states.size());
  for (const auto& [tenor, rate, in_days, kind, start, end] : states)
    quotes.push_back(
        {tenor, rate, in_days, io::choose<QuoteKind>("kind", kind), date_in(start), date_in(end)});
  BootstrapOptions options{.futures_volatility = volatility};
  for (const auto& [text, rate] : fixings) options.fixings[io::parse_date("date", text)] = rate;
  const Date date = io::parse_date("date", day);
  new (&curve) Curve(
      index.empty() ? Curve::from_par_yields(quotes, date)
                    : Curve::from_overnight_swaps(io::choose<Index>("index", index), date, quotes, options));
}

auto bootstrap(const Job& job) {
  return std::tuple_cat(io::run_curve_job(job.source));
}

}  // namespace

void define_curve(nb::module_& module) {
  nb::class_<Curve>(module, "Curve")
      .def("discount", &Curve::discount)
      .def("__getstate__", state_of)
      .def("__setstate__", restore_curve);
  module.def("curve", bootstrap, nb::call_guard<Released>());
}

}  // namespace gridstride::python
