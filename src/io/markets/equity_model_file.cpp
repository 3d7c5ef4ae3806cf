/// A change of format needs a new version and a reader for the old.
#include "io/markets/equity_model_file.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/assets/market.hpp"
#include "io/files/file.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {
namespace {

constexpr StoredFormat equity_format{"gridstride-equity", 1, "saved equity model",
                                     "an equity model that `gridstride calibrate` saved"};

/// Lists how each kind of record is stored: as an object with these numbers.
template <class Record, std::size_t Count>
using StoredNumbers = std::array<std::pair<const char*, double Record::*>, Count>;
constexpr StoredNumbers<CashDividend, 2> dividend_numbers{
    {{"time", &CashDividend::time}, {"amount", &CashDividend::amount}}};
constexpr StoredNumbers<DividendYield, 2> yield_numbers{
    {{"time", &DividendYield::time}, {"yield", &DividendYield::yield}}};
constexpr StoredNumbers<CurveQuote, 2> zero_rate_numbers{
    {{"tenor", &CurveQuote::tenor}, {"rate", &CurveQuote::rate}}};
constexpr StoredNumbers<SurfaceFit::Quote, 6> quote_numbers{{{"expiry", &SurfaceFit::Quote::expiry},
                                                             {"strike", &SurfaceFit::Quote::strike},
                                                             {"market", &SurfaceFit::Quote::market},
                                                             {"model", &SurfaceFit::Quote::model},
                                                             {"delta", &SurfaceFit::Quote::delta},
                                                             {"weight", &SurfaceFit::Quote::weight}}};

template <class Record, std::size_t Count>
Json records_json(const std::vector<Record>& records, const StoredNumbers<Record, Count>& numbers) {
  Json list = Json::array();
  for (const Record& record : records) {
    Json& entry = list.emplace_back();
    for (const auto& [key, member] : numbers) entry[key] = record.*member;
  }
  return list;
}

const Json& list_at(const Json& saved, const char* key) {
  require(saved.at(key).is_array(), "'{}' is not a list", key);
  return saved[key];
}

template <class Record, std::size_t Count>
std::vector<Record> records_in(const Json& list, const StoredNumbers<Record, Count>& numbers) {
  std::vector<Record> records;
  for (const Json& entry : list) {
    Record& record = records.emplace_back();
    for (const auto& [key, member] : numbers) record.*member = entry.at(key);
  }
  return records;
}

Json parameters_json(const ConstantVolatility& dynamics) {
  return {{"type", "black-scholes"}, {"volatility", dynamics.volatility}};
}

Json parameters_json(const HestonVariance& dynamics) {
  const auto [v0, kappa, theta, xi, rho] = dynamics;
  return {{"type", "heston"}, {"v0", v0}, {"kappa", kappa}, {"theta", theta}, {"xi", xi}, {"rho", rho}};
}

Json parameters_json(const LocalVolatility& dynamics) {
  Json slices = Json::array();
  for (const auto& [end, first, spacing, volatilities] : dynamics.slices)
    slices.push_back({{"end", end}, {"first", first}, {"spacing", spacing}, {"volatilities", volatilities}});
  return {{"type", "local-volatility"}, {"slices", slices}};
}

AssetDynamics dynamics_in(const Json& saved) {
  const std::string type = saved.at("type");
  if (type == "black-scholes") return ConstantVolatility{saved.at("volatility")};
  if (type == "heston")
    return HestonVariance{saved.at("v0"), saved.at("kappa"), saved.at("theta"), saved.at("xi"),
                          saved.at("rho")};
  require(type == "local-volatility", "'{}' is not a type of model", excerpt(type));
  LocalVolatility dynamics;
  for (const Json& slice : list_at(saved, "slices"))
    dynamics.slices.push_back(
        {slice.at("end"), slice.at("first"), slice.at("spacing"), slice.at("volatilities")});
  return dynamics;
}

/// Returns the discount factor at each expiry of a fit, which is all that the fit took from the rates.
std::vector<double> expiry_discounts(const EquityMarket& market, const SurfaceFit& fit) {
  std::vector<double> discounts;
  double expiry = 0;
  for (const SurfaceFit::Quote& quote : fit.quotes) {
    if (std::exchange(expiry, quote.expiry) != quote.expiry)
      discounts.push_back(std::exp(finance::assets::log_discount(market, expiry)));
  }
  return discounts;
}

void check_stored_fit(const SurfaceFit& fit) {
  require(!fit.quotes.empty() && fit.quotes.size() <= 100'000,
          "its fit has {} quotes; it must have from 1 to 100000", fit.quotes.size());
  std::pair before(0.0, HUGE_VAL);
  for (const auto& [expiry, strike, market, model, delta, weight] : fit.quotes) {
    require(expiry >= 1e-4 && expiry <= 50 && strike > 0 && strike < 1e15 && market > 0 && market <= 100 &&
                model >= 0 && model <= 100 && delta >= 0 && delta <= 1 && weight >= 0 && weight < 1e100,
            "the quote at {:g} years and a strike of {:g} has a number that is out of range", expiry, strike);
    require(before < std::pair(expiry, strike),
            "its quotes must be in order of expiry and then of strike; the one at {:g} years "
            "and a strike of {:g} is not",
            expiry, strike);
    before = {expiry, strike};
  }
}

void check_stored_asset(const EquityMarket& market, const Asset& asset, const SurfaceFit& fit) {
  check_stored_fit(fit);
  finance::assets::check({.assets = {asset}, .rate = market.rate, .curve = market.curve});
  // Risk to the quotes solves for every slice at once.
  const auto* local = std::get_if<LocalVolatility>(&asset.dynamics);
  const std::size_t expiries = expiry_discounts(market, fit).size();
  require(expiries <= 200 && (local == nullptr || local->slices.size() <= expiries),
          "its fit has {} expiries; it may have at most 200, and no more slices than expiries", expiries);
}

Json asset_json(const EquityMarket& market, const Asset& asset, const SurfaceFit& fit) {
  check_stored_asset(market, asset, fit);
  Json left_out = Json::array();
  for (const auto& [expiry, strike, reason] : fit.left_out)
    left_out.push_back({{"expiry", expiry}, {"strike", strike}, {"reason", reason}});
  return {{"name", asset.name},
          {"spot", asset.spot},
          {"dividend", asset.dividend},
          {"dividend_curve", records_json(asset.dividend_curve, yield_numbers)},
          {"dividends", records_json(asset.dividends, dividend_numbers)},
          {"model", dynamics_json(asset.dynamics)},
          {"discounts", expiry_discounts(market, fit)},
          {"quotes", records_json(fit.quotes, quote_numbers)},
          {"left_out", left_out}};
}

/// Returns null unless the curve is a table of zero rates, such as a file of volatilities may have.
Json zero_rates_json(const EquityMarket& market) {
  if (!market.curve || market.curve->index()) return {};
  std::vector<CurveQuote> rates;
  for (const Curve::Pillar& pillar : market.curve->pillars()) {
    const CurveQuote& quote = rates.emplace_back(pillar.quote);
    if (quote.kind != QuoteKind::zero_rate || quote.compounding != 0 || quote.tenor != pillar.time) return {};
  }
  return records_json(rates, zero_rate_numbers);
}

SurfaceFit fit_in(const Json& saved) {
  SurfaceFit fit{.quotes = records_in(list_at(saved, "quotes"), quote_numbers)};
  for (const Json& quote : list_at(saved, "left_out"))
    fit.left_out.push_back({quote.at("expiry"), quote.at("strike"), quote.at("reason")});
  return fit;
}

const Json& asset_named(const Json& assets, const std::string& name) {
  require(!assets.empty() && assets.size() <= Asset::max_per_market,
          "it has {} assets; it must have from 1 to {}", assets.size(), Asset::max_per_market);
  std::string names;
  for (const Json& asset : assets) {
    if (assets.size() == 1 || asset.at("name") == name) return asset;
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", excerpt(asset.at("name").get<std::string>()));
  }
  if (name.empty()) refuse("it has the models of {}; give the asset one of those names", names);
  refuse("it has no model of '{}', but only those of {}", name, names);
}

/// The times in the file count from its date, and its quotes are of that day.
void take_date(const Json& saved, EquityMarket& market) {
  if (saved.is_null()) return;
  const Date date = parse_date("date", saved.get<std::string>());
  const Date today = market.date.value_or(market.curve ? market.curve->date().value_or(date) : date);
  require(today == date, "it was fitted on {}, and the job is of {}; calibrate again to that day's quotes",
          iso(date), iso(today));
  market.date = date;
}

void require_same_rates(const std::vector<double>& saved, const EquityMarket& market, const SurfaceFit& fit) {
  const std::vector<double> discounts = expiry_discounts(market, fit);
  require(saved.size() == discounts.size() && std::ranges::min(saved) > 0,
          "'discounts' must have a number above zero for each expiry");
  auto quote = fit.quotes.begin();
  for (std::size_t k = 0; k < saved.size(); ++k) {
    const double expiry = quote->expiry;
    require(
        std::abs(std::log(saved[k] / discounts[k])) < 1e-10,
        "it was fitted at other rates: the rate to {} was {:.10g}, and the job's is {:.10g}; give the rates "
        "of the fit, or calibrate again",
        finance::assets::expiry_label(market, expiry), (-std::log(saved[k]) / expiry) + 0.0,
        (-std::log(discounts[k]) / expiry) + 0.0);
    quote = std::ranges::upper_bound(fit.quotes, expiry, {}, &SurfaceFit::Quote::expiry);
  }
}

void require_same_dividends(const Asset& given, const Asset& saved) {
  const auto same = [](const auto& ours, const auto& theirs, const auto& numbers) {
    return ours.empty() || records_json(ours, numbers) == records_json(theirs, numbers);
  };
  require(
      (given.dividend == 0 || given.dividend == saved.dividend) &&
          same(given.dividends, saved.dividends, dividend_numbers) &&
          same(given.dividend_curve, saved.dividend_curve, yield_numbers),
      "it was fitted with other dividends than the job's; leave those out of the job, or calibrate again");
}

/// A local volatility stays as it is at each price, so its nodes move in log-moneyness.
void move_spot(const EquityMarket& market, Asset& asset, double spot) {
  const double before = finance::assets::Carry(market, asset).pure_spot();
  asset.spot = spot;
  finance::assets::check_carry(market, asset);
  if (auto* local = std::get_if<LocalVolatility>(&asset.dynamics)) {
    const double shift = std::log(before / finance::assets::Carry(market, asset).pure_spot());
    for (LocalVolatility::Slice& slice : local->slices) slice.first += shift;
  }
}

}  // namespace

Json dynamics_json(const AssetDynamics& dynamics) {
  return std::visit([](const auto& each) { return parameters_json(each); }, dynamics);
}

std::string equity_model_text(const EquityMarket& market) {
  Json assets = Json::array();
  for (const Asset& asset : market.assets) {
    if (asset.fit) assets.push_back(asset_json(market, asset, *asset.fit));
  }
  require(!assets.empty(), "only a calibrated model can be saved");
  return stored_json(equity_format, {{"date", market.date ? Json(iso(*market.date)) : Json()},
                                     {"rate", market.curve ? Json() : Json(market.rate)},
                                     {"zero_rates", zero_rates_json(market)},
                                     {"assets", assets}});
}

bool is_equity_model(const Source& source) try {
  std::error_code absent;
  return (source.text || std::filesystem::is_regular_file(source.name, absent)) &&
         read_text(source).find(equity_format.name) != std::string::npos;
} catch (const InputError&) {
  return false;
}

void load_saved_rates(const Source& source, EquityMarket& market) {
  load_json(source, equity_format, [&](const Json& file) {
    take_date(file.at("date"), market);
    if (!file.at("rate").is_null()) {
      market.rate = file["rate"];
      return;
    }
    require(!file.at("zero_rates").is_null(), "it was fitted on a curve, so the job needs that [curve]");
    std::vector rates = records_in(list_at(file, "zero_rates"), zero_rate_numbers);
    for (CurveQuote& quote : rates) quote.kind = QuoteKind::zero_rate;
    market.curve = Curve::from_par_yields(rates, market.date);
  });
}

void load_asset_model(const Source& source, EquityMarket& market, Asset& asset,
                      std::vector<std::string>& warnings) {
  const auto warn = [&](const std::string& text) { warnings.push_back(source.name.string() + ": " + text); };
  load_json(source, equity_format, [&](const Json& file) {
    const Json& saved = asset_named(list_at(file, "assets"), asset.name);
    const SurfaceFit fit = fit_in(saved);
    Asset loaded{.name = asset.name,
                 .spot = saved.at("spot"),
                 .dividend = saved.at("dividend"),
                 .dividend_curve = records_in(list_at(saved, "dividend_curve"), yield_numbers),
                 .dividends = records_in(list_at(saved, "dividends"), dividend_numbers),
                 .dynamics = dynamics_in(saved.at("model")),
                 .fit = fit};
    take_date(file.at("date"), market);
    check_stored_asset(market, loaded, fit);
    require_same_rates(saved.at("discounts"), market, fit);
    require_same_dividends(asset, loaded);
    if (const std::string name = saved.at("name"); !name.empty() && !asset.name.empty() && name != asset.name)
      warn(fmt::format("its one model is that of '{}', and is used for '{}'", excerpt(name), asset.name));
    if (asset.spot != 0 && asset.spot != loaded.spot) {
      warn(fmt::format("it was fitted at a spot of {}, and is used at {}; {}", loaded.spot, asset.spot,
                       std::holds_alternative<LocalVolatility>(loaded.dynamics)
                           ? "the local volatility stays as it was at each price"
                           : "the model's parameters stay as they were"));
      move_spot(market, loaded, asset.spot);
    }
    asset = std::move(loaded);
  });
}

}  // namespace gridstride::io
