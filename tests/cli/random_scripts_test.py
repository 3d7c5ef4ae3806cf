"""Prices random scripts, and compares each with what Python itself makes of the same text on the same paths."""

import math
import random

from command import CommandTest

SPOT, RATE, VOLATILITY = 1.0, 0.03, 0.3
DATES = [0.25, 0.5, 0.75, 1.0, 1.25]
NUMBERS, FLAGS = "xyz", ["alive", "hit"]


class Writer:
    """Writes a script that never looks ahead, and whose numbers stay finite."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, depth, leaves, forms):
        """Fills a form's {n}, {c} and {k} with numbers, conditions and constants."""
        form = self.random.choice(forms if depth > 0 and self.random.random() < 0.75 else leaves)
        fillers = {"n": self.number, "c": self.condition, "k": self.constant}
        first, *rest = form.split("{")
        return first + "".join(fillers[part[0]](depth - 1) + part[2:] for part in rest)

    def constant(self, _depth):
        return f"{self.random.uniform(0.1, 1.5):.6f}"

    def number(self, depth):
        leaves = [*NUMBERS, "spot(t)", "spot(t)", "spot(dates[max(i - 1, 0)])", "a[i % 3]", "b[-1]", "t", "{k}"]
        forms = [
            *["({n} + {n})", "({n} - {n} * {k})", "-{n}", "{n} / (1 + ({n}) ** 2)", "min({n}, {n}, {k})", "max(a)"],
            *["sqrt(abs({n}) + 1)", "log(1 + abs({n}))", "math.exp(-abs({n}))", "spot(t) ** {k}", "({c}) * {n}"],
            *["({n} if {c} else {n})", "(({c}) and {n} or {n})", "sum(v for v in a[1:] if v > {k})"],
            *["sorted([{n}, {n}, {k}])[1]", "sum([u * v for u, v in zip(a, reversed(b))]) / 9"],
        ]
        return self.pick(depth, leaves, forms)

    def condition(self, depth):
        leaves = [*FLAGS, "spot(t) > {k}", "spot(t) <= 1.01", "i % 2 == 0", "t != dates[-1]", "i in (1, 2)"]
        forms = [
            *["{c} and {c}", "({c} or {c})", "not {c}", "{n} < {k}", "0.05 < {n} <= {k}", "({c}) == ({c})"],
            *["any(v >= {k} for v in b)", "({c} if {c} else {c})", "alive and {c}", "not hit and {c}"],
        ]
        return self.pick(depth, leaves, forms)

    def statement(self):
        name, flag = self.random.choice(NUMBERS), self.random.choice(FLAGS)
        forms = [
            *[name + " = min(max({n}, -3), 3)", name + " += min(abs({n}), 1)", "x, y = y, x", flag + " = {c}"],
            *["alive = False", "hit = True", "hit |= {c}", "a[i % 3] = min(abs({n}), 2)", "b[0] *= {k}"],
            *["pay({n}, t)", "pay({n}, t)", "pay({n}, dates[-1])"],
            *["if {c}: break", "if {c}: continue", "if {c} and i > 1: return"],
        ]
        return self.pick(3, forms, forms)

    def block(self, depth):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            heads = []
            if depth > 0:
                branch = ["if {c}:", *["elif {c}:"] * self.random.randint(0, 1), *["else:"] * self.random.randint(0, 1)]
                heads = self.random.choice([[], branch, branch, ["for j in range(2):"]])
            for head in heads:
                lines += [self.pick(3, [head], [head]), *("    " + line for line in self.block(depth - 1))]
            lines.append(self.statement())
        if self.random.random() < 0.1:
            lines.append(self.random.choice(["break", "continue", "return"]))
        return lines

    def script(self):
        start = ["x, y, z = 1, 0.5, spot(0)", "alive, hit = True, False", "a = [0.3, 0.7, 1.1]"]
        start += [self.random.choice(["b = a", "b = a[:]"]), "for i, t in enumerate(dates):"]
        body = ["    " + line for line in self.block(2)]
        end = "pay(x + 2 * y + 3 * z + 4 * alive + 5 * hit + sum(a) + b[0] + t, dates[-1])"
        return "\n    ".join(["def payoff(dates):", *start, *body, end]) + "\n"


def prices_on(draws):
    prices, last = {0: SPOT}, 0
    for date, draw in zip(DATES, draws, strict=True):
        step = date - last
        prices[date] = prices[last] * math.exp((RATE - VOLATILITY**2 / 2) * step + VOLATILITY * math.sqrt(step) * draw)
        last = date
    return prices


def pythons_price(text, paths):
    payments = []
    names = {"math": math, "log": math.log, "sqrt": math.sqrt}
    names["pay"] = lambda amount, t: payments.append(amount * math.exp(-RATE * t))
    exec(text, names)
    for path in paths:
        names["spot"] = path.__getitem__
        names["payoff"](DATES)
    return math.fsum(payments) / len(paths)


class RandomScripts(CommandTest):
    example = "equity"

    def test_they_mean_what_python_means(self):
        generator = random.Random(1)
        draws = [[generator.gauss(0, 1) for _ in DATES] for _ in range(64)]
        self.save("draws.npy", "<f8", [draw for path in draws for draw in path], (len(draws), len(DATES)))
        # The first script observes every date, so that the book steps to each.
        scripts = ["def payoff(dates):\n    pay(sum(spot(t) for t in dates), dates[-1])\n"]
        scripts += [Writer(seed).script() for seed in range(100)]
        job = (
            f'[model]\ntype = "black-scholes"\nspot = {SPOT}\nrate = {RATE}\ndividend = 0\nvolatility = {VOLATILITY}\n'
            '[simulation]\nnormals = "draws.npy"\nprecision = "f64"\n'
        )
        for number, text in enumerate(scripts):
            self.write(f"{number}.payoff", text)
            job += f'[[trade]]\ntype = "script"\nscript = "{number}.payoff"\nterms = {{ dates = {DATES} }}\n'
        self.write("random.toml", job)
        trades = self.json("price random.toml --greeks none --device cpu")["trades"]
        paths = [prices_on(path) for path in draws]
        for text, trade in zip(scripts, trades, strict=True):
            self.assertAlmostEqual(trade["price"]["value"], pythons_price(text, paths), delta=1e-9, msg=text)
