/// ORE's market files.
#include "gridstride/files.hpp"
#include "support/checks.hpp"
#include "support/folder.hpp"

namespace gridstride {
namespace {

using namespace std::chrono;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using testing::Refuses;

const std::string ore_market = R"(#datumDate,datumId,datumValue
10-02-2025,MM/RATE/USD/SOFR/0D/1D,.0435
10-02-2025 OI_FUTURE/PRICE/USD/2025-03/XCME:SRA/3M 95.6
10-02-2025;OI_FUTURE/PRICE/USD/2025-06/XCME:SRA/3M;95.75
10-02-2025,OI_FUTURE/PRICE/USD/2025-04/XCBT:FF/1M,90
10-02-2025,IR_SWAP/RATE/USD/SOFR/20250618/1D/20250730,0.041
  #10-02-2025,IR_SWAP/RATE/USD/SOFR/0D/1D/1Y,0.09
10-02-2025,IR_SWAP/RATE/USD/SOFR-3M/0D/1D/3Y,0.09
10-02-2025,IR_SWAP/RATE/USD/2D/1D/4Y,0.09
10-02-2025, IR_SWAP/RATE/USD/SOFR/0D/1D/5Y	0.04
07-02-2025,IR_SWAP/RATE/USD/SOFR/0D/1D/7Y,0.09
10-02-2025,FX/RATE/EUR/USD,1.03
10-02-2025,SWAPTION/RATE_NVOL/USD/SOFR/1Y/2Y/ATM,0.009
10-02-2025,SWAPTION/RATE_NVOL/USD/SOFR-3M/2Y/2Y/ATM,0.02
)";

PriceJob ore_job(const std::string& market) {
  const testing::Folder folder;
  folder.write("market.txt", market);
  return read_model_job(
      folder.write("job.toml", "[curve]\nfile = 'market.txt'\n[model]\ncalibrate = 'market.txt'\n"));
}

TEST(OreFile, GivesDepositsFuturesAndSwapsAsItsLoaderReadsThem) {
  const PriceJob job = ore_job(ore_market);
  const Curve& curve = job.model.curve.value();  // NOLINT(*-unchecked-optional-access)
  std::vector<std::string> labels;
  for (const Curve::Pillar& pillar : curve.pillars()) labels.push_back(pillar.label);
  EXPECT_THAT(labels, ElementsAre("ON", "3M future 2025-06", "2025-06-18 to 2025-07-30", "5Y"));
  const auto rate = [&](Date start, Date end) {
    const auto day = [](Date date) {
      return static_cast<double>((sys_days(date) - sys_days(2025y / 2 / 10)).count());
    };
    return ((curve.discount(day(start) / 365) / curve.discount(day(end) / 365)) - 1) * 360 /
           (day(end) - day(start));
  };
  EXPECT_NEAR(rate(2025y / 2 / 10, 2025y / 2 / 11), 0.0435, 1e-12);
  EXPECT_NEAR(rate(2025y / 3 / 19, 2025y / 6 / 18), 0.0425, 1e-12);
  EXPECT_NEAR(rate(2025y / 6 / 18, 2025y / 7 / 30), 0.041, 1e-12);
  EXPECT_THAT(job.model.calibration.value_or(Calibration{}).quotes, ElementsAre(FieldsAre(1, 2, 0.009, 0)));
}

TEST(OreFile, SaysWhatBecameOfEachKindOfLine) {
  const PriceJob job = ore_job(ore_market);
  using ::testing::_;
  EXPECT_THAT(job.market_lines,
              ElementsAre(FieldsAre(_, "FX/RATE", 0, 1), FieldsAre(_, "IR_SWAP/RATE", 2, 3),
                          FieldsAre(_, "MM/RATE", 1, 0), FieldsAre(_, "OI_FUTURE/PRICE", 1, 2),
                          FieldsAre(_, "SWAPTION/RATE_NVOL", 1, 1)));
  EXPECT_THAT(job.warnings, ElementsAre(HasSubstr("XCBT:FF"), HasSubstr("3M future 2025-03")));
}

TEST(OreFile, RefusesALineThatItCannotRead) {
  const auto with = [](const std::string& line) { return [=] { ore_job(ore_market + line); }; };
  EXPECT_THAT(with("10-02-2025,IR_SWAP/RATE/USD/SOFR/0D/1D/2Y,#N/A"), Refuses("market.txt:15", "#N/A"));
  EXPECT_THAT(with("10-02-2025,IR_SWAP/RATE/USD/SOFR/0D/1D/2Y,0.03,0.04"), Refuses("market.txt:15"));
  EXPECT_THAT(with("10-02-2025,IR_SWAP/RATE/USD/SOFR/0D/1D/5Y,0.05"), Refuses("another rate"));
  EXPECT_THAT(with("10-02-2025,OI_FUTURE/PRICE/USD/2025-09/XCME:SRA/3M,0.959"), Refuses("future's price"));
  for (const char* other : {"XCME:BSB/3M,95.9", "CME/3M,0.959"}) {
    EXPECT_THAT(ore_job(ore_market + "10-02-2025,OI_FUTURE/PRICE/USD/2025-09/" + other).warnings,
                ::testing::Contains(HasSubstr("2025-09")))
        << other;
  }
  EXPECT_THAT([] { ore_job("IR_SWAP/RATE/USD/SOFR/0D/1D/2Y,0.04\n" + ore_market); }, Refuses("market.txt:1"));
  EXPECT_THAT([] { ore_job("02/10/2025,IR_SWAP/RATE/USD/SOFR/0D/1D/2Y,0.04\n"); }, Refuses("month first"));
}

}  // namespace
}  // namespace gridstride
