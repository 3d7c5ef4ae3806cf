"""Writes the files of examples/arrays, which the examples in --help read."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "examples/arrays"


def main() -> None:
    x = np.arange(200) / 100
    np.save(FOLDER / "wave.npy", np.exp(-x) * np.sin(10 * x))
    np.save(FOLDER / "filter.npy", np.array([1, 4, 6, 4, 1]) / 16)
    fixed = np.full((37, 49), np.nan)
    fixed[[0, -1]] = fixed[:, [0, -1]] = 0
    fixed[14, 12:37], fixed[22, 12:37] = 1, -1
    np.save(FOLDER / "plates.npy", fixed)


if __name__ == "__main__":
    main()
