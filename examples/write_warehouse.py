"""Writes the example warehouse: a made-up tea wholesaler, with the faults that real data has."""

import csv
import random
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path

CUSTOMERS, PRODUCTS, ORDERS = 300, 40, 1500
START = datetime(2025, 1, 1)

rng = random.Random(1)
Row = Sequence[object]


def pick(weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def customer(number: int) -> Row:
    state = pick({"SP": 40, "RJ": 20, "MG": 15, "PR": 10, "BA": 8, "Sp": 4, "sp": 3})
    email = f"shop{number}@example.com" if rng.random() < 0.9 else ""
    postcode = f"{rng.randrange(1000, 99999):05}" + ("" if number % 97 == 0 else "-000")
    joined = "1900-01-01" if number == 77 else (START - timedelta(rng.randrange(1500))).date()
    return number, email, state, postcode, joined, pick({"true": 1, "false": 2}), ""


def product(number: int) -> Row:
    kind = pick({"black": 4, "green": 3, "herbal": 2, "mate": 2, "oolong": 1})
    grams = "unknown" if number % 19 == 0 else rng.choice([50, 100, 250, 500])
    return number, f"TE-{1000 + 7 * number}", kind, grams, f"{rng.lognormvariate(3, 0.4):.2f}"


def order(number: int, products: list[Row]) -> Row:
    product_id, *_, price = rng.choice(products)
    quantity = 1 + int(rng.expovariate(0.25))
    placed = START + timedelta(seconds=int(365 * 86400 * (number / ORDERS) ** 0.8))
    status = pick({"delivered": 80, "shipped": 10, "cancelled": 6, "returned": 4})
    coupon = pick({"": 90, "WELCOME": 6, "WINTER": 4})
    total = f"{quantity * float(str(price)):.2f}"
    customer_id = 1 + int(CUSTOMERS * rng.random() ** 2)
    return number, customer_id, product_id, placed, quantity, total, status, coupon


def write(table: str, header: str, rows: Iterable[Row]) -> None:
    with (Path(__file__).parent / "warehouse" / f"{table}.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


if __name__ == "__main__":
    customers = [customer(number) for number in range(1, CUSTOMERS + 1)]
    products = [product(number) for number in range(1, PRODUCTS + 1)]
    orders = [order(number, products) for number in range(1, ORDERS + 1)]
    loaded_twice = orders[700:703]
    write("customers", "customer_id email state postcode joined newsletter fax", customers)
    write("products", "product_id sku kind grams price", products)
    header = "order_id customer_id product_id placed_at quantity total status coupon"
    write("orders", header, orders + loaded_twice)
