"""The JAX peer for the market model.

It uses what was fastest on an H100: large batches, steps recomputed in the gradient, and the drift by a running
sum for one factor but by a matrix product for three.
"""

import functools
import itertools
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax_timing import Result, measure, report

PERIODS, STEPS, ACCRUAL = 80, 40, 0.25
TENORS = np.array([4, 8, 20, 28, 40])
STRIKES = np.array([0.045, 0.05, 0.055])
GRADIENTS = {"none": (), "delta": (0,), "all": (0, 1)}


@dataclass(frozen=True)
class Method:
    factors: int
    corrected: bool
    paths: int


def loadings(factors: int) -> np.ndarray:
    times = ACCRUAL * np.arange(PERIODS)
    values, vectors = np.linalg.eigh(np.exp(-0.1 * np.abs(times[:, None] - times)))
    leading = vectors[:, -factors:] * np.sqrt(values[-factors:])
    return np.asarray(leading / np.linalg.norm(leading, axis=1, keepdims=True))


def book_price(method: Method, forwards: jax.Array, volatility: jax.Array, key: jax.Array) -> jax.Array:
    """The mean over paths. Arrays are [forward, path]."""
    dtype = forwards.dtype
    unit = jnp.asarray(loadings(method.factors), dtype)
    slot = np.arange(PERIODS) - np.arange(STEPS)[:, None] - 1
    sigmas = jnp.where(slot >= 0, volatility[np.maximum(slot, 0)], 0)

    def step(rates: jax.Array, inputs: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, None]:
        sigma, normals = inputs
        scaled = sigma[:, None] * unit

        def drift(at: jax.Array) -> jax.Array:
            weights = ACCRUAL * at / (1 + ACCRUAL * at)
            if method.factors > 1:
                return jnp.matmul(
                    jnp.tril(jnp.matmul(scaled, scaled.T, precision="highest")), weights, precision="highest"
                )
            return scaled * jnp.cumsum(scaled * weights, axis=0)

        shock = ACCRUAL**0.5 * sum(scaled[:, k, None] * normals[k] for k in range(method.factors))
        shock = shock - ACCRUAL * sigma[:, None] ** 2 / 2
        mean = drift(rates)
        if method.corrected:
            mean = (mean + drift(rates * jnp.exp(ACCRUAL * mean + shock))) / 2
        return rates * jnp.exp(ACCRUAL * mean + shock), None

    normals = jax.random.normal(key, (STEPS, method.factors, method.paths), dtype)
    start = jnp.broadcast_to(forwards[:, None], (PERIODS, method.paths))
    rates, _ = jax.lax.scan(jax.checkpoint(step), start, (sigmas, normals))

    bonds = jnp.exp(-jnp.cumsum(jnp.log1p(ACCRUAL * rates), axis=0))[STEPS - 1 :]
    annuities = ACCRUAL * jnp.cumsum(bonds[1:], axis=0)[TENORS - 1]
    swaps = (bonds[0] - bonds[TENORS])[:, None] - jnp.asarray(STRIKES, dtype)[:, None] * annuities[:, None]
    return 100 * jnp.maximum(swaps, 0).sum() / method.paths


def run(method: Method, precision: str, greeks: str) -> Result:
    dtype = {"f32": jnp.float32, "f64": jnp.float64}[precision]
    arguments = jnp.full(PERIODS, 0.05, dtype), jnp.full(PERIODS - 1, 0.2, dtype), jax.random.key(1)
    return measure(functools.partial(book_price, method), arguments, GRADIENTS[greeks], method.paths)


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    works = {"giles": Method(1, False, 2**19), "3-factor": Method(3, True, 2**19)}
    report(
        {
            f"{work}/jax/{precision}/{greeks}": functools.partial(run, works[work], precision, greeks)
            for work, precision, greeks in itertools.product(works, ["f32", "f64"], GRADIENTS)
        }
    )
