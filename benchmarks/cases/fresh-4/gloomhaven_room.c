#include "bench.h"
#ifndef GOAL
#define GOAL 8
#endif
/* unity */
typedef struct { u32 x, y, z, w; } R;
static inline u32 rnd(R *r) { u32 t = r->x ^ r->x << 11; r->x = r->y; r->y = r->z; r->z = r->w; return r->w ^= r->w >> 19 ^ t ^ t >> 8; }
typedef struct { int8_t c[40]; int n, stale; } Deck;
static const Deck FULL = {{0,0,0,0,0,0,1,1,1,1,1,-1,-1,-1,-1,-1,2,-2,8,9}, 20, 0};
static inline int hit(Deck *d, R *r, int attack) {
    int i = rnd(r) % d->n--, c = d->c[i];
    memmove(d->c + i, d->c + i + 1, 20);
    if (c >= 8) { d->stale = 1; return c == 8 ? 2 * attack : 0; }
    return attack + c;
}
static inline int keep(u64 seed) {
    R r; r.x = seed; r.y = r.x * 1812433253 + 1; r.z = r.y * 1812433253 + 1; r.w = r.z * 1812433253 + 1;
    int hp[4], elite[4], any = 0, n = 4, me = 10;
    for (int i = 0; i < 4; i++) { any |= elite[i] = rnd(&r) % 4 == 0; hp[i] = 5 + 4 * elite[i]; }
    if (!any) return 0;
    Deck a = FULL, b = FULL;
    for (int round = 0; round < 5; round++) {
        for (int k = 0; k < 2; k++) {
            int t = 0;
            for (int i = 1; i < n; i++) if (hp[i] < hp[t]) t = i;
            int d = hit(&a, &r, 3) - elite[t];
            if (d > 0 && (hp[t] -= d) <= 0) {
                if (!--n) return 1;
                for (int i = t; i < n; i++) hp[i] = hp[i + 1], elite[i] = elite[i + 1];
            }
        }
        for (int i = 0; i < n && i < 2; i++) if ((me -= hit(&b, &r, 2 + elite[i])) < GOAL) return 0;
        if (a.stale) a = FULL;
        if (b.stale) b = FULL;
    }
    return 0;
}
MAIN(0)
