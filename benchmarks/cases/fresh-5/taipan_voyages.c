#include "bench.h"
#define TARGET 400000
typedef struct { u64 a, b; } R;
static inline u64 murmur(u64 h) { h = (h ^ h >> 33) * 0xFF51AFD7ED558CCD, h = (h ^ h >> 33) * 0xC4CEB9FE1A85EC53; return h ^ h >> 33; }
static inline u64 draw(R *r) { u64 t = r->a ^ r->a << 23, b = r->a = r->b; return (r->b = t ^ t >> 17 ^ b ^ b >> 26) + b; }
static inline int below(R *r, u64 n) { return (draw(r) >> 1) % n; } /* a redraw has odds of 2^-56 */
static inline int silk(R *r, int port) {
    static const int BASE[7] = {50, 70, 70, 80, 50, 60, 60};
    int p = BASE[port] * (below(r, 3) + 1);
    if (!below(r, 9)) p = draw(r) & 1 ? p / 5 : p * (below(r, 5) + 5);
    return p;
}
static inline int keep(u64 seed) {
    R r; r.a = murmur(seed ? seed : 1ULL << 63), r.b = murmur(r.a);
    int cash = 400, debt = 5000, hold = 60, hull = 100, port = 0, price = silk(&r, 0);
    for (int month = 1; month <= 12; month++) {
        int cargo = price <= 140 ? cash / price : 0;
        if (cargo > hold) cargo = hold;
        cash -= cargo * price, port = (port + 1 + below(&r, 6)) % 7;
        if (!below(&r, 7)) {
            for (int ships = below(&r, hold / 10 + month) + 1; ships > 0; ships -= 1 + below(&r, 2))
                if ((hull -= below(&r, 2 * ships + 1)) <= 0) return 0;
            cash += 250 + below(&r, 1000);
        }
        if (!below(&r, 10) && (draw(&r) >> 40) * 0x1p-24 * 100 > hull) return 0;
        price = silk(&r, port), cash += cargo * price, debt += debt / 10;
        if (cash > 25000 && !below(&r, 20)) return 0;
        if (!port) { int paid = debt < cash / 2 ? debt : cash / 2; cash -= paid, debt -= paid; }
        if (cash > 4000 && !below(&r, 4)) cash -= 1500, hold += 50;
    }
    return !debt && cash >= TARGET;
}
MAIN(0)
