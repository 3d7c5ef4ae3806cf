#include "io/jobs/equity_market_reader.hpp"

#include <algorithm>
#include <cmath>

#include "finance/assets/market.hpp"
#include "io/books/closes_file.hpp"
#include "io/books/option_dates.hpp"
#include "io/jobs/correlation_key.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/markets/equity_model_file.hpp"
#include "io/text/numbers.hpp"

namespace gridstride::io {
namespace {

constexpr auto market_keys = std::to_array<std::string_view>({"date", "rate", "correlation", "calendar"});
/// [model] may give these to every [[asset]].
constexpr auto inherited_keys = std::to_array<std::string_view>({"type", "calibrate", "file", "closes"});
constexpr auto own_asset_keys = std::to_array<std::string_view>({"name", "spot", "dividend", "dividends"});
/// Black-Scholes has the first, and Heston the rest.
constexpr auto parameter_keys =
    std::to_array<std::string_view>({"volatility", "v0", "kappa", "theta", "xi", "rho"});
constexpr auto time_keys = std::to_array<std::string_view>({"date", "ex_date", "tenor", "time"});

Keys joined_keys(std::initializer_list<Names> lists) {
  Keys keys;
  for (const Names list : lists) keys.insert(keys.end(), list.begin(), list.end());
  return keys;
}

bool has_any(const TomlTable& table, Names keys) {
  return std::ranges::any_of(keys, [&](std::string_view key) { return table.has(key); });
}

void check_market_keys(const TomlTable& model, bool has_the_asset) {
  model.allow(joined_keys({market_keys, inherited_keys, own_asset_keys, parameter_keys}));
  for (const std::string_view key : joined_keys({own_asset_keys, parameter_keys})) {
    require(has_the_asset || !model.has(key),
            "{}: the job has [[asset]] tables, so {} belongs in each of them", model.place(key), key);
  }
  require(!has_the_asset || !model.has("correlation"),
          "{}: correlation is that of several [[asset]] tables; Heston's own is rho",
          model.place("correlation"));
}

/// Refuses a parameter that the asset's model lacks, or takes from a file.
void check_parameters(const TomlTable& table, const TomlTable& files, std::optional<EquityModelKind> kind) {
  require(!files.has("calibrate") || !files.has("file"), "{}: give either 'calibrate' or 'file'",
          files.place("file"));
  const bool from_file = files.has("calibrate") || files.has("file");
  require(from_file || kind != EquityModelKind::local_volatility,
          "{}: a local volatility needs 'calibrate', a file of option quotes, or 'file', a saved model",
          table.place());
  for (const std::string_view key : parameter_keys) {
    if (!table.has(key)) continue;
    require(!from_file, "{}: give either '{}' or '{}'", table.place(key), key,
            files.has("file") ? "file" : "calibrate");
    require((key == "volatility") == (kind == EquityModelKind::black_scholes), "{}: {} goes with the type {}",
            table.place(key), key, key == "volatility" ? "black-scholes" : "heston");
  }
}

AssetDynamics read_dynamics(const TomlTable& table, EquityModelKind kind) {
  const auto number = [&](std::string_view key) {
    table.need({key});
    return table.number(key).value_or(0);
  };
  if (kind == EquityModelKind::black_scholes) return ConstantVolatility{number("volatility")};
  return HestonVariance{number("v0"), number("kappa"), number("theta"), number("xi"), number("rho")};
}

std::vector<DividendYield> read_dividend_curve(const TomlTable& table, std::optional<Date> today) {
  std::vector<DividendYield> curve;
  for (const TomlTable::Pair& point : table.pairs("dividend", time_keys, split("yield"))) {
    located(point.place, [&] {
      const Moment moment = read_moment("a dividend yield's date", point.first, today);
      require(moment.time > 0, "a dividend yield runs from today to its date, so {} is too early",
              moment.text());
      const std::optional<double> yield = parse_rate(point.second);
      if (!yield) refuse("the dividend yield '{}' is not a number", excerpt(point.second));
      curve.push_back({moment.time, *yield});
    });
  }
  std::ranges::sort(curve, {}, &DividendYield::time);
  return curve;
}

/// Returns what to put in front of a warning about an asset.
std::string asset_prefix(const Asset& asset) {
  return asset.name.empty() ? "" : fmt::format("asset '{}': ", asset.name);
}

}  // namespace

EquityMarketReader::EquityMarketReader(const TomlTable& top, EquityJob& job)
    : top_(top), model_(top.table("model")), job_(job), in_model_(!top.has("asset")) {
  check_market_keys(model_, in_model_);
  const std::vector tables = in_model_ ? std::vector{model_} : top.tables("asset");
  require(!tables.empty() && tables.size() <= Asset::max_per_market,
          "{}: the job has {} assets; it must have from 1 to {}", top.place("asset"), tables.size(),
          Asset::max_per_market);
  for (const TomlTable& table : tables) add_asset(table);
  market_.correlation = read_correlation(model_, market_.assets);
  model_.read("date", market_.date, [](std::string_view key, std::string_view text) {
    return finance::checked(parse_date(key, text));
  });
  market_.rate = model_.number("rate").value_or(0);
  if (top.has("curve")) read_curve();

  // Chains and saved models may give the date, which the dividends of any asset may need.
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    if (keys_[k].files.has("calibrate")) read_chain(keys_[k], market_.assets[k]);
  }
  take_rates_from_chains();
  for (const bool saved : {true, false}) {
    for (std::size_t k = 0; k < keys_.size(); ++k) {
      if (keys_[k].files.has("file") != saved) continue;
      read_dividends(keys_[k].table, market_.assets[k]);
      if (saved) load_saved_model(keys_[k], market_.assets[k]);
    }
  }

  for (std::size_t k = 0; k < keys_.size(); ++k) {
    if (market_.assets[k].spot == 0) keys_[k].table.need({"spot"});
    const EquityMarket alone{.assets = {market_.assets[k]}, .rate = market_.rate, .curve = market_.curve};
    located(keys_[k].table.place(), [&] { finance::assets::check(alone); });
  }
  located(model_.place("correlation"), [&] { finance::assets::check(market_); });
}

void EquityMarketReader::add_asset(const TomlTable& table) {
  if (!in_model_) {
    for (const std::string_view key : market_keys)
      require(!table.has(key), "{}: {} is for every asset, and belongs in [model]", table.place(key), key);
    table.allow(joined_keys({inherited_keys, own_asset_keys, parameter_keys}));
    table.need({"name"});
  }
  Asset asset{.name = std::string(trim(table.text("name").value_or("")))};
  require(
      !table.has("name") || (!is_blank(asset.name) && asset.name.find_first_of(";|=") == std::string::npos),
      "{}: an asset's name must not be blank or such as N/A, nor hold ; | or =", table.place("name"));
  require(std::ranges::count(market_.assets, asset.name, &Asset::name) == 0, "{}: two assets are named '{}'",
          table.place("name"), excerpt(asset.name));
  table.read("spot", asset.spot, [](std::string_view key, std::string_view text) {
    const double spot = read_amount(key, text, ".");
    require(spot != 0, "spot is 0; it must be above 0");
    return spot;
  });

  const bool has_own_model = has_any(table, parameter_keys) || table.has("calibrate") || table.has("file");
  AssetKeys& keys = keys_.emplace_back(AssetKeys{table, has_own_model ? table : model_});
  (table.has("type") ? table : model_).read("type", keys.kind, [](std::string_view, std::string_view word) {
    return static_cast<EquityModelKind>(choose("model type", word, equity_model_types));
  });
  require(keys.kind || keys.files.has("file"),
          "{}: {} needs a type, black-scholes, heston or local-volatility", table.place(),
          in_model_ ? "[model]" : "[model] or each [[asset]]");
  check_parameters(table, keys.files, keys.kind);
  if (keys.kind && !keys.files.has("calibrate") && !keys.files.has("file")) {
    table.need({"spot"});
    asset.dynamics = read_dynamics(table, *keys.kind);
  }
  market_.assets.push_back(std::move(asset));
}

void EquityMarketReader::read_curve() {
  const TomlTable section = top_.table("curve");
  require(!section.has("forwards"),
          "{}: an equity job's [curve] is a file; for one rate, give rate in [model]",
          section.place("forwards"));
  section.allow(curve_file_keys);
  require(!model_.has("rate"), "{}: give either rate or a [curve]", model_.place("rate"));
  auto [file, request] = read_curve_keys(top_);
  require(!request.index || finance::conventions_of(*request.index).is_overnight(),
          "{}: this index discounts, so it must be an overnight one", section.place("index"));
  if (request.date && market_.date && request.date != market_.date)
    refuse("{}: the curve's date is {}, and the model's is {}", section.place("date"), iso(*request.date),
           iso(*market_.date));
  if (market_.date) request.date = market_.date;
  const Curve& curve =
      market_.curve.emplace(curve_from(noted(file, job_.sources), request, job_.market_lines));
  if (request.fixings) job_.sources.push_back(request.fixings->name);
  if (curve.date()) market_.date = curve.date();
  job_.warnings.insert(job_.warnings.end(), curve.warnings.begin(), curve.warnings.end());
}

void EquityMarketReader::read_chain(AssetKeys& keys, Asset& asset) {
  const Source file = laid_out(keys.files.source("calibrate"), top_, "calibrate").value_or(Source());
  const ChainRequest request{asset.name, market_.date,
                             asset.spot != 0 ? std::optional(asset.spot) : std::nullopt};
  const ChainFile& read =
      keys.chain.emplace(read_option_chain(noted(file, job_.sources), request, job_.market_lines));
  if (!read.spot)
    refuse("{}: {} does not give the spot, so give it here", keys.table.place(), file.name.string());
  require(
      keys.table.has("calibrate") || request.spot ||
          std::ranges::count(market_.assets, *read.spot, &Asset::spot) == 0,
      "{}: {} gives '{}' the same spot as another asset, so it seems to have only one underlying; give each "
      "asset its own 'calibrate'",
      keys.table.place(), file.name.string(), asset.name);
  asset.spot = *read.spot;
  if (read.date) market_.date = read.date;
  for (const std::string& warning : read.warnings) job_.warnings.push_back(asset_prefix(asset) + warning);
}

void EquityMarketReader::take_rates_from_chains() {
  const bool has_own = model_.has("rate") || market_.curve;
  const auto terms = [](const CurveQuote& quote) { return std::pair(quote.tenor, quote.rate); };
  const std::vector<CurveQuote>* taken = nullptr;
  for (const AssetKeys& keys : keys_) {
    if (!keys.chain || keys.chain->zero_rates.empty()) continue;
    const std::vector<CurveQuote>& rates = keys.chain->zero_rates;
    const std::string place = keys.files.place("calibrate");
    if (has_own) {
      job_.warnings.push_back(fmt::format("{}: the file's zero rates are not used, since the job has {}",
                                          place, model_.has("rate") ? "a rate" : "a [curve]"));
      continue;
    }
    require(taken == nullptr || std::ranges::equal(*taken, rates, {}, terms, terms),
            "{}: this file's zero rates differ from an earlier asset's; give rate in [model], or a [curve]",
            place);
    taken = &rates;
    market_.curve = located(place, [&] { return Curve::from_par_yields(rates, market_.date); });
  }
  if (has_own || taken != nullptr) return;
  const auto saved =
      std::ranges::find_if(keys_, [](const AssetKeys& keys) { return keys.files.has("file"); });
  require(saved != keys_.end(), "{}: [model] needs 'rate', or the job a [curve]", model_.place());
  load_saved_rates(saved->files.source("file").value_or(Source()), market_);
}

void EquityMarketReader::read_dividends(const TomlTable& table, Asset& asset) const {
  if (table.holds_pairs("dividend")) {
    asset.dividend_curve = read_dividend_curve(table, market_.date);
  } else {
    asset.dividend = table.number("dividend").value_or(0);
  }
  GroupedWarnings notes("dividend");
  std::map<double, double> amounts;
  for (const TomlTable::Pair& dividend : table.pairs("dividends", time_keys, split("amount"))) {
    located(dividend.place, [&] {
      const Moment moment = read_moment("a dividend's date", dividend.first, market_.date);
      const double amount = read_amount("a dividend's amount", dividend.second, ".");
      require(amount >= 0, "a dividend is {}; it must not be negative", amount);
      if (moment.time <= 0) {
        notes.add(moment.text(), "not after today, so the spot has dropped already");
        return;
      }
      if (amounts.contains(moment.time)) notes.add(moment.text(), "added to another of the same date");
      amounts[moment.time] += amount;
    });
  }
  for (const auto& [time, amount] : amounts) asset.dividends.push_back({time, amount});
  std::vector<std::string> lines;
  notes.append_to(lines);
  for (const std::string& line : lines) job_.warnings.push_back(asset_prefix(asset) + line);
}

void EquityMarketReader::load_saved_model(const AssetKeys& keys, Asset& asset) {
  const Source file = keys.files.source("file").value_or(Source());
  load_asset_model(noted(file, job_.sources), market_, asset, job_.warnings);
  // A type that the asset only inherits is for those that do not bring their own.
  const bool has_type = keys.table.has("type") || keys.files.has("type");
  require(!has_type || keys.kind == static_cast<EquityModelKind>(asset.dynamics.index()),
          "{}: the saved model is of the type {}; write that, or leave the type out",
          keys.files.place("file"), equity_model_types.at(asset.dynamics.index()));
}

std::optional<EquityModel> EquityMarketReader::plain_model() const {
  const Asset& asset = market_.assets[0];
  if (!in_model_ || market_.curve || has_any(model_, split("date dividends calibrate file")) ||
      !asset.dividend_curve.empty())
    return std::nullopt;
  if (const auto* heston = std::get_if<HestonVariance>(&asset.dynamics)) {
    const auto [v0, kappa, theta, xi, rho] = *heston;
    return Heston{asset.spot, market_.rate, asset.dividend, v0, kappa, theta, xi, rho};
  }
  return BlackScholes{asset.spot, market_.rate, asset.dividend,
                      std::get<ConstantVolatility>(asset.dynamics).volatility};
}

BookMarket EquityMarketReader::book_market() const {
  BookMarket market{.shares = {}, .in_model = in_model_, .date = market_.date};
  for (const Asset& asset : market_.assets) market.shares.push_back({asset.name, asset.spot});
  model_.read("calendar", market.calendar, parse_calendar);
  require(market.date || !market.calendar, "{}: a calendar needs today's date; give date in [model]",
          model_.place("calendar"));
  const auto add_closes = [&](const TomlTable& table, std::span<BookMarket::Share> shares) {
    const std::optional<Source> file = laid_out(table.source("closes"), top_, "closes");
    if (!file) return;
    require(market.date.has_value(), "{}: closes need today's date; give date in [model]",
            table.place("closes"));
    read_closes(noted(*file, job_.sources), shares);
  };
  add_closes(model_, market.shares);
  for (std::size_t k = 0; k < keys_.size() && !in_model_; ++k)
    add_closes(keys_[k].table, {&market.shares[k], 1});
  return market;
}

EquityMarket EquityMarketReader::calibrated(int threads) && {
  // The name of an asset in [model] only picks among the rows of files.
  if (in_model_) market_.assets[0].name.clear();
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    const AssetKeys& keys = keys_[k];
    if (!keys.chain || !keys.kind) continue;
    const std::string prefix = asset_prefix(market_.assets[k]);
    AssetCalibration fitted = located(keys.files.place("calibrate"), [&] {
      return calibrate(market_, static_cast<int>(k), keys.chain->chain, *keys.kind, threads);
    });
    market_.assets[k] = std::move(fitted.asset);
    job_.calibration_seconds += fitted.seconds;
    for (const std::string& warning : fitted.warnings) job_.warnings.push_back(prefix + warning);
  }
  return std::move(market_);
}

}  // namespace gridstride::io
