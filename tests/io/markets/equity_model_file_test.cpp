#include <gtest/gtest.h>

#include "gridstride/files.hpp"
#include "io/markets/equity_model_file.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride::testing {
namespace {

/// The numbers are awkward ones, which only an exact format keeps.
EquityMarket market_to_save() {
  LocalVolatility::Slice slice{.end = 1, .first = -1.0 / 3, .spacing = 1.0 / 49};
  for (int k = 0; k < LocalVolatility::nodes; ++k) slice.volatilities.push_back(0.3 - (k / 301.0));
  const SurfaceFit fit{
      .quotes = {{0.5, 90, 0.25, 0.2501, 0.7}, {1, 90, 0.24, 0.2399, 0.7}, {1, 110, 0.2, 0.2, 0.3}},
      .left_out = {{1, 100, "stale"}}};
  return {.assets =
              {{.name = "A",
                .spot = 100,
                .dividend = 0.01,
                .dividend_curve = {{1, 1.0 / 300}},
                .dividends = {{0.5, 2}},
                .dynamics = LocalVolatility{{slice}},
                .fit = fit},
               {.name = "B", .spot = 50, .dynamics = ConstantVolatility{0.2}},
               {.name = "C", .spot = 70, .dynamics = HestonVariance{0.04, 1.5, 0.05, 0.6, -0.7}, .fit = fit}},
          .rate = 0.03,
          .correlation = {0.5},
          .date = std::chrono::year(2025) / 2 / 10};
}

Asset load_saved_asset(const std::string& text, Asset asset, double rate = 0.03) {
  io::Source source("model.json");
  source.text = text;
  EquityMarket market{.rate = rate};
  std::vector<std::string> warnings;
  io::load_asset_model(source, market, asset, warnings);
  return asset;
}

TEST(EquityModelFile, GivesBackEveryFittedAsset) {
  const EquityMarket saved = market_to_save();
  const Folder folder;
  save_model(folder.path() / "model.json", saved);
  EquityMarket market{.assets = {{.name = "A"}, {.name = "C"}}, .rate = 0.03};
  std::vector<std::string> warnings;
  for (const int asset : {0, 1}) load_model(folder.path() / "model.json", market, asset, warnings);
  EXPECT_THAT(warnings, ::testing::IsEmpty());
  EXPECT_EQ(market.date, saved.date);
  EXPECT_EQ(std::get<LocalVolatility>(market.assets[0].dynamics).slices[0].volatilities,
            std::get<LocalVolatility>(saved.assets[0].dynamics).slices[0].volatilities);
  EXPECT_EQ(io::equity_model_text(market), io::equity_model_text(saved));
  EXPECT_THAT([&] { load_model(folder.path() / "model.json", market, 2, warnings); }, Refuses("position 2"));
  EXPECT_THAT([&] { io::equity_model_text({.assets = {saved.assets[1]}}); }, Refuses("calibrated"));
}

TEST(EquityModelFile, KeepsALocalVolatilityAtEachPriceWhenTheSpotMoves) {
  const std::string text = io::equity_model_text(market_to_save());
  // After the dividend, a node's price is the forward times the exponential of its log-moneyness.
  const auto first_price = [&](double spot) {
    const Asset asset = load_saved_asset(text, {.name = "A", .spot = spot});
    const double carry = 0.03 - 0.01 - (1.0 / 300);
    const double forward = (asset.spot - (2 * std::exp(-carry / 2))) * std::exp(carry);
    return forward * std::exp(std::get<LocalVolatility>(asset.dynamics).slices[0].first);
  };
  EXPECT_EQ(load_saved_asset(text, {.name = "A", .spot = 93}).spot, 93);
  EXPECT_NEAR(first_price(93), first_price(0), 1e-12);
  EXPECT_THAT([&] { first_price(1); }, Refuses("model.json", "cash dividends"));
}

TEST(EquityModelFile, RefusesAnotherMarket) {
  const std::string text = io::equity_model_text(market_to_save());
  EXPECT_THAT([&] { load_saved_asset(text, {.name = "B"}); }, Refuses("no model of 'B'", "'A', 'C'"));
  EXPECT_THAT([&] { load_saved_asset(text, {}); }, Refuses("give the asset one of those names"));
  EXPECT_THAT([&] { load_saved_asset(text, {.name = "A"}, 0.031); }, Refuses("was 0.03,", "is 0.031"));
  EXPECT_THAT([&] { load_saved_asset(text, {.name = "A", .dividend = 0.02}); }, Refuses("other dividends"));
  EXPECT_THAT([&] { load_saved_asset(text, {.name = "A", .dividends = {{0.5, 3}}}); },
              Refuses("other dividends"));
  EXPECT_EQ(load_saved_asset(text, {.name = "A", .dividends = {{0.5, 2}}}).dividend, 0.01);
}

TEST(EquityModelFile, RefusesADamagedFile) {
  const std::string text = io::equity_model_text(market_to_save());
  const auto load_with = [&](const char* place, const io::Json& value) {
    return [=] {
      io::Json file = io::Json::parse(text);
      file[io::Json::json_pointer(place)] = value;
      load_saved_asset(file.dump(), {.name = "A"});
    };
  };
  EXPECT_THAT(load_with("/version", 2), Refuses("model.json", "version is 2", "upgrade"));
  EXPECT_THAT(load_with("/format", "gridstride-lmm"), Refuses("not an equity model"));
  EXPECT_THAT(load_with("/assets", 1), Refuses("'assets' is not a list"));
  EXPECT_THAT(load_with("/assets/0/spot", -1), Refuses("spot"));
  EXPECT_THAT(load_with("/assets/0/model/type", "sabr"), Refuses("'sabr'"));
  EXPECT_THAT(load_with("/assets/0/model/slices/0/volatilities/32", 0.2), Refuses("32 nodes"));
  EXPECT_THAT(load_with("/assets/0/quotes/2/strike", 80), Refuses("in order"));
  EXPECT_THAT(load_with("/assets/0/quotes/0/market", 0), Refuses("out of range"));
  EXPECT_THAT(load_with("/assets/0/discounts", io::Json::array()), Refuses("each expiry"));
  check_property(
      [&] {
        const std::string cut = text.substr(0, *rc::gen::inRange<std::size_t>(0, text.size() - 1));
        RC_ASSERT_THROWS_AS(load_saved_asset(cut, {.name = "A"}), InputError);
      },
      40);
}

}  // namespace
}  // namespace gridstride::testing
