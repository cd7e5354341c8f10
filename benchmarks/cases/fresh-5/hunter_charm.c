#include "bench.h"
#define TARGET 45
typedef struct { u32 x, y, z, w; } R;
static inline u32 draw(R *r) {
    u32 t = r->x ^ r->x << 11;
    r->x = r->y, r->y = r->z, r->z = r->w;
    return r->w ^= r->w >> 19 ^ t ^ t >> 8;
}
static inline u32 fol(u32 w, int i) { return 1812433253 * (w ^ w >> 30) + i; }
static inline int pct(R *r) { return draw(r) * 100ULL >> 32; }
static const int LO[12] = {1,1,2,1,3,1,1,2,1,1,4,1}, HI[12] = {5,7,6,10,8,4,6,9,5,7,10,3};
static const int ODDS[15] = {74,100,100, 58,92,100, 42,82,99, 30,70,95, 20,58,88};
static inline int keep(u64 seed) {
    R r; r.x = fol(seed, 1), r.y = fol(r.x, 2), r.z = fol(r.y, 3), r.w = fol(r.z, 4);
    int total = 0;
    for (int k = 0; k < 8; k++) {
        if (total + 26 * (8 - k) < TARGET) return 0;
        u32 a = (draw(&r) & 0xFFFF) % 12, pa = draw(&r) & 0xFFFF, b = 0, pb = 0, neg = 0;
        int two = pct(&r) >= 35;
        if (two) b = draw(&r) & 0xFFFF, pb = draw(&r) & 0xFFFF, neg = draw(&r) & 1;
        int roll = pct(&r);
        if (a != 3) continue;
        int first = 1 + pa % 10, second = 0, q = first;
        if (two && (b %= 12) != 3) {
            second = LO[b] + pb % (HI[b] - LO[b] + 1);
            if (neg) second = -second; else q += second * 10 / HI[b];
        }
        const int *o = ODDS + (q >= 16 ? 4 : q >> 2) * 3;
        if (roll >= o[1]) total += first + second + (roll >= o[2] ? 6 : 4);
    }
    return total >= TARGET;
}
MAIN(0)
