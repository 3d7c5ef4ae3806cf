/// Files of smiles and caps, and curves that are given by other means than swaps.
#include "support/checks.hpp"
#include "support/folder.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::UnorderedElementsAre;

VolatilityQuotes quotes_in(const std::string& text,
                           const Curve& curve = Curve::from_overnight_swaps(Index::sofr, testing::today,
                                                                            testing::swap_rates())) {
  std::vector<std::string> warnings;
  return read_volatilities(testing::Folder().write("vols.csv", text), curve, warnings);
}

TEST(CubeFile, EachLayoutGivesTheSameSmile) {
  for (const char* text : {
           "expiry,tenor,offset (bp),vol (bp)\n1Y,5Y,-100,88\n1Y,5Y,0,90\n1Y,5Y,100,95\n",
           "Normal vols in bp\nExpiry;Tenor;-100bp;ATM;+100bp\n1Y;5Y;88;90;95\n",
           "Normal vols in bp\nExpiry,Tenor,-100bp,ATM,+100bp\n1Y,5Y,-2,90,5\n",
           "20250210 SWAPTION/RATE_NVOL/USD/SOFR/1Y/5Y/ATM 0.009\n20250210 "
           "SWAPTION/RATE_NVOL/USD/SOFR/1Y/5Y/Smile/-0.01 0.0088\n"
           "20250210 SWAPTION/RATE_NVOL/USD/SOFR/1Y/5Y/Smile/0.01 0.0095\n",
       }) {
    EXPECT_THAT(quotes_in(text).swaptions, UnorderedElementsAre(FieldsAre(1, 5, DoubleEq(0.0088), -0.01),
                                                                FieldsAre(1, 5, DoubleEq(0.009), 0),
                                                                FieldsAre(1, 5, DoubleEq(0.0095), 0.01)))
        << text;
  }
}

TEST(CubeFile, EachLayoutGivesTheSameCaps) {
  using ::testing::_;
  for (const char* text : {
           "Cap volatilities in bp\nmaturity,2%,4%\n5Y,88,95\n",
           "maturity,strike (%),vol (bp)\n5Y,2,88\n5Y,4,95\n",
           "20250210 CAPFLOOR/RATE_NVOL/USD/SOFR/5Y/1D/0/0/0.02 0.0088\n20250210 "
           "CAPFLOOR/RATE_NVOL/USD/SOFR/5Y/1D/0/0/0.04 0.0095\n",
       })
    EXPECT_THAT(quotes_in(text).caps,
                ElementsAre(FieldsAre(5, 0.02, DoubleEq(0.0088), _), FieldsAre(5, 0.04, DoubleEq(0.0095), _)))
        << text;
}

TEST(CubeFile, OresEuroSwaptionsAreOnEuriborWhereThereIsSuchACurve) {
  const std::string line = "20250210 SWAPTION/RATE_NVOL/EUR/1Y/5Y/ATM 0.009\n";
  const testing::EuroQuotes euro;
  EXPECT_EQ(quotes_in(line, euro.curve()).swaption_index, Index::euribor_6m);
  EXPECT_EQ(quotes_in(line, Curve::from_overnight_swaps(Index::estr, testing::today, euro.overnight))
                .swaption_index,
            Index::estr);
}

TEST(CurveFile, ZeroRatesAndDiscountFactorsAreTheCurveItself) {
  const auto in_two_years = [](const char* text) {
    return read_curve(testing::Folder().write("curve.csv", text), testing::today, Index::sonia).discount(2);
  };
  EXPECT_NEAR(in_two_years("date,discount factor\n2025-02-10,1\n2026-02-10,0.96\n2027-02-10,0.93\n"), 0.93,
              1e-14);
  EXPECT_NEAR(in_two_years("20250210 DISCOUNT/RATE/GBP/GBP-SONIA/2027-02-10 0.93\n"), 0.93, 1e-14);
  EXPECT_NEAR(in_two_years("Zero rates, annually compounded\ntenor,zero rate\n2Y,4%\n"), 1 / (1.04 * 1.04),
              1e-14);
  EXPECT_NEAR(in_two_years("tenor,zero rate (continuous)\n2Y,4%\n"), std::exp(-0.08), 1e-14);
  EXPECT_NEAR(in_two_years("20250210 ZERO/RATE/GBP/GBP-SONIA/A365/2Y 0.04\n"), std::exp(-0.08), 1e-14);
}

TEST(CurveFile, AProjectionOfDiscountFactorsNeedsNoFixings) {
  const char* text =
      "20250210 DISCOUNT/RATE/EUR/EUR-ESTER/2Y 0.96\n20250210 DISCOUNT/RATE/EUR/EUR-EURIBOR-6M/2Y 0.95\n";
  const Curve curve =
      read_curve(testing::Folder().write("curve.csv", text), testing::today, Index::euribor_6m);
  EXPECT_NEAR(curve.projections().at(0).discount(2), 0.95, 1e-14);
}

TEST(SavedModel, KeepsItsSmileAndItsCaps) {
  VolatilityQuotes quotes = testing::cube_quotes();
  quotes.caps = {{2, 0.04, 0.009}, {3, {}, 0.0095}};
  const LiborMarketModel model = calibrate(testing::dated_model(), quotes).model;
  const testing::Folder folder;
  save_model(folder.path() / "model.json", model);
  const std::vector<Trade> book{{.type = TradeType::bermudan, .expiry = 1, .tenor = 3, .strike = 0.05},
                                {.type = TradeType::cap, .tenor = 3, .strike = 0.03}};
  Context context = Context::cpu(1);
  const auto priced = [&](const LiborMarketModel& with) {
    return price(context, with, book, {.paths = 64, .training_paths = 64});
  };
  const PriceResult loaded =
      priced(load_model(folder.path() / "model.json",
                        Curve::from_overnight_swaps(Index::sofr, testing::today, testing::swap_rates())));
  EXPECT_EQ(loaded.price, priced(model).price);
  EXPECT_EQ(testing::values_of(loaded.greeks.vol_quotes),
            testing::values_of(priced(model).greeks.vol_quotes));
}

}  // namespace
}  // namespace gridstride
