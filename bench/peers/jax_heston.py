"""The JAX peer for the Heston Asian of bench/options.hpp: the same scheme, with `grad` by all eight inputs.

It uses what was fastest on an H100: draws made beforehand by the `rbg` generator, a scan unrolled twice, steps
recomputed in the gradient, and a copy of the inputs for each path, so that no step reduces over paths.
XLA fuses other orders of the same arithmetic up to twice as badly. It gives no gamma and no errors.
"""

import functools

import jax
import jax.numpy as jnp
from jax_timing import Result, measure, report

PATHS, STEPS, STRIKE = 2**22, 252, 100
State = tuple[jax.Array, jax.Array, jax.Array]


def asian_price(spot: jax.Array, others: list[jax.Array], key: jax.Array) -> jax.Array:
    spot, rate, dividend, v0, kappa, theta, xi, rho = (jnp.broadcast_to(x, (PATHS,)) for x in (spot, *others))
    dt = 1 / STEPS
    decay = jnp.exp(-kappa * dt)
    inflow = theta * (1 - decay)
    slope = xi * xi * decay * (1 - decay) / kappa
    base = theta * xi * xi * (1 - decay) ** 2 / (2 * kappa)
    own_share = dt / 2 * (1 - rho * rho)
    leverage = rho / xi * (1 + kappa * dt / 2) - rho * rho * dt / 4
    growth = (rate - dividend) * dt

    def step(state: State, uniforms: jax.Array) -> tuple[State, None]:
        log_spot, before, total = state
        z_variance, z_spot = (2**0.5 * jax.lax.erf_inv(2 * uniforms[k] - 1) for k in range(2))
        mean = decay * before + inflow
        spread = slope * before + base
        quadratic = spread <= 1.5 * mean * mean
        c = jnp.sqrt(jnp.where(quadratic, mean * mean - spread / 2, mean * mean / 2))
        a = spread / 2 / (mean + c)
        room = 1 - 2 * leverage * a
        size = (mean * mean + spread) / (2 * mean)
        after = jnp.where(
            quadratic,
            (jnp.sqrt(c) + jnp.sqrt(a) * z_variance) ** 2,
            size * jnp.maximum(jnp.log(mean / (size * (1 - uniforms[0]))), 0),
        )
        correction = jnp.where(
            quadratic, leverage * c / room - jnp.log(room) / 2, jnp.log1p(leverage * mean / (1 - leverage * size))
        )
        residual = own_share * (before + after) + 1e-12
        log_spot = log_spot + growth + leverage * after - correction - residual / 2 + jnp.sqrt(residual) * z_spot
        return (log_spot, after, total + jnp.exp(log_spot)), None

    uniforms = jax.random.uniform(key, (STEPS, 2, PATHS), minval=1e-7, maxval=1 - 1e-7)
    zeros = jnp.zeros(PATHS)
    start = zeros, zeros + v0, zeros
    (_, _, total), _ = jax.lax.scan(jax.checkpoint(step, prevent_cse=False), start, uniforms, unroll=2)
    return jnp.mean(jnp.exp(-rate) * jnp.maximum(spot * total / STEPS - STRIKE, 0))


def run(gradients: tuple[int, ...]) -> Result:
    spot, *others = (jnp.float32(x) for x in (100, 0.03, 0.01, 0.04, 2, 0.05, 0.3, -0.7))
    return measure(asian_price, (spot, others, jax.random.key(1, impl="rbg")), gradients, PATHS)


if __name__ == "__main__":
    gradients = {"none": (), "all": (0, 1)}
    report({f"heston-asian/jax/f32/{name}": functools.partial(run, by) for name, by in gradients.items()})
