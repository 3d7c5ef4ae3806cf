"""Times books of swaps beside ORE, on one core. Given ORE portfolios, it compares their values with ORE's instead.

It needs `pip install open-source-risk-engine`.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from ore_peer import INDICES, Market, tag, tags

ROOT = Path(__file__).resolve().parent.parent


def price(binary: Path, market: Market, book: Path, model: str, *flags: str) -> tuple[float, float]:
    """Writes result.json beside the book, and returns the seconds and megabytes of the whole process."""
    folder = book.parent
    (folder / "job.toml").write_text(
        f'trades = "{book.name}"\nskip_unsupported = true\n'
        f'curve = {{ file = "market.txt", index = "{market.indices[0]}", fixings = "fixings.txt" }}\n{model}'
    )
    with (folder / "result.json").open("w") as result, (folder / "messages.txt").open("w") as messages:
        began = time.perf_counter()
        process = subprocess.Popen(
            [binary, "price", folder / "job.toml", "--json", "--device", "cpu", *flags], stdout=result, stderr=messages
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if status != 0:
        raise RuntimeError((folder / "messages.txt").read_text())
    return seconds, usage.ru_maxrss * 1024 / 1e6


def write_swaps(folder: Path, count: int, today: date) -> None:
    """Writes the same Euribor swaps as swaps.csv and swaps.xml. They run for up to 30 years, and some have begun."""
    draws = random.Random(1)
    with (folder / "swaps.csv").open("w") as rows, (folder / "swaps.xml").open("w") as portfolio:
        table = csv.writer(rows)
        table.writerow(["id", "type", "index", "side", "start", "end", "strike", "notional"])
        portfolio.write("<Portfolio>\n")
        for k in range(count):
            start = today + timedelta(draws.randint(-300, 700))
            start = start.replace(day=min(start.day, 25))
            end = start.replace(year=start.year + draws.randint(2, 30))
            pays, strike, notional = (
                draws.random() < 0.5,
                f"{draws.uniform(0.02, 0.04):.5f}",
                f"{draws.randint(1, 100)}e6",
            )
            table.writerow(
                [f"s{k}", "swap", "EURIBOR6M", "payer" if pays else "receiver", start, end, strike, notional]
            )
            legs = ""
            for kind, paid, days, tenor, data in (
                ("Fixed", pays, "30/360", "1Y", tags(Rates=tags(Rate=strike))),
                ("Floating", not pays, "A360", "6M", tags(Index="EUR-EURIBOR-6M")),
            ):
                rules = tags(
                    StartDate=str(start),
                    EndDate=str(end),
                    Tenor=tenor,
                    Calendar="TARGET",
                    Convention="MF",
                    Rule="Backward",
                )
                leg = tags(LegType=kind, Payer=str(paid).lower(), Currency="EUR", Notionals=tags(Notional=notional))
                leg += tags(DayCounter=days, PaymentConvention="MF", ScheduleData=tags(Rules=rules))
                legs += tag("LegData", leg, tag(f"{kind}LegData", data))
            envelope = tags(CounterParty="A", NettingSetId="A")
            portfolio.write(tag("Trade", tags(TradeType="Swap", Envelope=envelope, SwapData=legs), id=f"s{k}") + "\n")
        portfolio.write("</Portfolio>\n")


def time_swaps(binary: Path, market: Market, folder: Path) -> None:
    print("| Swaps, with risk to every quote | Engine | Seconds | MB |\n|---|---|--:|--:|")
    for count in 100_000, 1000:
        write_swaps(folder, count, market.today)
        for book in "swaps.csv", "swaps.xml":
            runs = [price(binary, market, folder / book, "", "--threads", "1") for _ in range(3)]
            seconds, megabytes = sorted(runs)[1]
            print(f"| {count:,} | gridstride, from {book[-3:].upper()} | {seconds:.3g} | {megabytes:.0f} |")
    result = json.loads((folder / "result.json").read_text())
    values, peer_seconds = market.values(folder, folder / "swaps.xml", with_risk=True)
    print(
        f"| 1,000 | ORE | {peer_seconds:.3g} | |\n\ngridstride is {peer_seconds / seconds:.0f} times as fast.", end=" "
    )
    worst = max(abs(trade["price"]["value"] - values[trade["id"]]) for trade in result["trades"])
    print(f"No swap's value differs from ORE's by more than {worst:.1g}.")


def compare(binary: Path, market: Market, folder: Path, portfolio: Path) -> None:
    book = folder / "portfolio.xml"
    book.write_bytes(portfolio.read_bytes())
    try:
        price(binary, market, book, 'model = { calibrate = "market.txt" }', "--greeks", "none")
    except RuntimeError as error:
        print(f"{portfolio}: {error}", end="", file=sys.stderr)
        return
    values = market.values(folder, book)[0]
    for trade in json.loads((folder / "result.json").read_text())["trades"]:
        own, peer = trade["price"]["value"], values.get(trade["id"], float("nan"))
        miss = f"{1e4 * (own - peer) / trade['annuity']:.3f}" if trade.get("annuity") else ""
        print(f"| {portfolio} | {trade['id']} | {trade['method']} | {own:.2f} | {peer:.2f} | {miss} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("portfolios", nargs="*", type=Path)
    parser.add_argument("--date", type=date.fromisoformat, default=date(2025, 2, 10))
    parser.add_argument("--currency", choices=INDICES, default="EUR", help="of the portfolios' trades to compare")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/gridstride")
    options = parser.parse_args()
    market = Market(options.date, options.currency if options.portfolios else "EUR")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        market.write(folder)
        if not options.portfolios:
            return time_swaps(options.binary, market, folder)
        print(
            "| Portfolio | Trade | Method | gridstride | ORE | Difference, bp of annuity |\n|---|---|---|--:|--:|--:|"
        )
        for portfolio in options.portfolios:
            compare(options.binary, market, folder, portfolio)


if __name__ == "__main__":
    main()
