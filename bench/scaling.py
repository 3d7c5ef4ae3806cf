"""A model of scaling to many GPUs, from measured message sizes, an H100's measured speeds, and an assumed network."""

import math
from dataclasses import dataclass

# Assumed: a 200 Gb/s link for each GPU, with no contention, and the time to start one message.
BANDWIDTH = 25e9
LATENCY = 2e-6
# Assumed for the GPUs of one node, with peer copies.
NODE_GPUS = 8
NODE_BANDWIDTH = 300e9
# From docs/reference/speed.md.
PATHS_A_SECOND = 350e6
PIXEL_SAMPLES_A_SECOND = 1200 * 800 * 100 / 33.6e-3
POINT_STEPS_A_SECOND = 16384**2 / 119e-3
LAUNCH = 4e-6

GPUS = (8, 64, 256, 1000)


@dataclass
class Traffic:
    """Sent by all the ranks of one measured run."""

    ranks: int
    bytes: int
    messages: int

    def moved(self) -> float:
        """The bytes of an array that is exchanged or gathered, in which each rank's own part does not travel."""
        return self.bytes * self.ranks / (self.ranks - 1)


def votes(gpus: int, count: float) -> float:
    """Each collective starts with a small reduction, and so does each round of a tenth of a second."""
    return count * 2 * math.ceil(math.log2(gpus)) * LATENCY


def price_seconds(gpus: int, paths: float, traffic: Traffic) -> float:
    work = paths / PATHS_A_SECOND / gpus
    sums = traffic.moved() / traffic.ranks  # which every rank receives
    return work + sums / BANDWIDTH + votes(gpus, 10 + 20 * work)


def picture_seconds(gpus: int, width: int, height: int, samples: int, traffic: Traffic) -> float:
    work = width * math.ceil(height / gpus) * samples / PIXEL_SAMPLES_A_SECOND
    picture = traffic.moved() * width * height / (1200 * 800)  # which rank 0 receives
    return work + picture / BANDWIDTH + gpus * LATENCY + votes(gpus, 20 + 40 * work)


def step_seconds(gpus: int, side: int, traffic: Traffic) -> float:
    """A step has eight transposes, in pieces as the transposer cuts them. None of the sending is taken as hidden."""
    sent = traffic.moved() * (side / 2048) ** 2 / gpus
    pieces = max(min(sent // 8 // 2**22, 8), math.ceil(sent / 8 / 2**26), 1)
    starts = 8 * pieces * (gpus - 1) * (LATENCY + 2 * LAUNCH)  # a message and its two copies
    sending = sent / (NODE_BANDWIDTH if gpus <= NODE_GPUS else BANDWIDTH)
    return side**2 / POINT_STEPS_A_SECOND / gpus + sending + starts + votes(gpus, 8 * pieces + 4)


def print_model(price: Traffic, picture: Traffic, step: Traffic) -> None:
    print(f"\n| Sent among {step.ranks} ranks | MB | Messages |\n|---|--:|--:|")
    for name, traffic in ("Giles' book", price), ("A picture of 1,200 by 800", picture), ("A step on 2,048²", step):
        print(f"| {name} | {traffic.bytes / 1e6:.3g} | {traffic.messages} |")

    print(f"\n| Modelled speed over one H100's | On one, s | {' | '.join(f'{n:,} GPUs' for n in GPUS)} |")
    print("|---|--:|" + "--:|" * len(GPUS))
    rows = {
        "Giles' book, 10¹⁰ paths": (1e10 / PATHS_A_SECOND, [price_seconds(n, 1e10, price) for n in GPUS]),
        "The spheres, 8,000 by 6,000 at 10,000 samples": (
            8000 * 6000 * 1e4 / PIXEL_SAMPLES_A_SECOND,
            [picture_seconds(n, 8000, 6000, 10_000, picture) for n in GPUS],
        ),
    }
    for side in 16384, 65536:
        rows[f"A step on {side:,}²"] = (side**2 / POINT_STEPS_A_SECOND, [step_seconds(n, side, step) for n in GPUS])
    for name, (alone, times) in rows.items():
        print(f"| {name} | {alone:.3g} | {' | '.join(f'{alone / time:.3g}' for time in times)} |")
