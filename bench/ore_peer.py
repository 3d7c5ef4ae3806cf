"""Runs ORE on a market that gridstride reads too: smooth discount factors, and one normal volatility for all options.

ORE is the package open-source-risk-engine. Run as a program, this file runs it in the folder given.
"""

import csv
import math
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

TENORS = ("1M", "3M", "6M", "1Y", "2Y", "3Y", "4Y", "5Y", "7Y", "10Y", "12Y", "15Y", "20Y", "25Y", "30Y", "40Y", "50Y")
OPTION_TERMS = ("1Y", "2Y", "5Y", "10Y", "20Y", "30Y")
VOLATILITY = 0.008
# Each currency has its indices, with the one that discounts first.
INDICES = {"EUR": ("EUR-ESTER", "EUR-EURIBOR-3M", "EUR-EURIBOR-6M"), "USD": ("USD-SOFR",), "GBP": ("GBP-SONIA",)}


def tag(name: str, /, *inside: str, **attributes: str) -> str:
    return f"<{name}{''.join(f' {key}={value!r}' for key, value in attributes.items())}>{''.join(inside)}</{name}>"


def tags(**texts: str) -> str:
    return "".join(tag(name, text) for name, text in texts.items())


def parameters(**texts: str) -> str:
    return "".join(tag("Parameter", text, name=name) for name, text in texts.items())


def engine(product: str, model: str, name: str, for_model: str = "", for_engine: str = "") -> str:
    return tag(
        "Product", tags(Model=model, ModelParameters=for_model, Engine=name, EngineParameters=for_engine), type=product
    )


# Bermudans are valued on a grid in a one-factor Gaussian model, fitted to co-terminals at their strike.
GAUSSIAN = (
    "LGM",
    "Grid",
    parameters(
        Calibration="Bootstrap", CalibrationStrategy="CoterminalDealStrike", Reversion="0", ReversionType="HullWhite"
    )
    + parameters(Volatility="0.01", VolatilityType="Hagan", ShiftHorizon="0.5", Tolerance="0.01"),
    parameters(sy="5", ny="30", sx="5", nx="30"),
)
ENGINES = tag(
    "PricingEngines",
    engine("Swap", "DiscountedCashflows", "DiscountingSwapEngine"),
    engine("ForwardRateAgreement", "DiscountedCashflows", "DiscountingSwapEngine"),
    engine("EuropeanSwaption", "BlackBachelier", "BlackBachelierSwaptionEngine"),
    engine("EuropeanSwaption_NonStandard", *GAUSSIAN),
    engine("BermudanSwaption", *GAUSSIAN),
    engine("BermudanSwaption_NonStandard", *GAUSSIAN),
    engine("CapFloor", "IborCapModel", "IborCapEngine"),
    engine("CapFlooredIborLeg", "BlackOrBachelier", "BlackIborCouponPricer"),
    engine("CapFlooredOvernightIndexedCouponLeg", "BlackOrBachelier", "BlackOvernightIndexedCouponPricer"),
)


@dataclass(frozen=True)
class Market:
    today: date
    currency: str

    @property
    def indices(self) -> tuple[str, ...]:
        return INDICES[self.currency]

    def discounts(self, index: str) -> dict[str, float]:
        """Returns an index's discount factors by their keys. Its rates rise with time, and with its term."""
        found = {}
        for tenor in TENORS:
            days = round(int(tenor[:-1]) * (365.25 if tenor[-1] == "Y" else 30.4))
            rate = 0.02 + 0.002 * self.indices.index(index) + 0.01 * (1 - math.exp(-days / 3000))
            found[f"DISCOUNT/RATE/{self.currency}/{index}/{self.today + timedelta(days)}"] = math.exp(
                -rate * days / 365
            )
        return found

    def write(self, folder: Path) -> None:
        """Writes market.txt and fixings.txt, and ORE's configuration for them."""
        quotes = {key: value for index in self.indices for key, value in self.discounts(index).items()}
        for expiry in OPTION_TERMS:
            quotes |= {f"SWAPTION/RATE_NVOL/{self.currency}/{expiry}/{tenor}/ATM": VOLATILITY for tenor in OPTION_TERMS}
            for term in ("1D", "3M", "6M")[: len(self.indices)]:
                quotes |= {
                    f"CAPFLOOR/RATE_NVOL/{self.currency}/{expiry}/{term}/0/0/{at}": VOLATILITY for at in (0.02, 0.04)
                }
        (folder / "market.txt").write_text("".join(f"{self.today} {key} {value!r}\n" for key, value in quotes.items()))
        past = [day for day in (self.today - timedelta(back) for back in range(400, 0, -1)) if day.weekday() < 5]
        fixings = (f"{day} {index} {0.02 + 1e-4 * day.day:.4f}\n" for index in self.indices for day in past)
        (folder / "fixings.txt").write_text("".join(fixings))
        files = {"curves": self.curves(), "conventions": self.conventions(), "today": self.todays_market()}
        files |= {"engines": ENGINES, "simulation": self.simulation(), "sensitivity": self.sensitivity()}
        for name, text in files.items():
            (folder / f"{name}.xml").write_text(text)

    def conventions(self, *others: str) -> str:
        swap = tags(Id="swap", FixedCalendar=self.currency, FixedFrequency="Annual", FixedConvention="MF")
        swap += tags(FixedDayCounter="30/360", Index=self.indices[-1])
        return tag(
            "Conventions",
            tag("Swap", swap),
            *(tag("SwapIndex", tags(Id=f"{self.currency}-CMS-{tenor}", Conventions="swap")) for tenor in ("1Y", "30Y")),
            *others,
        )

    def curves(self, *others: str) -> str:
        def curve(index: str) -> str:
            direct = tags(Type="Discount", Quotes="".join(tag("Quote", key) for key in self.discounts(index)))
            names = tags(CurveId=index, CurveDescription="", Currency=self.currency, DiscountCurve="")
            shape = tags(InterpolationVariable="Discount", InterpolationMethod="LogLinear", YieldCurveDayCounter="A365")
            return tag("YieldCurve", names, tag("Segments", tag("Direct", direct)), shape)

        terms = ",".join(OPTION_TERMS)
        common = tags(
            CurveId="flat", CurveDescription="", VolatilityType="Normal", Extrapolation="Flat", DayCounter="A365"
        )
        common += tags(Calendar=self.currency, BusinessDayConvention="Following")
        swaptions = tags(Dimension="ATM", OptionTenors=terms, SwapTenors=terms)
        swaptions += tags(ShortSwapIndexBase=f"{self.currency}-CMS-1Y", SwapIndexBase=f"{self.currency}-CMS-30Y")
        caps = tags(
            IncludeAtm="false", Tenors=terms, Strikes="0.02,0.04", Index=self.indices[0], RateComputationPeriod="3M"
        )
        caps += tags(DiscountCurve=self.curve_id(self.indices[0]), InputType="OptionletVolatilities")
        return tag(
            "CurveConfiguration",
            tag("YieldCurves", *map(curve, self.indices)),
            tag("SwaptionVolatilities", tag("SwaptionVolatility", common, swaptions)),
            tag("CapFloorVolatilities", tag("CapFloorVolatility", common, caps)),
            *others,
        )

    def curve_id(self, index: str) -> str:
        return f"Yield/{self.currency}/{index}"

    def todays_market(self, **others: str) -> str:
        currency, overnight = self.currency, self.indices[0]
        parts = {
            "DiscountingCurves": tag("DiscountingCurve", self.curve_id(overnight), currency=currency),
            "IndexForwardingCurves": "".join(tag("Index", self.curve_id(index), name=index) for index in self.indices),
            "SwapIndexCurves": "".join(
                tag("SwapIndex", tags(Discounting=overnight), name=f"{currency}-CMS-{tenor}") for tenor in ("1Y", "30Y")
            ),
            "SwaptionVolatilities": tag("SwaptionVolatility", f"SwaptionVolatility/{currency}/flat", key=currency),
            "CapFloorVolatilities": tag("CapFloorVolatility", f"CapFloorVolatility/{currency}/flat", key=currency),
            **others,
        }
        configuration = tag("Configuration", *(tag(f"{name}Id", "default") for name in parts), id="default")
        return tag("TodaysMarket", configuration, *(tag(name, text, id="default") for name, text in parts.items()))

    def simulation(self) -> str:
        grid = tag("Configuration", tags(Tenors=",".join(TENORS), Interpolation="LogLinear", Extrapolation="Y"))
        market = tags(BaseCurrency=self.currency, Currencies=tags(Currency=self.currency), YieldCurves=grid)
        return tag(
            "Simulation", tag("Market", market, tag("Indices", *(tag("Index", index) for index in self.indices)))
        )

    def sensitivity(self) -> str:
        """Each zero rate is bumped one way, with no gammas and no conversion to par rates, ORE's least work."""
        shifts = tags(ShiftType="Absolute", ShiftSize="0.0001", ShiftScheme="Forward", ShiftTenors=",".join(TENORS))
        return tag(
            "SensitivityAnalysis",
            tag("DiscountCurves", tag("DiscountCurve", shifts, ccy=self.currency)),
            tag("IndexCurves", *(tag("IndexCurve", shifts, index=index) for index in self.indices)),
            tags(ComputeGamma="false"),
        )

    def run(self, folder: Path, portfolio: Path, analytics: str) -> tuple[float, float]:
        """Runs ORE, whose reports go in the folder ore. Returns the wall and CPU seconds, without its start-up."""
        setup = parameters(asofDate=str(self.today), inputPath=".", outputPath="ore", logFile="log.txt", logMask="1")
        setup += parameters(marketDataFile="market.txt", fixingDataFile="fixings.txt", implyTodaysFixings="Y")
        setup += parameters(
            curveConfigFile="curves.xml", conventionsFile="conventions.xml", marketConfigFile="today.xml"
        )
        setup += parameters(pricingEnginesFile="engines.xml", portfolioFile=os.path.relpath(portfolio, folder))
        setup += parameters(observationModel="Disable", continueOnError="true", buildFailedTrades="false")
        (folder / "ore.xml").write_text(tag("ORE", tags(Setup=setup, Analytics=analytics)))
        shutil.rmtree(folder / "ore", ignore_errors=True)
        done = subprocess.run([sys.executable, __file__], cwd=folder, capture_output=True, text=True, check=True)
        seconds, cpu_seconds = map(float, done.stdout.split()[-2:])
        return seconds, cpu_seconds

    def values(self, folder: Path, portfolio: Path, with_risk: bool = False) -> tuple[dict[str, float], float]:
        """Returns the value of each trade that ORE can build, and the seconds of its run, without its start-up."""
        analytics = tag(
            "Analytic", parameters(active="Y", baseCurrency=self.currency, outputFileName="npv.csv"), type="npv"
        )
        if with_risk:
            risk = parameters(active="Y", marketConfigFile="simulation.xml", sensitivityConfigFile="sensitivity.xml")
            risk += parameters(
                pricingEnginesFile="engines.xml", sensitivityOutputFile="risk.csv", outputSensitivityThreshold="0"
            )
            analytics += tag("Analytic", risk, type="sensitivity")
        seconds, _ = self.run(folder, portfolio, analytics)
        with (folder / "ore/npv.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["NPV"] != "#N/A"]
        return {row["#TradeId"]: float(row["NPV"]) for row in rows}, seconds


if __name__ == "__main__":
    import time

    import ORE

    settings = ORE.Parameters()
    settings.fromFile("ore.xml")
    began, cpu_began = time.perf_counter(), time.process_time()
    ORE.OREApp(settings, False).run()
    print(time.perf_counter() - began, time.process_time() - cpu_began)
