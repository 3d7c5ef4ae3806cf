"""Runs ORE's exposure and CVA for one netting set, and gives gridstride's job for the same files and model.

ORE's model is its one-factor Gaussian one with no mean reversion, which is that of Ho and Lee. A one-factor LIBOR
market model has lognormal bonds too as its displacement nears 1 / accrual, so the two then differ only within a period.
"""

import bisect
import csv
import itertools
import math
import operator
import random
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from ore_peer import TENORS, VOLATILITY, Market, engine, parameters, tag, tags

Result = dict[str, Any]
MARKET = Market(date(2025, 2, 10), "EUR")
OVERNIGHT, INDEX = MARKET.indices[:2]
ACCRUAL, HAZARD_RATE, RECOVERY, QUANTILE, NOTIONAL = 0.25, 0.02, 0.4, 0.95, 10**8
MARGIN_PERIOD = timedelta(10)
# This is the degree of ORE's regressions. At 2 it is quicker, but its CVA of the mixed set is 2% higher.
ORDER = 4
# This is the name of both the counterparty and its netting set.
NAME = "bank"


def anniversary(years: int, day: int = 12) -> str:
    """Swaps roll on the 12th, which is today's spot date."""
    return str(MARKET.today.replace(year=MARKET.today.year + years, day=day))


def leg(start: int, end: int, pays: bool, rate: float | None = None) -> str:
    """Returns a yearly leg at a fixed rate, or with none a quarterly one on Euribor."""
    kind, tenor, days = ("Floating", "3M", "A360") if rate is None else ("Fixed", "1Y", "30/360")
    rules = tags(StartDate=anniversary(start), EndDate=anniversary(end), Tenor=tenor, Calendar="TARGET")
    terms = tags(LegType=kind, Payer=str(pays).lower(), Currency="EUR", Notionals=tags(Notional=str(NOTIONAL)))
    terms += tags(DayCounter=days, PaymentConvention="MF")
    terms += tag("ScheduleData", tag("Rules", rules, tags(Convention="MF", Rule="Backward")))
    data = tags(Index=INDEX) if rate is None else tags(Rates=tags(Rate=str(rate)))
    return tag("LegData", terms, tag(f"{kind}LegData", data))


def trade(kind: str, *data: str) -> str:
    return tags(TradeType=kind, Envelope=tags(CounterParty=NAME, NettingSetId=NAME)) + tag(f"{kind}Data", *data)


def legs(start: int, end: int, payer: bool, strike: float) -> str:
    return leg(start, end, payer, strike) + leg(start, end, not payer)


def swap(start: int, end: int, payer: bool, strike: float) -> str:
    return trade("Swap", legs(start, end, payer, strike))


def swaption(start: int, end: int, payer: bool, strike: float, style: str = "European") -> str:
    """It is settled physically. Its notice of five days is at least two business days."""
    years = range(start, end) if style == "Bermudan" else [start]
    days = (date.fromisoformat(anniversary(year, 7)) for year in years)
    exercises = "".join(tag("ExerciseDate", str(day - timedelta(max(day.weekday() - 4, 0)))) for day in days)
    option = tags(LongShort="Long", Style=style, Settlement="Physical", ExerciseDates=exercises)
    return trade("Swaption", tag("OptionData", option), legs(start, end, payer, strike))


def strip(kind: str, start: int, end: int, strike: float) -> str:
    return trade("CapFloor", tags(LongShort="Long"), leg(start, end, False), tag(f"{kind}s", tag(kind, str(strike))))


@dataclass(frozen=True)
class Case:
    """A netting set. Its profile has that day of each month in which a swap pays."""

    trades: tuple[str, ...]
    quarters: int = 39
    day: int = 16
    collateral: bool = False

    @property
    def dates(self) -> list[date]:
        months = (MARKET.today.month - 1 + 3 * quarter for quarter in range(1, self.quarters + 1))
        return [date(MARKET.today.year + month // 12, month % 12 + 1, self.day) for month in months]

    @property
    def grid(self) -> list[date]:
        """ORE dates an exposure by the start of its margin period, and gridstride by the end."""
        return [day - self.collateral * MARGIN_PERIOD for day in self.dates]


SWAP = swap(0, 10, True, 0.029)
CASES = {
    "Swap": Case((SWAP,)),
    "European": Case((swaption(5, 10, True, 0.032),)),
    "Bermudan": Case((swaption(1, 10, True, 0.03, "Bermudan"),)),
    "Swap, collateral, no payment in the period": Case((SWAP,), day=26, collateral=True),
    "Swap, collateral, a payment in the period": Case((SWAP,), collateral=True),
}
MIXED = Case(
    (
        SWAP,
        swap(0, 20, False, 0.031),
        swap(0, 5, False, 0.027),
        swap(2, 22, True, 0.032),
        swaption(5, 15, True, 0.033),
        swaption(10, 20, False, 0.033),
        swaption(5, 20, False, 0.03, "Bermudan"),
        strip("Cap", 1, 10, 0.035),
        strip("Floor", 1, 7, 0.02),
    ),
    quarters=88,
)


def desk_set(count: int) -> Case:
    """Of every 20 trades, one is a Bermudan, five are Europeans, five are swaps, and the rest are caps and floors."""
    draw, trades = random.Random(1), []
    for number in range(count):
        start = draw.randint(1, 10)
        end, payer, strike = start + draw.choice([2, 5, 10, 20]), draw.random() < 0.5, draw.randint(20, 40) / 1000
        if number % 20 <= 5:
            trades.append(swaption(start, end, payer, strike, "European" if number % 20 else "Bermudan"))
        elif number % 20 <= 10:
            trades.append(swap(start, end, payer, strike))
        else:
            trades.append(strip("Cap" if payer else "Floor", start, min(end, start + 10), strike))
    return Case(tuple(trades), quarters=120)


def years_to(day: date) -> float:
    return (day - MARKET.today).days / 365


def job(case: Case) -> dict[str, Any]:
    """Returns gridstride's job, which reads the files that `write` leaves."""
    terms: dict[str, Any] = {"id": NAME, "hazard_rate": HAZARD_RATE, "recovery": RECOVERY}
    if case.collateral:
        terms["collateral"] = {"threshold": 0, "margin_period": MARGIN_PERIOD.days / 365}
    return {
        "trades": "portfolio.xml",
        "curve": {"file": "market.txt", "index": OVERNIGHT, "fixings": "fixings.txt"},
        "model": {"accrual": ACCRUAL, "displacement": 0.9999 / ACCRUAL, "volatility": VOLATILITY * ACCRUAL},
        "exposure": {"dates": [years_to(day) for day in case.dates]},
        "netting_set": [terms],
    }


def simulation(case: Case, paths: int, graph: bool) -> str:
    grid = ",".join(f"{(day - MARKET.today).days}D" for day in case.grid)
    run = tags(Grid=grid, Calendar="NullCalendar", DayCounter="A365F", Sequence="SobolBrownianBridge", Seed="1")
    run += tags(Samples=str(paths))
    if case.collateral:
        run += tags(CloseOutLag=f"{MARGIN_PERIOD.days}D", MporMode="ActualDate")
    fixed = tags(Calibrate="N", ParamType="Constant", TimeGrid="")
    gaussian = tags(CalibrationType="None", ParameterTransformation=tags(ShiftHorizon="0", Scaling="1"))
    gaussian += tag("Volatility", fixed, tags(VolatilityType="Hagan", InitialValue=str(VOLATILITY)))
    gaussian += tag("Reversion", fixed, tags(ReversionType="HullWhite", InitialValue="0"))
    currencies = tags(Currencies=tags(Currency="EUR"))
    model = (
        tags(DomesticCcy="EUR", BootstrapTolerance="0.0001", Discretization="Euler" if graph else "Exact") + currencies
    )
    model += tags(InterestRateModels=tag("LGM", gaussian, ccy="EUR"), InstantaneousCorrelations="")
    curves = tag("Configuration", tags(Tenors=",".join(TENORS), Interpolation="LogLinear", Extrapolation="Y"))
    market = tags(BaseCurrency="EUR", YieldCurves=curves, Indices=tag("Index", OVERNIGHT) + tag("Index", INDEX))
    market += tags(AggregationScenarioDataCurrencies=tags(Currency="EUR")) + currencies
    market += tags(AggregationScenarioDataIndices=tags(Index=OVERNIGHT))
    # The graph builds a cap only if there are quotes, though it does not use them.
    caps = tags(Simulate="false", ReactionToTimeDecay="ConstantVariance", Expiries="1Y,2Y", Strikes="0.02,0.04")
    market += tag("CapFloorVolatilities", currencies, caps) if graph else ""
    return tag("Simulation", tags(Parameters=run, CrossAssetModel=model, Market=market))


def engines(training_paths: int, graph: bool) -> str:
    training = {"Sequence": "SobolBrownianBridge", "Seed": "2", "Samples": str(training_paths)}
    training |= {"BasisFunction": "Monomial", "BasisFunctionOrder": str(ORDER)}
    pricing = {"Sequence": "SobolBrownianBridge", "Seed": "3", "Samples": "0"}
    method = parameters(**{f"Training.{key}": text for key, text in training.items()})
    method += parameters(**{f"Pricing.{key}": text for key, text in pricing.items()})
    method += parameters(BrownianBridgeOrdering="Steps", SobolDirectionIntegers="JoeKuoD7", MinObsDate="true")
    models = {"Swap": "CrossAssetModel", "EuropeanSwaption": "LGM", "BermudanSwaption": "LGM"}
    name = "AMCCG" if graph else "AMC"
    caplets = engine("CapFlooredIborLeg", "BlackOrBachelier", "BlackIborCouponPricer")
    return tag("PricingEngines", caplets, *(engine(kind, model, name, "", method) for kind, model in models.items()))


def netting(case: Case) -> str:
    terms = tags(Bilateral="Bilateral", CSACurrency="EUR", Index=OVERNIGHT, MarginPeriodOfRisk=f"{MARGIN_PERIOD.days}D")
    for name in "Threshold", "MinimumTransferAmount", "CollateralCompoundingSpread":
        terms += tag(f"{name}Pay", "0") + tag(f"{name}Receive", "0")
    terms += tags(IndependentAmount=tags(IndependentAmountHeld="0", IndependentAmountType="FIXED"))
    terms += tags(MarginingFrequency=tags(CallFrequency="1D", PostFrequency="1D"))
    terms += tags(EligibleCollaterals=tags(Currencies=tags(Currency="EUR")))
    definition = tags(NettingSetId=NAME, ActiveCSAFlag=str(case.collateral).lower(), CSADetails=terms)
    return tag("NettingSetDefinitions", tags(NettingSet=definition))


def write(folder: Path, case: Case) -> None:
    """Writes the market, with the counterparty's credit, and the netting set."""
    MARKET.write(folder)
    hazard, recovery = f"HAZARD_RATE/RATE/{NAME}/SR/EUR/30Y", f"RECOVERY_RATE/RATE/{NAME}/SR/EUR"
    with (folder / "market.txt").open("a") as file:
        file.write(f"{MARKET.today} {hazard} {HAZARD_RATE}\n{MARKET.today} {recovery} {RECOVERY}\n")
    credit = tags(CurveId=NAME, CurveDescription="", Currency="EUR", Type="HazardRate", DiscountCurve="")
    credit += tags(DayCounter="A365", RecoveryRate=recovery, Quotes=tags(Quote=hazard), Conventions="cds")
    cds = tags(Id="cds", SettlementDays="0", Calendar="TARGET", Frequency="Quarterly", PaymentConvention="F")
    cds += tags(Rule="CDS2015", DayCounter="A360", SettlesAccrual="true", PaysAtDefaultTime="true")
    files = {
        "curves": MARKET.curves(tag("DefaultCurves", tags(DefaultCurve=credit))),
        "conventions": MARKET.conventions(tag("CDS", cds)),
        "today": MARKET.todays_market(DefaultCurves=tag("DefaultCurve", f"Default/EUR/{NAME}", name=NAME)),
        "portfolio": tag("Portfolio", *(tag("Trade", text, id=f"t{k}") for k, text in enumerate(case.trades))),
        "netting": netting(case),
    }
    for name, text in files.items():
        (folder / f"{name}.xml").write_text(text)


def rows(file: Path) -> Iterator[list[str]]:
    with file.open() as lines:
        yield from csv.reader(line for line in lines if not line.startswith("#"))


def report(file: Path) -> list[dict[str, str]]:
    with file.open() as lines:
        return list(csv.DictReader(lines))


def run(
    folder: Path, case: Case, paths: int, training_paths: int, graph: bool = False, keep_paths: bool = False
) -> Result:
    """Runs ORE's American Monte Carlo on the files that `write` leaves.

    With `graph` it is the newer engine, on a computation graph, which always trains on the paths that it simulates.
    """
    (folder / "simulation.xml").write_text(simulation(case, paths, graph))
    (folder / "regression.xml").write_text(engines(training_paths, graph))
    common = parameters(active="Y", baseCurrency="EUR")
    cube = parameters(simulationConfigFile="simulation.xml", pricingEnginesFile="engines.xml", amc="Y")
    cube += parameters(amcTradeTypes="Swap,Swaption,CapFloor", amcPricingEnginesFile="regression.xml")
    if graph:
        cube += parameters(amcCg="CubeGeneration", amcCgPricingEnginesFile="regression.xml")
        cube += parameters(xvaCgRegressionOrder=str(ORDER))
    xva = parameters(csaFile="netting.xml", cva="Y", exposureProfiles="Y", exposureProfilesByTrade="N")
    xva += parameters(quantile=str(QUANTILE), calculationType="NoLag", mporCashFlowMode="BothPay", cvaSensi="N")
    if keep_paths:
        cube += parameters(cubeFile="cube.csv", aggregationScenarioDataFileName="scenarios.csv")
        xva += parameters(netCubeOutputFile="net.csv")
    analytics = tag("Analytic", common, cube, type="simulation") + tag("Analytic", common, xva, type="xva")
    seconds, cpu_seconds = MARKET.run(folder, folder / "portfolio.xml", analytics)
    # ORE goes on without a trade that it cannot build, and only its log says so. The graph's model also misses
    # swaption quotes there, which it would need only to calibrate.
    if alerts := [line for line in (folder / "ore/log.txt").read_text().splitlines() if "IrModel LGM" not in line]:
        raise RuntimeError("\n".join(alerts))
    profile = report(folder / f"ore/exposure_nettingset_{NAME}.csv")[1:]
    found: Result = {key: [float(row[key.upper()]) for row in profile] for key in ("epe", "ene", "pfe")}
    found["cva"] = float(report(folder / "ore/xva.csv")[0]["CVA"])
    return found | {"seconds": seconds, "cpu_seconds": cpu_seconds}


def undiscounted_pfe(folder: Path, case: Case) -> list[float]:
    """Returns the PFE as gridstride defines it, from the paths that `run` kept.

    ORE's own PFE is a quantile of the exposure over its numeraire N, in that numeraire's measure. This multiplies by N
    again, and weights each path by the bank account over N, which it rebuilds from the model's state.
    """
    exposures: dict[int, list[float]] = defaultdict(list)
    numeraires: dict[int, list[float]] = defaultdict(list)
    for _, _, number, _, _, _, value in rows(folder / "ore/net.csv"):
        exposures[int(number)].append(float(value))
    # The first key is the overnight rate, and the second the numeraire.
    for number, _, key, value in rows(folder / "ore/scenarios.csv"):
        if key == "1":
            numeraires[int(number)].append(float(value))
    found, before = [], 0.0
    states = logs = [0.0] * len(numeraires[1])
    for step, time in enumerate(map(years_to, case.grid), 1):
        # The log of N is t x and a constant, where the state x is a Brownian motion that Sobol points centre on 0.
        centre = statistics.fmean(map(math.log, numeraires[step]))
        earlier, states = states, [(math.log(numeraire) - centre) / time for numeraire in numeraires[step]]
        logs = [log - (before + time) / 2 * (x - last) for log, x, last in zip(logs, states, earlier, strict=True)]
        values = map(operator.mul, exposures[step], numeraires[step])
        ordered, weights = zip(*sorted(zip(values, map(math.exp, logs), strict=True)), strict=True)
        shares = list(itertools.accumulate(weights))
        found.append(max(ordered[bisect.bisect(shares, QUANTILE * shares[-1])], 0))
        before = time
    return found
