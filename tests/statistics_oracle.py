"""Holds aggr's statistics, digit for digit, to Python's on fractions, for groups of numbers seeded by $SEED."""

import json
import math
import statistics
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from decimal_oracle import FINE, STORED, as_quotient, chance

SOURCES: list[Callable[[], str]] = [
    lambda: str(chance.randint(-3, 3)),
    lambda: str(chance.randint(0, 9999) / 100),
    lambda: repr(chance.gauss(0, 1) * 10 ** chance.randint(-12, 12)),
    lambda: str(1700000000000000000 + chance.randint(0, 99)),
    lambda: f"{chance.randint(-(10**25), 10**25)}e{chance.randint(-8, 8)}",
    lambda: f"{chance.randint(-99, 99)}e{chance.choice([-35, -31, 0, 30, 33])}",
]
OUTPUTS = "lo=min(x), hi=max(x), v=variance(x), s=stddev(x), m=median(x), p=percentile(x, 99.9), d=count_distinct(x)"


def decimal_of(fraction: Fraction) -> Decimal:
    return FINE.divide(fraction.numerator, fraction.denominator)


def percentile(ordered: list[Fraction], percent: str) -> Decimal:
    position = Fraction(percent) / 100 * (len(ordered) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return STORED.plus(decimal_of(below + (above - below) * (position % 1)))


def expected_row(key: int, numerals: list[str]) -> dict[str, Decimal]:
    ordered = sorted(map(Fraction, numerals))
    variance = decimal_of(statistics.variance(ordered))
    return {
        "k": Decimal(key),
        "lo": decimal_of(ordered[0]),
        "hi": decimal_of(ordered[-1]),
        "v": as_quotient(variance),
        "s": as_quotient(FINE.sqrt(variance)),
        "m": percentile(ordered, "50"),
        "p": percentile(ordered, "99.9"),
        "d": Decimal(len(set(ordered))),
    }


def random_group() -> list[str]:
    sources = chance.sample(SOURCES, chance.randint(1, 2))
    return [chance.choice(sources)() for _ in range(chance.choice([2, 3, 10, 200]))]


def main() -> None:
    groups = [random_group() for _ in range(200)]
    records = "".join(f'{{"k":{key},"x":{x}}}\n' for key, group in enumerate(groups) for x in group)
    command = ["aggr", "-g", "k", "-o", OUTPUTS]
    rows = subprocess.run(command, input=records, stdout=subprocess.PIPE, text=True, check=True).stdout
    for key, (group, row) in enumerate(zip(groups, rows.splitlines(), strict=True)):
        expected = expected_row(key, group)
        if json.loads(row, parse_int=Decimal, parse_float=Decimal) != expected:
            sys.exit(f"{group}\ngave {row}\nnot {expected}")


if __name__ == "__main__":
    main()
