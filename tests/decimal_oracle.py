"""Holds the calculator in tests/unit/decimal.c to Python's decimal module, on operands seeded by $SEED.

Usage: decimal_oracle.py ROUNDS
"""

import decimal
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from decimal import Context, Decimal

Case = tuple[str, str]

EXACT = Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
FINE = Context(prec=130, traps=[])
STORED = Context(prec=38)
ROUNDINGS = {
    "round": decimal.ROUND_HALF_UP,
    "floor": decimal.ROUND_FLOOR,
    "ceiling": decimal.ROUND_CEILING,
    "truncate": decimal.ROUND_DOWN,
}
chance = random.Random(int(os.environ.get("SEED", "1")))


def written(number: Decimal, most_digits: int = 38) -> str:
    if not number:
        return "0"
    number = number.normalize(EXACT)
    plain = format(number, "f")
    if all(len(side) <= most_digits for side in plain.lstrip("-").split(".")):
        return plain
    return format(number, "e").replace("+", "")


def as_quotient(number: Decimal) -> Decimal:
    kept = STORED.plus(number)
    return Context(prec=min(max(kept.adjusted() + 1, 17), 38)).plus(kept)


def in_range(number: Decimal) -> bool:
    return not number or abs(number.adjusted()) <= 9999


def digits(count: int) -> str:
    """Favours the runs that carry, cancel and tie."""
    alphabet = chance.choice(["0123456789", "0123456789", "9", "09", "0005", "49", "0"])
    significant = chance.choice([count, chance.randint(1, count)])
    rest = "".join(chance.choices(alphabet, k=significant - 1))
    return (chance.choice("1123455678999") + rest).ljust(count, "0")


def operand() -> str:
    coefficient = digits(chance.choice([1, 2, 4, 17, 18, 19, 20, 37, 38, chance.randint(1, 38)]))
    if chance.random() < 0.08:
        coefficient = str(chance.choice([0, 0, 1, 2**63 - 1, 2**63, 2**64 - 1, 2**64]))
    spread = chance.choices([0, 3, 20, 45, 400, 9960], [4, 8, 8, 8, 2, 1])[0]
    return f"{chance.choice(['', '', '-'])}{coefficient}e{chance.randint(-spread, spread)}"


def binary_cases() -> Iterator[Case]:
    x, y = operand(), operand()
    a, b = Decimal(x), Decimal(y)
    yield f"add {x} {y}", written(STORED.add(a, b))
    yield f"subtract {x} {y}", written(STORED.subtract(a, b))
    yield f"multiply {x} {y}", written(STORED.multiply(a, b))
    yield f"compare {x} {y}", written(a.compare(b))
    yield f"compare {x} {written(a)}", "0"
    yield f"divide {x} {y}", written(as_quotient(FINE.divide(a, b))) if b else "none"
    yield f"remainder {x} {y}", written(EXACT.remainder(a, b)) if b else "none"
    near = STORED.next_plus(a) if a else a
    yield f"subtract {x} {near}", written(STORED.subtract(a, near))


def unary_cases() -> Iterator[Case]:
    x = operand()
    a = Decimal(x)
    yield f"reload {x}", written(a)
    yield f"integer {x}", written(a) if a == a.to_integral_value() and -(2**63) <= a < 2**63 else "none"
    yield f"sqrt {x}", written(as_quotient(FINE.sqrt(a))) if a >= 0 else "none"
    yield f"log {x}", written(as_quotient(FINE.ln(a))) if a > 0 else "none"
    near_one = STORED.add(1, a.scaleb(-a.adjusted() - chance.randint(1, 37), EXACT))
    yield f"log {near_one}", written(as_quotient(FINE.ln(near_one)))
    root = Decimal(digits(chance.randint(1, 19))).scaleb(chance.randint(-30, 30))
    yield f"sqrt {STORED.multiply(root, root)}", written(as_quotient(root))


def rounding_cases() -> Iterator[Case]:
    x, places = operand(), chance.randint(-40, 40)
    a = Decimal(x)
    for name, rounding in ROUNDINGS.items():
        yield f"{name} {x} {places}", written(a.quantize(Decimal(f"1e{-places}"), rounding, EXACT))
    scaled = a.scaleb(places, EXACT).to_integral_value(decimal.ROUND_FLOOR)
    yield f"scaled {x} {places}", written(scaled) if scaled.copy_abs() < 10**38 else "none"
    places = abs(places) % 39
    fixed = a.quantize(Decimal(f"1e{-places}"), decimal.ROUND_HALF_UP, EXACT)
    yield f"fixed {x} {places}", format(fixed if fixed else fixed.copy_abs(), "f")


def power_cases() -> Iterator[Case]:
    near_one = f"1.{'0' * chance.randint(0, 34)}{digits(3)}"
    x = chance.choice([operand(), near_one, "-" + near_one, digits(2)])
    y = chance.choice([operand(), str(chance.randint(-40, 40)), f"{chance.randint(-999, 999)}e-2"])
    a, b = Decimal(x), Decimal(y)
    power = FINE.power(a, b) if b else Decimal(1)
    expected = "none"
    if power.is_finite() and (power or not a):
        power = STORED.plus(power) if b >= 0 and b == b.to_integral_value() else as_quotient(power)
        expected = written(power) if in_range(power) else "none"
    yield f"power {x} {y}", expected


def text_cases() -> Iterator[Case]:
    whole = chance.choice(["0", digits(chance.randint(1, 22)), digits(chance.randint(30, 45))])
    fraction = chance.choice(["", "." + "0" * chance.choice([0, 0, 3, 12, 40]) + digits(chance.randint(1, 25))])
    exponent = chance.choice(["", "", f"e{chance.randint(-50, 50)}", f"E+0{chance.randint(9950, 10010)}", "e-9990"])
    text = chance.choice(["", "-"]) + whole + fraction + exponent
    exact = Decimal(text)
    yield f"parse {text}", written(STORED.plus(exact)) if in_range(STORED.plus(exact)) else "out of range"
    length = len(exact.normalize(EXACT).as_tuple().digits)
    yield f"canonical {text}", written(exact, 38 + length if length > 38 else 38)


def main() -> None:
    makers = [binary_cases, unary_cases, rounding_cases, power_cases, text_cases]
    cases = [case for _ in range(int(sys.argv[1])) for make in makers for case in make()]
    questions = "".join(f"{question}\n" for question, _ in cases)
    answers = subprocess.run(["decimal"], input=questions, stdout=subprocess.PIPE, text=True, check=True).stdout
    wrong = [
        f"{question}: {answer}, not {expected}"
        for (question, expected), answer in zip(cases, answers.splitlines(), strict=True)
        if answer != expected
    ]
    if wrong:
        sys.exit("\n".join([f"{len(wrong)} of {len(cases)} are wrong", *wrong[:20]]))


if __name__ == "__main__":
    main()
