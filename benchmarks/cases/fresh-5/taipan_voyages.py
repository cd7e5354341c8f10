"""A year of trading, after Taipan!: buy all the silk that fits, sail on, sell, and never be sunk or robbed."""

TARGET = 400000

BASE_PRICE = (11, 14, 15, 16, 10, 13, 12)  # silk, in the seven ports


def silk_price(rng, port):
    price = BASE_PRICE[port] // 2 * (rng.nextInt(3) + 1) * 10
    if rng.nextInt(9) == 0:
        if rng.nextBoolean():
            price //= 5
        else:
            price *= rng.nextInt(5) + 5
    return price


def keep(rng):
    cash, debt, hold, hull = 400, 5000, 60, 100
    port = 0
    price = silk_price(rng, port)
    for month in range(1, 13):
        cargo = min(hold, cash // price) if price <= 140 else 0
        cash -= cargo * price
        port = (port + 1 + rng.nextInt(6)) % 7

        if rng.nextInt(7) == 0:  # pirates
            ships = rng.nextInt(hold // 10 + month) + 1
            while ships > 0:
                hull -= rng.nextInt(2 * ships + 1)
                if hull <= 0:
                    return False
                ships -= 1 + rng.nextInt(2)
            cash += 250 + rng.nextInt(1000)
        if rng.nextInt(10) == 0 and rng.nextFloat() * 100 > hull:  # a storm
            return False

        price = silk_price(rng, port)
        cash += cargo * price
        debt += debt // 10
        if cash > 25000 and rng.nextInt(20) == 0:
            return False
        if port == 0:
            paid = min(debt, cash // 2)
            cash, debt = cash - paid, debt - paid
        if cash > 4000 and rng.nextInt(4) == 0:
            cash -= 1500
            hold += 50
    return debt == 0 and cash >= TARGET
