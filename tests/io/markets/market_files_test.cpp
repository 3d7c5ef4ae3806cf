/// Overnight-swap quotes, swaption volatilities, fixings and saved models.
#include "support/checks.hpp"
#include "support/folder.hpp"
#include "support/market.hpp"

namespace gridstride {
namespace {

using namespace testing;
using namespace std::chrono;

const Curve sofr =
    Curve::from_overnight_swaps(Index::sofr, today, std::vector<CurveQuote>{{14.0 / 365, 0.043}, {5, 0.04}});

Curve curve_from(const std::string& text, std::optional<Date> date = today,
                 std::optional<Index> index = Index::sofr) {
  return read_curve(Folder().write("curve.csv", text), date, index);
}

std::vector<SwaptionQuote> quotes_from(const std::string& text) {
  std::vector<std::string> warnings;
  return read_swaption_quotes(Folder().write("vols.csv", text), sofr, warnings);
}

TEST(SwapQuotes, GiveOneCurveInAnyLayoutAndUnit) {
  for (const char* text :
       {"tenor,rate\n2W,0.043\n5Y,0.04\n", "5y,400bp\n2w,0.043\n",
        "tenor (months),zero rate,par rate (%)\n2W,1,4.3E+00\n60,1,4\n",
        "Swaps\n\nRate (%);Tenor\n4,3;2W\n;3Y\n4;5Y\n",
        "2025-02-10,IR_SWAP/RATE/USD/SOFR/0D/1D/5Y,0.04\n2025-02-10,IR_SWAP/RATE/USD/SOFR/2D/1D/2W,0.043\n"
        "2025-02-07,IR_SWAP/RATE/USD/SOFR/0D/1D/5Y,0.05\n2025-02-10,IR_SWAP/RATE/EUR/ESTER/2D/1D/5Y,0.02\n",
        "# market\n20250210 FX/RATE/EUR/USD 1.03\n20250210  IR_SWAP/RATE/USD/SOFR/0D/1D/5Y 0.04\n20250210 "
        "IR_SWAP/RATE/USD/SOFR/0D/1D/2W 0.043\n"}) {
    const Curve curve = curve_from(text);
    ASSERT_EQ(curve.pillars().size(), 2) << text;
    EXPECT_EQ(curve.pillars()[0].label, "2W");
    EXPECT_EQ(curve.discount(3), sofr.discount(3)) << text;
  }
}

TEST(SwapQuotes, AreNotGuessedAt) {
  EXPECT_THAT([] { curve_from("1M,0.05\n1Y,0.1%\n"); }, Refuses("curve.csv:1", "0.05%"));
  EXPECT_THAT([] { curve_from("tenor,ESTR rate\n5Y,0.04\n"); }, Refuses("no SOFR"));
  EXPECT_THAT([] { curve_from("tenor,rate\n5Y,4.0\n"); }, Refuses("curve.csv:2", "4.0%", "4.0bp"));
  EXPECT_THAT([] { curve_from("tenor,rate\n5Y,0.04\n", {}); }, Refuses("give the date"));
  EXPECT_THAT([] { curve_from("tenor,rate\n5Y,0.04\n", today, {}); }, Refuses("give the index"));
  EXPECT_THAT([] { curve_from("tenor,rate\n5Y,0.04\n60M,0.05\n"); }, Refuses("curve.csv:3", "another rate"));
  EXPECT_THAT([] { curve_from("2025-02-10,IR_SWAP/RATE/EUR/ESTER/2D/1D/5Y,0.02\n"); }, Refuses("no SOFR"));
}

TEST(Volatilities, ReadTheSameInAnyLayoutAndUnit) {
  const char* ore = R"(date,key,value
2025-02-10,SWAPTION/RATE_NVOL/USD/SOFR/5Y/10Y/ATM,0.0085
2025-02-10,SWAPTION/RATE_NVOL/USD/SOFR/6M/2Y/ATM,0.0091
2025-02-10,SWAPTION/RATE_NVOL/USD/SOFR/6M/2Y/Smile/0.01,0.01
2025-02-10,SWAPTION/RATE_NVOL/USD/6M/2Y/ATM,0.02)";
  for (const char* text :
       {",2Y,10Y\n6M,0.0091,\n5Y,,0.0085\n", "Normal vols (bp)\nExpiry;2;10\n0,5;91;\n5;n/a;85\n",
        "tenor\\expiry,6M,5Y\n2Y,91bp,\n10Y,,0.85%\n",
        "date,expiry,tenor,vol (bp)\n2025-02-10,5Y,10Y,85\n2025-02-10,6M,2Y,91\n2025-02-11,6M,2Y,99\n",
        "expiry (months) \\ tenor,2,10\n6,91bp,\n60,,85bp\n", ore}) {
    const auto quotes = quotes_from(text);
    ASSERT_EQ(quotes.size(), 2) << text;
    EXPECT_EQ(std::tuple(quotes[0].label(), quotes[0].volatility, quotes[1].label(), quotes[1].volatility),
              std::tuple("6Mx2Y", 0.0091, "5Yx10Y", 0.0085))
        << text;
  }
}

TEST(Volatilities, AreNotGuessedAt) {
  EXPECT_THAT([] { quotes_from(",2Y\n1Y,85\n"); }, Refuses("vols.csv:2", "85bp"));
  EXPECT_THAT([] { quotes_from(",2Y\n1Y,25%\n"); }, Refuses("lognormal"));
  EXPECT_THAT([] { quotes_from(",1M,1Y\n1Y,0.01,0.01\n"); }, Refuses("expiries or tenors"));
  EXPECT_THAT([] { quotes_from("2025-02-10,SWAPTION/RATE_NVOL/EUR/5Y/10Y/ATM,0.007\n"); }, Refuses("SOFR"));
}

TEST(Fixings, ReadTheSameInAnyLayoutAndUnit) {
  const std::map<Date, double> expected{{2025y / 1 / 3, 0.0431}, {2025y / 1 / 13, 0.043}};
  for (const char* text :
       {"2025-01-03,0.0431\n2025-01-13,0.043\n", "date;rate\n03/01/2025;4,31%\n13/01/2025;4,3%\n",
        "Effective Date,Rate Type,Rate "
        "(%),Volume\n01/13/2025,SOFR,4.3,2200\n01/03/2025,EFFR,4.33,90\n01/03/2025,SOFR,4.31,2400\n",
        "20250103 USD-SOFR 0.0431\n20250103 EUR-ESTER 0.029\n20250113 USD-SOFR 0.043\n"}) {
    EXPECT_EQ(read_fixings(Folder().write("fixings.csv", text), Index::sofr), expected) << text;
  }
}

TEST(SavedModel, GivesTheSamePricesAndRisks) {
  const Folder folder;
  const LiborMarketModel model = calibrate(dated_model(), swaption_quotes()).model;
  save_model(folder.path() / "model.json", model);
  Context context = Context::cpu(1);
  const auto priced = [&](const LiborMarketModel& which) {
    return price(context, which, std::vector<Trade>{{.expiry = 1, .tenor = 3}}, {.paths = 50});
  };
  const PriceResult expected = priced(model);
  const PriceResult same = priced(load_model(folder.path() / "model.json",
                                             Curve::from_overnight_swaps(Index::sofr, today, swap_rates())));
  EXPECT_EQ(same.price, expected.price);
  EXPECT_EQ(same.greeks.parallel_delta, expected.greeks.parallel_delta);
  EXPECT_EQ(same.greeks.parallel_vega, expected.greeks.parallel_vega);
  EXPECT_THAT(same.warnings, ::testing::IsEmpty());
  EXPECT_THAT(priced(load_model(folder.path() / "model.json", sofr)).warnings,
              ::testing::Contains(::testing::HasSubstr("another curve")));
}

/// As the first release writes it. Every later one must read this text as it stands.
const std::string version_1 =
    R"({"format": "gridstride-lmm", "version": 1, "index": "SOFR", "date": "2025-02-10", "periods": 0, "accrual": 1.0,
  "displacement": 0.03, "factors": 2, "correlation_decay": 0.1, "smoothing": 1.0, "times": [0.5], "times_left": [0.0, 1.0],
  "volatility": [[0.11, 0.12], [0.13, 0.14]], "quotes": [{"expiry": 1.0, "tenor": 1.0, "market": 0.009, "model": 0.0089}],
  "discounts": [1.0, 0.96, 0.92, 0.88]})";

LiborMarketModel loaded(std::string text, const std::string& old = "", const std::string& fresh = "") {
  return load_model(Folder().write("model.json", text.replace(text.find(old), old.size(), fresh)), sofr);
}

TEST(SavedModel, OfVersion1OpensWhole) {
  const LiborMarketModel model = loaded(version_1);
  const Calibration fit = model.calibration.value_or(Calibration{});
  EXPECT_EQ(
      std::tuple(model.periods, model.accrual[0], model.displacement, model.factors, model.correlation_decay),
      std::tuple(0, 1, 0.03, 2, 0.1));
  EXPECT_EQ(std::tuple(fit.date, fit.times[0], fit.times_left[1], fit.volatility[1][0],
                       fit.quotes[0].volatility, fit.fitted[0], fit.discounts[3]),
            std::tuple(today, 0.5, 1, 0.13, 0.009, 0.0089, 0.88));
}

TEST(SavedModel, ThatIsDamagedOrNewerIsRefused) {
  EXPECT_THAT([] { loaded(version_1, "\"version\": 1", "\"version\": 3"); }, Refuses("version is 3"));
  EXPECT_THAT([] { loaded(version_1, "[0.13, 0.14]", "[0.13]"); }, Refuses("model.json", "column"));
  EXPECT_THAT([] { loaded(version_1, "\"tenor\": 1.0", "\"tenor\": 5.0"); }, Refuses("outside its grid"));
  EXPECT_THAT([] { loaded(version_1, "SOFR", "ESTR"); }, Refuses("index"));
  EXPECT_THAT([] { loaded(version_1.substr(0, 200)); }, Refuses("not a whole"));
  EXPECT_THAT([] { loaded(std::string(100'000, '[')); }, Refuses("nested"));
}

}  // namespace
}  // namespace gridstride
