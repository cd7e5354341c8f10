#include "bench.h"
#ifndef GOAL
#define GOAL 3
#endif
/* libgdx. A rejected draw has a chance below 2^-56, and is ignored. */
typedef struct { u64 a, b; } R;
static inline u64 mur(u64 h) { h = (h ^ h >> 33) * 0xFF51AFD7ED558CCD; h = (h ^ h >> 33) * 0xC4CEB9FE1A85EC53; return h ^ h >> 33; }
static inline int ni(R *r, u32 n) { u64 t = r->a ^ r->a << 23, b = r->b; r->a = b; r->b = t ^ t >> 17 ^ b ^ b >> 26; return ((b + r->b) >> 1) % n; }
typedef struct { int name, traits, stew; } C;
static inline int name(R *r) { int s = ni(r, 6); return s * 5 + ni(r, 5); }
static inline C stranger(R *r, int n) { C c = {n, 0, 0}; for (int t = 0; t < 4; t++) c.traits |= (ni(r, 100) < 12) << t; c.stew = ni(r, 10); return c; }
static inline int keep(u64 seed) {
    static const int CHANCE[] = {1, 25, 70}, WORTH[] = {0,5,3,8,1,6,4,9,-4,1,-1,4,-3,2,0,5};
    R r; r.a = mur(seed ? seed : 1ULL << 63); r.b = mur(r.a);
    C k = stranger(&r, name(&r)); int names[5], same = 1;
    for (int g = 0; g < 5; g++) {
        names[g] = k.name;
        C q = stranger(&r, 0), best = k; int n = ni(&r, 4), top = -99;
        if (!n) return 0;
        while (n--) {
            C c = {ni(&r, 10) == 0 ? k.name : name(&r), 0, 0};
            for (int t = 0; t < 4; t++) c.traits |= (ni(&r, 100) < CHANCE[(k.traits >> t & 1) + (q.traits >> t & 1)]) << t;
            c.stew = (k.stew + q.stew) / 4 + ni(&r, 6);
            if (c.stew + WORTH[c.traits] > top) top = c.stew + WORTH[c.traits], best = c;
        }
        k = best;
    }
    if ((k.traits & 11) != 3 || k.name % 5 != 1) return 0;
    for (int g = 0; g < 5; g++) same += names[g] == k.name;
    return same >= GOAL;
}
MAIN(0)
