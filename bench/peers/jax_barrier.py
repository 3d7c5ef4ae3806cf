"""The JAX peer for the local-volatility barrier of bench/options.hpp, with `grad` by the spot and every node.

It takes the same log-Euler steps. A ramp of half a percent each way smooths the barrier, so that `grad` sees it. As
in jax_heston.py, the `rbg` generator makes the draws beforehand and the gradient recomputes the steps. Each run
tries several ways to read the surface, with the steps one by one or in blocks, and reports the fastest. The gradient
of longer blocks takes too long to compile. It gives no gamma and no errors.
"""

import functools
from collections.abc import Callable
from typing import cast

import jax
import jax.numpy as jnp
from jax_timing import Result, fastest, report, result_of

PATHS, SLICES, WEEKS, NODES = 2**21, 12, 13, 32
STEPS, STEP = SLICES * WEEKS, 1 / 52
SPOT, STRIKE, BARRIER, RATE, DIVIDEND, VOLATILITY = 100, 100, 80, 0.03, 0.01, 0.2
LOWEST, SPACING, RAMP, COPIES = -4, 7 / (NODES - 1), 0.01, 4096
State = tuple[jax.Array, jax.Array]
Lookup = Callable[[jax.Array, jax.Array], jax.Array]


def cell(position: jax.Array) -> tuple[jax.Array, jax.Array]:
    node = jnp.minimum(position.astype(jnp.int32), NODES - 2)
    return node, position - node


def take(table: jax.Array, index: jax.Array) -> jax.Array:
    return table.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def gather(table: jax.Array, position: jax.Array, start: jax.Array | int = 0) -> jax.Array:
    """Its gradient is a scatter, in which all paths add to the same few numbers."""
    node, share = cell(position)
    below, above = take(table, start + node), take(table, start + node + 1)
    return below + share * (above - below)


def gather_from_copies(table: jax.Array, position: jax.Array) -> jax.Array:
    """Neighbouring paths read different copies, so that the scatter's additions seldom collide."""
    return gather(jnp.tile(table, COPIES), position, NODES * (jnp.arange(position.size) % COPIES))


def hats(position: jax.Array) -> jax.Array:
    """Returns every node's weight on every path."""
    return jnp.maximum(1 - jnp.abs(position - jnp.arange(NODES, dtype=position.dtype)[:, None]), 0)


def sum_of_ramps(table: jax.Array, position: jax.Array) -> jax.Array:
    """It indexes nothing, so its gradient is a reduction."""
    ramps = jnp.clip(position - jnp.arange(NODES - 1, dtype=position.dtype)[:, None], 0, 1)
    return table[0] + jnp.sum(jnp.diff(table)[:, None] * ramps, axis=0)


def gather_with(by_table: Lookup) -> Lookup:
    """Returns a gather whose gradient by the table is `by_table` of the weights and the paths' adjoints."""

    def backward(saved: tuple[jax.Array, jax.Array], adjoint: jax.Array) -> tuple[jax.Array, jax.Array]:
        table, position = saved
        return by_table(hats(position), adjoint), adjoint * take(jnp.diff(table), cell(position)[0])

    def forward(table: jax.Array, position: jax.Array) -> jax.Array:
        return gather(table, position)

    lookup = jax.custom_vjp(forward)
    lookup.defvjp(lambda table, position: (forward(table, position), (table, position)), backward)
    return cast("Lookup", lookup)


PRICE_LOOKUPS: dict[str, Lookup] = {"gather": gather, "sum of ramps": sum_of_ramps}
GRADIENT_LOOKUPS = PRICE_LOOKUPS | {
    "gather from copies": gather_from_copies,
    "gather, then reduction": gather_with(lambda weights, adjoint: jnp.sum(weights * adjoint, axis=1)),
    "gather, then matrix product": gather_with(jnp.matmul),
}


def barrier_price(lookup: Lookup, together: int, spot: jax.Array, surface: jax.Array, key: jax.Array) -> jax.Array:
    def steps(state: State, inputs: tuple[jax.Array, ...]) -> tuple[State, None]:
        moneyness, lowest = state
        tables, scales, growths, uniforms = inputs
        for k in range(together):
            position = moneyness * scales[k] - LOWEST / SPACING
            noise = lookup(tables[k], jnp.clip(position, 0, NODES - 1)) * STEP**0.5
            moneyness = moneyness + noise * (2**0.5 * jax.lax.erf_inv(2 * uniforms[k] - 1) - noise / 2)
            lowest = jnp.minimum(lowest, moneyness + growths[k])
        return (moneyness, lowest), None

    deviations = VOLATILITY * jnp.sqrt(jnp.arange(1, SLICES + 1) / 4)
    growths = (RATE - DIVIDEND) * STEP * jnp.arange(1, STEPS + 1)
    inputs = (
        jnp.repeat(surface, WEEKS, axis=0).reshape(-1, together, NODES),
        jnp.repeat(1 / (SPACING * deviations), WEEKS).reshape(-1, together),
        growths.reshape(-1, together),
        jax.random.uniform(key, (STEPS // together, together, PATHS), minval=1e-7, maxval=1 - 1e-7),
    )
    # The surface stays at each price level when the spot moves, as it does for gridstride's delta.
    start = jnp.zeros(PATHS) + jnp.log(spot / SPOT), jnp.full(PATHS, jnp.inf)
    body = jax.checkpoint(steps, prevent_cse=False)
    (moneyness, lowest), _ = jax.lax.scan(body, start, inputs, unroll=2 if together == 1 else 1)
    alive = jnp.clip((lowest + jnp.log(SPOT / BARRIER)) / RAMP + 0.5, 0, 1)
    payoff = jnp.maximum(SPOT * jnp.exp(moneyness + growths[-1]) - STRIKE, 0)
    return jnp.exp(-RATE * STEPS * STEP) * jnp.mean(alive * payoff)


def run(gradients: tuple[int, ...]) -> Result:
    z = LOWEST + SPACING * jnp.arange(NODES)
    surface = jnp.tile(VOLATILITY * (1 - 0.2 * z + 0.04 * z * z), (SLICES, 1))
    arguments = jnp.float32(SPOT), surface, jax.random.key(1, impl="rbg")
    arrangements: dict[str, Callable[..., jax.Array]] = {
        f"{name}, steps in blocks of {together}": functools.partial(barrier_price, lookup, together)
        for name, lookup in (GRADIENT_LOOKUPS if gradients else PRICE_LOOKUPS).items()
        for together in ((1, 4) if gradients else (1, 4, 12))
    }
    best = fastest(arrangements, arguments, gradients)
    vega_sum = float(best(*arguments)[1][1].sum()) if gradients else 0.0
    return result_of(best, arguments, gradients, PATHS) | {"vega_sum": vega_sum}


if __name__ == "__main__":
    gradients = {"none": (), "all": (0, 1)}
    report({f"local-barrier/jax/f32/{name}": functools.partial(run, by) for name, by in gradients.items()})
