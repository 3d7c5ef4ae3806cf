/// Saved models, as docs/reference/jobs.md describes them. A change of format needs a new version and a
/// reader for the old.

#include "core/require.hpp"
#include "finance/rates/swaption_fit.hpp"
#include "io/jobs/readers.hpp"
#include "io/text/dates.hpp"
#include "io/text/json.hpp"
#include "io/text/strings.hpp"

namespace gridstride {
namespace {

using namespace io;

constexpr StoredFormat model_format{"gridstride-lmm", 1, "saved model",
                                    "a model that `gridstride calibrate` saved"};

int whole(const Json& saved, const char* key) {
  const Json& value = saved.at(key);
  require(value.is_number_integer() && value >= -1 && value <= 1'000'000, "{} is not a count", key);
  return value;
}

LiborMarketModel from_json(const Json& saved, const Curve& curve) {
  Calibration fit{.volatility = saved.at("volatility"),
                  .times = saved.at("times"),
                  .times_left = saved.at("times_left"),
                  .quotes = {},
                  .fitted = {},
                  .smoothing = saved.at("smoothing"),
                  .index = choose<Index>("index", saved.at("index").get<std::string>()),
                  .date = parse_date("date", saved.at("date").get<std::string>()),
                  .discounts = saved.at("discounts")};
  for (const Json& quote : saved.at("quotes")) {
    fit.quotes.push_back({quote.at("expiry"), quote.at("tenor"), quote.at("market")});
    fit.fitted.push_back(quote.at("model"));
  }
  const LiborMarketModel model{.periods = whole(saved, "periods"),
                               .accrual = {saved.at("accrual").get<double>()},
                               .curve = curve,
                               .calibration = fit,
                               .displacement = saved.at("displacement"),
                               .factors = whole(saved, "factors"),
                               .correlation_decay = saved.at("correlation_decay")};
  const finance::rates::SwaptionFit checked(model, fit);
  return model;
}

}  // namespace

std::string io::model_text(const LiborMarketModel& model) {
  if (!model.calibration) refuse("only a calibrated model can be saved");
  const Calibration& fit = *model.calibration;
  Json quotes = Json::array();
  for (std::size_t k = 0; k < fit.quotes.size(); ++k) {
    const SwaptionQuote& quote = fit.quotes[k];
    quotes.push_back({{"expiry", quote.expiry},
                      {"tenor", quote.tenor},
                      {"market", quote.volatility},
                      {"model", fit.fitted.at(k)}});
  }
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
                   {"quotes", quotes},
                   {"discounts", fit.discounts}};
  return stored_json(model_format, saved);
}

LiborMarketModel io::model_from(const Source& source, const Curve& curve) {
  LiborMarketModel model;
  load_json(source, model_format, [&](const Json& saved) { model = from_json(saved, curve); });
  return model;
}

}  // namespace gridstride
