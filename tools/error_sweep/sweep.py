"""Scores `gridstride price` against independent answers, and prints the coverage of its error bars as Markdown."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from .cases import draw_case
from .scores import Score, is_undercovered, job_text, score_case


def groups_of(scores: list[Score]) -> dict[str, list[Score]]:
    """Groups the scores by family, then by figure, and then by the kind of run."""
    groups: dict[str, list[Score]] = {}
    for names in zip(
        *((s.case.family, f"Every {s.figure}", f"Run: {s.case.run.lower()}", "All") for s in scores), strict=True
    ):
        for name, score in zip(names, scores, strict=True):
            groups.setdefault(name, []).append(score)
    return groups


def row(name: str, scores: list[Score]) -> str:
    simulated, others = [s for s in scores if s.error != 0], [s for s in scores if s.error == 0]
    near = [s.covered or s.miss <= 0.0005 * abs(s.truth) for s in simulated]
    shares = [f"{sum(flags) / len(flags):.1%}" if flags else "" for flags in ([s.covered for s in simulated], near)]
    misses = [[s.relative_miss for s in others if (s.figure == "price") == is_price] for is_price in (True, False)]
    largest = [f"{max(some):.3%}" if some else "" for some in misses]
    far = [sum(s.excess > 1 for s in some) for some in (simulated, others)]
    return "| " + " | ".join(map(str, [name, len(simulated), *shares, far[0], len(others), *largest, far[1]])) + " |"


def report(outcomes: list[list[Score] | str], worst: int = 20) -> tuple[str, bool]:
    """Gives the report, and whether the sweep passes."""
    failures = [outcome for outcome in outcomes if isinstance(outcome, str)]
    scores = [score for outcome in outcomes if not isinstance(outcome, str) for score in outcome]
    groups = groups_of(scores)
    lines = [
        "| Figures | With an error | Within 1.96 errors | Or within 0.05% | Beyond 4.5 errors + 0.05% "
        "| With no error | Largest miss of a price | Of a Greek | Beyond tolerance |",
        "|---" + "|--:" * 8 + "|",
        *(row(name, group) for name, group in groups.items()),
    ]
    tops = [max(outcome, key=lambda s: s.excess) for outcome in outcomes if not isinstance(outcome, str)]
    for s in sorted(tops, key=lambda s: -s.excess)[:worst]:
        lines.append(
            f"\nCase {s.case.number}, {s.case.family}: the {s.figure} is {s.value:.7g} with an error of {s.error:.2g}, "
            f"and the truth is {s.truth:.7g}. That is {s.excess:.3g} times the miss allowed."
            f"\n\n```toml\n{job_text(s.case)}```"
        )
    low, far = [name for name, group in groups.items() if is_undercovered(group)], sum(s.excess > 1 for s in scores)
    lines += [f"\n{failure}" for failure in failures[:worst]]
    lines.append(f"\nJobs that failed: {len(failures)} of {len(outcomes)}. Figures far out: {far} of {len(scores)}.")
    lines.append(f"Coverage significantly under 95%: {', '.join(low) or 'none'}.")
    return "\n".join(lines), not (failures or far or low)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--cases", type=int, default=1100, help="the number of jobs, each with three or four figures")
    parser.add_argument("--jobs", type=int, default=1, help="the number of processes, each with one thread")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--worst", type=int, default=20, help="the number of worst cases to print as job files")
    options = parser.parse_args()
    if min(options.cases, options.jobs) < 1:
        parser.error("--cases and --jobs must be at least 1")
    cases = [draw_case(options.seed, number) for number in range(options.cases)]
    with ProcessPoolExecutor(options.jobs) as pool:
        text, passed = report(list(pool.map(partial(score_case, options.binary, options.device), cases)), options.worst)
    print(text)
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
