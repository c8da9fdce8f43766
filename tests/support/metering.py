"""Bills random usage with examples/metering, a piece for each run, and again in plain Python: metering.py SEED

It runs in a copy of that folder.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from datetime import datetime, timedelta, timezone
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from zoneinfo import ZoneInfo


def read(*paths):
    return [json.loads(line, parse_float=Decimal) for path in paths for line in Path(path).read_text().splitlines()]


ZONES = {customer["name"]: ZoneInfo(customer["zone"]) for customer in read("customers.ndjson")}
PRICES = {price["meter"]: price for price in read("prices.ndjson")}


def make_events(chance):
    """Four months across both changes to summer time. Events come up to two days late, and some come again."""
    arrivals = []
    for number in range(3000):
        at = datetime(2024, 1, 25, tzinfo=timezone.utc) + timedelta(minutes=chance.randrange(120 * 24 * 60))
        event = {"id": f"e{number}", "at": at.isoformat(), "customer": chance.choice(sorted(ZONES)),
                 "meter": chance.choice(sorted(PRICES)), "quantity": chance.randrange(2000) / 100}
        arrivals += [(at + timedelta(hours=chance.uniform(0, 48)), event) for _ in range(chance.choice([1, 1, 2, 3]))]
    return [event for _, event in sorted(arrivals, key=lambda arrival: arrival[0])]


def bill_in_python(events):
    used = Counter()
    for event in {event["id"]: event for event in events}.values():
        month = datetime.fromisoformat(event["at"]).astimezone(ZONES[event["customer"]]).strftime("%Y-%m")
        used[month, event["customer"], event["meter"]] += Decimal(str(event["quantity"]))
    bills = {}
    for key, quantity in used.items():
        price = PRICES[key[2]]
        due = quantity * price["price"]
        if quantity > price["tier"]:
            due -= (quantity - price["tier"]) * (price["price"] - price["price_above"])
        bills[key] = (quantity, due.quantize(Decimal("0.01"), ROUND_HALF_UP))
    return bills


def bills_of(rows):
    return {(row["month"], row["customer"], row["meter"]): (row["used"], row["due"]) for row in rows}


def main():
    events = make_events(random.Random(sys.argv[1]))
    for start in range(0, len(events), 1000):
        with open("usage.log", "a") as log:
            log.writelines(json.dumps(event) + "\n" for event in events[start:start + 1000])
        subprocess.run(["./bill"], check=True)
        rows, expected = read(*Path("books").glob("*.ledger")), bill_in_python(events[:start + 1000])
        assert bills_of(rows) == expected, f"\n{bills_of(rows)}\n{expected}"
    final = [row for row in rows if "partial" not in row]
    assert len(final) == len(bills_of(final)), "a month was invoiced twice"
    assert bills_of(final) == {key: bill for key, bill in expected.items() if key[0] < "2024-05"}


main()
