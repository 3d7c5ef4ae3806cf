"""The JAX peer for the local-volatility autocallable of bench/script.cpp, with `grad` by every input of its market.

It takes the same log-Euler steps, and ramps smooth its barriers so that `grad` sees them. As in jax_barrier.py, the
`rbg` generator makes the draws beforehand, the gradient recomputes the steps, and each run reports the fastest of
several arrangements. It gives no gammas and no errors.
"""

import functools

import jax
import jax.numpy as jnp
from jax_barrier import DIVIDEND, GRADIENT_LOOKUPS, LOWEST, NODES, RATE, SLICES, SPACING, SPOT, STEP, WEEKS, Lookup
from jax_timing import Result, fastest, report, result_of

VOLATILITIES, CORRELATION = (0.2, 0.25, 0.3), 0.5
COUPON, CALL_BARRIER, COUPON_BARRIER, PROTECTION = 2, 100, 70, 60
# A barrier's ramp is this wide, in the units of the spot.
RAMP = 2
ASSETS = range(len(VOLATILITIES))
Moneyness = tuple[jax.Array, ...]


def cholesky(correlations: jax.Array) -> list[list[jax.Array | float]]:
    """Returns the rows of the lower factor, from the correlations of A with B, A with C, and B with C."""
    ab, ac, bc = correlations
    own = jnp.sqrt(1 - ab * ab)
    shared = (bc - ab * ac) / own
    return [[1.0], [ab, own], [ac, shared, jnp.sqrt(1 - ac * ac - shared * shared)]]


def note_value(worst: jax.Array, discounts: jax.Array) -> jax.Array:
    """Returns the note's present value on each path, from the worst price on each date."""

    def above(barrier: float, date: int) -> jax.Array:
        return jnp.clip((worst[date] - barrier) / RAMP + 0.5, 0, 1)

    running, value = 1, 0
    for date in range(SLICES):
        called = above(CALL_BARRIER, date)
        value += running * discounts[date] * (COUPON * above(COUPON_BARRIER, date) + 100 * called)
        running *= 1 - called
    return value + running * discounts[-1] * (worst[-1] + above(PROTECTION, -1) * (100 - worst[-1]))


def autocallable_price(
    lookup: Lookup,
    nested: bool,
    paths: int,
    spots: jax.Array,
    surfaces: jax.Array,
    correlations: jax.Array,
    rate: jax.Array,
    key: jax.Array,
) -> jax.Array:
    """Steps are either one scan, or with `nested` a scan of each quarter's weeks within a scan of the quarters."""
    factor = cholesky(correlations)

    def step(before: Moneyness, inputs: tuple[jax.Array, ...]) -> tuple[Moneyness, Moneyness | None]:
        tables, scales, uniforms = inputs
        draws = [2**0.5 * jax.lax.erf_inv(2 * uniforms[k] - 1) for k in ASSETS]
        after = []
        for k in ASSETS:
            position = jnp.clip(before[k] * scales[k] - LOWEST / SPACING, 0, NODES - 1)
            noise = lookup(tables[k], position) * STEP**0.5
            draw = sum(weight * own for weight, own in zip(factor[k], draws, strict=False))
            after.append(before[k] + noise * (draw - noise / 2))
        return tuple(after), None if nested else tuple(after)

    def weeks(start: Moneyness, inputs: tuple[jax.Array, ...]) -> tuple[Moneyness, Moneyness]:
        end, each = jax.lax.scan(jax.checkpoint(step, prevent_cse=False), start, inputs, unroll=1 if nested else 2)
        return end, end if nested else tuple(path[WEEKS - 1 :: WEEKS] for path in each)

    dates = jnp.arange(1, SLICES + 1) / 4
    deviations = jnp.sqrt(dates)[:, None] * jnp.array(VOLATILITIES)
    inputs = (
        jnp.repeat(surfaces, WEEKS, axis=0),
        jnp.repeat(1 / (SPACING * deviations), WEEKS, axis=0),
        jax.random.uniform(key, (SLICES * WEEKS, len(ASSETS), paths), minval=1e-7, maxval=1 - 1e-7),
    )
    # The surfaces stay at each price level when the spots move, as they do for gridstride's deltas.
    start = tuple(jnp.zeros(paths) + jnp.log(spots[k] / SPOT) for k in ASSETS)
    if nested:
        _, observed = jax.lax.scan(weeks, start, tuple(x.reshape(SLICES, WEEKS, *x.shape[1:]) for x in inputs))
    else:
        _, observed = weeks(start, inputs)
    worst = SPOT * jnp.exp(functools.reduce(jnp.minimum, observed) + ((rate - DIVIDEND) * dates)[:, None])
    return jnp.mean(note_value(worst, jnp.exp(-rate * dates)))


def run(paths: int) -> Result:
    z = LOWEST + SPACING * jnp.arange(NODES)
    surfaces = jnp.tile(jnp.array(VOLATILITIES)[:, None] * (1 - 0.2 * z + 0.04 * z * z), (SLICES, 1, 1))
    spots, correlations = jnp.full(3, SPOT, jnp.float32), jnp.full(3, CORRELATION, jnp.float32)
    arguments = spots, surfaces, correlations, jnp.float32(RATE), jax.random.key(1, impl="rbg")
    gradients = 0, 1, 2, 3
    # The plain gather is left out, since all paths would add to the same few numbers in its gradient.
    arrangements = {
        f"{name}, {'nested scans' if nested else 'one scan'}": functools.partial(
            autocallable_price, lookup, nested, paths
        )
        for name, lookup in GRADIENT_LOOKUPS.items()
        if name != "gather"
        for nested in (False, True)
    }
    best = fastest(dict(arrangements), arguments, gradients)
    sums = (float(gradient.sum()) for gradient in best(*arguments)[1])
    greeks = dict(zip(("spot", "volatility", "correlation", "rate"), sums, strict=True))
    return result_of(best, arguments, gradients, paths) | greeks | {"steps": SLICES * WEEKS}


if __name__ == "__main__":
    report({"autocallable-local/jax/f32/all": functools.partial(run, 2**21)})
