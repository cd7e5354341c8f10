#include "bench.h"
#ifndef GOAL
#define GOAL 85
#endif
/* love2d. The dice are counts, four bits for each face. */
static inline int rnd(u64 *r, int n) { u64 s = *r; s ^= s >> 12; s ^= s << 25; *r = s ^= s >> 27; return (s * 2685821657736338717ULL >> 12) * 0x1p-52 * n; }
static const int SIZE[] = {1,1,2,2,1,1,2,1,1}, POISON[] = {0,0,0,0,0,0,0,2,3};
static const u32 FITS[] = {0xFFFFFF, 0xFFF, 0xFFFF, 0xF00000, 0xF0F0F0, 0x0F0F0F, 0xFFFFFF, 0xFF0000, 0xFF};
static const uint8_t DAMAGE[9][6] = {{1,2,3,4,5,6},{2,3,4},{2,4,6,8},{0,0,0,0,0,10},{2,3,4,5,6,7},{1,2,3,4,5,6},{3,4,5,6,7,8},{3,3,3,3,3,3},{0}};
static inline int keep(u64 seed) {
    u64 k = seed * 2097151 - 1; k = (k ^ k >> 24) * 265; k = (k ^ k >> 14) * 21; k = (k ^ k >> 28) * 2147483649ULL;
    u32 chests = 0x87654321; int worn[5] = {0}, n = 1, size = 1, total = 0, poison = 0;
    for (int i = 0; i < 4; i++) {
        int at = 4 * rnd(&k, 8 - i), e = chests >> at & 15; u32 low = (1u << at) - 1;
        chests = (chests & low) | (chests >> 4 & ~low);
        if (size + SIZE[e] <= 6) size += SIZE[e], worn[n++] = e;
    }
    for (int t = 0; t < 3; t++) {
        u32 dice = 0;
        for (int i = 0; i < 4; i++) dice += 1 << 4 * rnd(&k, 6);
        for (int i = n - 1; i >= 0; i--) {
            int e = worn[i]; u32 m = dice & FITS[e];
            if (!m) continue;
            int d = (31 - __builtin_clz(m)) / 4;
            dice -= 1 << 4 * d; total += DAMAGE[e][d]; poison += POISON[e];
        }
        total += poison; poison -= poison > 0;
    }
    return total >= GOAL;
}
MAIN(0)
