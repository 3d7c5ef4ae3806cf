"""Runs ORE's scripted trade, with its adjoint, on the Black-Scholes autocallable of script.cpp.

ORE makes one forward and one reverse pass over its computation graph. It then reads each shifted scenario's price from
those derivatives, with no more paths. It gives no gammas and no errors.
"""

import csv
import itertools
import math
import subprocess
import sys
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path

import ore_peer
from ore_peer import engine, parameters, tag, tags

TODAY = date(2025, 2, 10)
SPOT, RATE, DIVIDEND, CORRELATION = 100, 0.03, 0.01, 0.5
VOLATILITIES = {"A": 0.2, "B": 0.25, "C": 0.3}
PAIRS = [(f"EQ-{first}", f"EQ-{second}") for first, second in itertools.combinations(VOLATILITIES, 2)]
# ORE's reports round to cents, so its trade is of many notes.
NOTES = 10**8
TERMS = {"Coupon": 2, "CallBarrier": 100, "CouponBarrier": 70, "Protection": 60, "Notes": NOTES}
# Every curve is flat and has one bucket, which is ORE's least work.
TENOR, SHIFT = "5Y", 1e-4
# These are ORE's kinds of risk factor, with gridstride's names for the Greeks by them.
GREEKS = {
    "EquitySpot": "spot",
    "EquityVolatility": "volatility",
    "DividendYield": "dividend",
    "Correlation": "correlation",
    "DiscountCurve": "rate",
}

# `Running` is a weight and not a condition, since ORE would smooth a condition on it as if it were a barrier.
SCRIPT = """
NUMBER k, Worst, Running, Amount;
Running = 1;
FOR k IN (1, SIZE(Dates), 1) DO
  Worst = min(min(A(Dates[k]), B(Dates[k])), C(Dates[k]));
  Amount = 0;
  IF Worst >= CouponBarrier THEN Amount = Coupon * Running; END;
  IF k == SIZE(Dates) THEN
    IF Worst >= Protection THEN Amount = Amount + 100 * Running; ELSE Amount = Amount + Worst * Running; END;
  ELSE
    IF Worst >= CallBarrier THEN Amount = Amount + 100 * Running; Running = 0; END;
  END;
  Value = Value + PAY(Amount, Dates[k], Dates[k], Money);
END;
Value = Value * Notes;
"""


def portfolio() -> str:
    days = "".join(tag("Date", str(TODAY + timedelta(round(365 * k / 4)))) for k in range(1, 13))
    data = tag("Event", tags(Name="Dates", ScheduleData=tag("Dates", tags(Dates=days))))
    data += "".join(tag("Number", tags(Name=name, Value=str(value))) for name, value in TERMS.items())
    data += "".join(tag("Index", tags(Name=name, Value=f"EQ-{name}")) for name in VOLATILITIES)
    data += tag("Currency", tags(Name="Money", Value="USD"))
    script = tags(Script=tags(Code=f"<![CDATA[{SCRIPT}]]>", NPV="Value"), Data=data)
    trade = tags(TradeType="ScriptedTrade", Envelope=tags(CounterParty="", NettingSetId=""), ScriptedTradeData=script)
    return tag("Portfolio", tag("Trade", trade, id="note"))


def engines(paths: int) -> str:
    model = parameters(Model="BlackScholes", BaseCcy="USD", EnforceBaseCcy="false", FullDynamicFx="false")
    model += parameters(GridCoarsening="", Calibration="ATM")
    method = parameters(Engine="MC", SequenceType="MersenneTwister", Seed="1", Samples=str(paths), RegressionOrder="2")
    method += parameters(TimeStepsPerYear="1", UseCG="true", UseAD="true", Interactive="false")
    return tag("PricingEngines", engine("ScriptedTrade", "Generic", "Generic", model, method))


def market() -> tuple[dict[str, float], str]:
    """Returns the quotes by their keys, and the configuration of the curves that are built from them."""
    end = TODAY + timedelta(5 * 365)
    discount = f"DISCOUNT/RATE/USD/flat/{end}"
    quotes = {discount: math.exp(-5 * RATE)}
    rates = tags(CurveId="flat", CurveDescription="", Currency="USD", DiscountCurve="")
    rates += tags(Segments=tag("Direct", tags(Type="Discount", Quotes=tags(Quote=discount))))
    rates += tags(InterpolationVariable="Discount", InterpolationMethod="LogLinear", YieldCurveDayCounter="A365")
    forwards, volatilities, correlations = "", "", ""
    for name, volatility in VOLATILITIES.items():
        spot, dividend = f"EQUITY/PRICE/{name}/USD", f"EQUITY_DIVIDEND/RATE/{name}/USD/{end}"
        quotes |= {spot: SPOT, dividend: DIVIDEND, f"EQUITY_OPTION/RATE_LNVOL/{name}/USD/{TENOR}/ATMF": volatility}
        common = tags(CurveId=name, CurveDescription="", Currency="USD", DayCounter="A365")
        forward = tags(ForecastingCurve="flat", Type="DividendYield", SpotQuote=spot, Quotes=tags(Quote=dividend))
        forwards += tag("EquityCurve", common, forward)
        volatilities += tag("EquityVolatility", common, tags(Dimension="ATM", Expiries=TENOR))
    for first, second in PAIRS:
        quotes[f"CORRELATION/RATE/{first}/{second}/{TENOR}/ATM"] = CORRELATION
        correlations += tag(
            "Correlation",
            tags(CurveId=f"{first}{second}", CurveDescription="", CorrelationType="Generic", QuoteType="RATE"),
            tags(Index1=first, Index2=second, Dimension="Constant", OptionTenors=TENOR, Extrapolation="true"),
            tags(Calendar="USD", DayCounter="A365"),
        )
    curves = tags(YieldCurves=tags(YieldCurve=rates), EquityCurves=forwards, EquityVolatilities=volatilities)
    return quotes, tag("CurveConfiguration", curves, tags(Correlations=correlations))


def todays_market() -> str:
    parts = {
        "DiscountingCurves": tag("DiscountingCurve", "Yield/USD/flat", currency="USD"),
        "EquityCurves": "".join(tag("EquityCurve", f"Equity/USD/{name}", name=name) for name in VOLATILITIES),
        "EquityVolatilities": "".join(
            tag("EquityVolatility", f"EquityVolatility/USD/{name}", name=name) for name in VOLATILITIES
        ),
        "Correlations": "".join(tag("Correlation", f"Correlation/{a}{b}", name=f"{a}:{b}") for a, b in PAIRS),
    }
    configuration = tag("Configuration", *(tag(f"{name}Id", "default") for name in parts), id="default")
    return tag("TodaysMarket", configuration, *(tag(name, text, id="default") for name, text in parts.items()))


def simulation() -> str:
    names = tag("Names", *(tag("Name", name) for name in VOLATILITIES))
    grid = tag("Configuration", tags(Tenors=TENOR, Interpolation="LogLinear", Extrapolation="Y"))
    pairs = tag("Pairs", *(tag("Pair", f"{a}:{b}") for a, b in PAIRS))
    parts = tags(BaseCurrency="USD", Currencies=tags(Currency="USD"), YieldCurves=grid)
    parts += tag("Equities", names, tags(SimulateDividendYield="true", DividendTenors=TENOR))
    parts += tag(
        "EquityVolatilities", names, tags(Simulate="true", ReactionToTimeDecay="ForwardVariance", Expiries=TENOR)
    )
    parts += tag("Correlations", pairs, tags(Simulate="true", Expiries=TENOR))
    return tag("Simulation", tags(Market=parts))


def sensitivity() -> str:
    shift = tags(ShiftType="Absolute", ShiftSize=str(SHIFT), ShiftScheme="Forward")
    by_tenor, by_expiry = shift + tags(ShiftTenors=TENOR), shift + tags(ShiftExpiries=TENOR, ShiftStrikes="")

    def of_each_asset(plural: str, name: str, shifts: str) -> str:
        return tag(plural, *(tag(name, shifts, equity=asset) for asset in VOLATILITIES))

    return tag(
        "SensitivityAnalysis",
        tag("DiscountCurves", tag("DiscountCurve", by_tenor, ccy="USD")),
        of_each_asset("EquitySpots", "EquitySpot", shift),
        of_each_asset("DividendYieldCurves", "DividendYieldCurve", by_tenor),
        of_each_asset("EquityVolatilities", "EquityVolatility", by_expiry),
        tag("Correlations", *(tag("Correlation", by_expiry, index1=a, index2=b) for a, b in PAIRS)),
        # With gammas ORE would not use its adjoint.
        tags(ComputeGamma="false"),
    )


def write(folder: Path, paths: int) -> None:
    quotes, curves = market()
    (folder / "market.txt").write_text("".join(f"{TODAY} {key} {value!r}\n" for key, value in quotes.items()))
    (folder / "fixings.txt").write_text("")
    setup = parameters(asofDate=str(TODAY), inputPath=".", outputPath="ore", logFile="log.txt", logMask="1")
    setup += parameters(marketDataFile="market.txt", fixingDataFile="fixings.txt", implyTodaysFixings="Y")
    setup += parameters(curveConfigFile="curves.xml", conventionsFile="conventions.xml", marketConfigFile="today.xml")
    setup += parameters(pricingEnginesFile="engines.xml", portfolioFile="portfolio.xml", baseCurrency="USD")
    risk = parameters(active="Y", marketConfigFile="simulation.xml", sensitivityConfigFile="sensitivity.xml")
    risk += parameters(
        pricingEnginesFile="engines.xml", sensitivityOutputFile="risk.csv", outputSensitivityThreshold="0"
    )
    files = {"curves": curves, "conventions": tag("Conventions"), "today": todays_market(), "engines": engines(paths)}
    files |= {"portfolio": portfolio(), "simulation": simulation(), "sensitivity": sensitivity()}
    files["ore"] = tag("ORE", tags(Setup=setup, Analytics=tag("Analytic", risk, type="sensitivity")))
    for name, text in files.items():
        (folder / f"{name}.xml").write_text(text)


def run(folder: Path, paths: int) -> dict[str, float]:
    """Returns the price, the sums of Greeks, and the seconds that ORE counts in the trade's own pricing.

    Those leave out its start-up, its files, building the market and the trade, and shifting the market.
    """
    write(folder, paths)
    subprocess.run([sys.executable, ore_peer.__file__], cwd=folder, capture_output=True, check=True)
    found: dict[str, float] = defaultdict(float, paths=paths)
    with (folder / "ore/risk.csv").open() as file:
        for row in csv.DictReader(file):
            found["price"] = float(row["Base NPV"]) / NOTES
            found[GREEKS[row["Factor_1"].split("/")[0]]] += float(row["Delta"]) / SHIFT / NOTES
    with (folder / "ore/pricingstats.csv").open() as file:
        found["seconds"] = float(next(csv.DictReader(file))["CumulativeTiming"]) / 1e6
    return dict(found)
