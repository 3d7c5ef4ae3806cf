/// Saved models, as docs/reference/jobs.md describes them. A change of format needs a new version and a
/// reader for the old.

#include "core/require.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "finance/rates/fit/surface_fit.hpp"
#include "io/jobs/readers.hpp"
#include "io/text/dates.hpp"
#include "io/text/json.hpp"
#include "io/text/strings.hpp"

namespace gridstride {
namespace {

using namespace io;

constexpr StoredFormat model_format{"gridstride-lmm", 2, "saved model",
                                    "a model that `gridstride calibrate` saved"};

int whole(const Json& saved, const char* key) {
  const Json& value = saved.at(key);
  require(value.is_number_integer() && value >= -1 && value <= 1'000'000, "{} is not a count", key);
  return value;
}

Index index_in(const Json& name) {
  return parse_index("index", name.get<std::string>());
}

Json swaptions_json(const std::vector<SwaptionQuote>& quotes, const std::vector<double>& fitted) {
  Json list = Json::array();
  for (const SwaptionQuote& quote : quotes) {
    Json entry{{"expiry", quote.expiry},
               {"tenor", quote.tenor},
               {"market", quote.volatility},
               {"model", fitted.at(list.size())}};
    if (quote.offset != 0) entry["offset"] = quote.offset;
    list.push_back(std::move(entry));
  }
  return list;
}

void read_swaption_list(const Json& list, std::vector<SwaptionQuote>& quotes, std::vector<double>& fitted) {
  for (const Json& quote : list) {
    quotes.push_back({quote.at("expiry"), quote.at("tenor"), quote.at("market"), quote.value("offset", 0.0)});
    fitted.push_back(quote.at("model"));
  }
}

/// Version 1 has none of these keys. Their defaults make it the model that it was: a lognormal surface with
/// no smile.
void read_smile(const Json& saved, Calibration& fit) {
  read_swaption_list(saved.at("smile"), fit.smile, fit.smile_fitted);
  for (const Json& quote : saved.at("caps")) {
    const Json& strike = quote.at("strike");
    fit.caps.push_back({quote.at("maturity"),
                        strike.is_null() ? std::nullopt : std::optional(strike.get<double>()),
                        quote.at("market"), index_in(quote.at("index"))});
  }
  if (const Index index = index_in(saved.at("swaption_index")); index != fit.index)
    fit.swaption_index = index;
  fit.arbitrages = saved.at("arbitrages").get<std::vector<std::string>>();
  fit.level = saved.at("level");
  for (const auto& [key, structure] :
       {std::pair("skew", &fit.skew), std::pair("variance_volatility", &fit.variance_volatility)})
    *structure = {saved.at(key).at("times"), saved.at(key).at("values")};
  fit.variance_reversion = saved.at("variance_reversion");
}

LiborMarketModel from_json(const Json& saved, const CurveWith& curve_with) {
  Calibration fit{.volatility = saved.at("volatility"),
                  .times = saved.at("times"),
                  .times_left = saved.at("times_left"),
                  .quotes = {},
                  .fitted = {},
                  .smoothing = saved.at("smoothing"),
                  .index = index_in(saved.at("index")),
                  .date = parse_date("date", saved.at("date").get<std::string>()),
                  .discounts = saved.at("discounts")};
  read_swaption_list(saved.at("quotes"), fit.quotes, fit.fitted);
  if (saved.at("version") > 1) read_smile(saved, fit);
  const Curve curve = curve_with(projections_needed(fit.swaption_index, fit.caps));
  const LiborMarketModel model{.periods = whole(saved, "periods"),
                               .accrual = {saved.at("accrual").get<double>()},
                               .curve = curve,
                               .calibration = fit,
                               .displacement = saved.at("displacement"),
                               .factors = whole(saved, "factors"),
                               .correlation_decay = saved.at("correlation_decay")};
  finance::rates::check_quotes(curve, fit);
  if (!fit.quotes.empty()) finance::rates::check_fit(model, fit);
  return model;
}

}  // namespace

std::vector<Index> io::projections_needed(std::optional<Index> swaption_index,
                                          const std::vector<CapQuote>& caps) {
  std::vector<Index> indices;
  if (swaption_index) indices.push_back(*swaption_index);
  for (const CapQuote& quote : caps) {
    if (quote.index && std::ranges::count(indices, *quote.index) == 0) indices.push_back(*quote.index);
  }
  return indices;
}

std::string io::model_text(const LiborMarketModel& model) {
  if (!model.calibration) refuse("only a calibrated model can be saved");
  const Calibration& fit = *model.calibration;
  Json caps = Json::array();
  for (const CapQuote& quote : fit.caps) {
    caps.push_back({{"index", index_name(quote.index.value_or(fit.index))},
                    {"maturity", quote.maturity},
                    {"strike", or_null(quote.strike)},
                    {"market", quote.volatility}});
  }
  const auto structure = [](const TermStructure& of) {
    return Json{{"times", of.times}, {"values", of.values}};
  };
  const Json saved{{"index", index_name(fit.index)},
                   {"date", iso(fit.date)},
                   {"periods", model.periods},
                   {"accrual", model.accrual.at(0)},
                   {"displacement", model.displacement},
                   {"factors", model.factors},
                   {"correlation_decay", model.correlation_decay},
                   {"smoothing", fit.smoothing},
                   {"times", fit.times},
                   {"times_left", fit.times_left},
                   {"volatility", fit.volatility},
                   {"level", fit.level},
                   {"skew", structure(fit.skew)},
                   {"variance_volatility", structure(fit.variance_volatility)},
                   {"variance_reversion", fit.variance_reversion},
                   {"swaption_index", index_name(fit.swaption_index.value_or(fit.index))},
                   {"quotes", swaptions_json(fit.quotes, fit.fitted)},
                   {"smile", swaptions_json(fit.smile, fit.smile_fitted)},
                   {"caps", caps},
                   {"arbitrages", fit.arbitrages},
                   {"discounts", fit.discounts}};
  return stored_json(model_format, saved);
}

LiborMarketModel io::model_from(const Source& source, const CurveWith& curve_with) {
  LiborMarketModel model;
  load_json(source, model_format, [&](const Json& saved) { model = from_json(saved, curve_with); });
  return model;
}

}  // namespace gridstride
