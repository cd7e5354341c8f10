#include "bench.h"
#define TARGET 7
/* One bitboard a colour, ten bits a column; a column never holds more than eight. */
static inline int pick(u64 *r, int n) {
    u64 s = *r; s ^= s >> 12, s ^= s << 25, *r = s ^= s >> 27;
    return (s * 2685821657736338717ULL >> 12) * 0x1p-52 * n;
}
static inline u64 hash(u64 k) {
    k = (k << 21) - k - 1, k = (k ^ k >> 24) * 265, k = (k ^ k >> 14) * 21;
    return (k ^ k >> 28) * 0x80000001ULL;
}
static inline u64 grow(u64 g) { return g | g << 1 | g >> 1 | g << 10 | g >> 10; }
static inline u64 popping(u64 b) {
    u64 u = b & b << 1, d = b & b >> 1, l = b & b << 10, r = b & b >> 10;
    u64 three = (u & d & (l | r)) | (l & r & (u | d)), two = (u & d) | (l & r) | ((u | d) & (l | r));
    u64 g = three | (two & (two << 1 | two >> 1 | two << 10 | two >> 10));
    return grow(g) & b;
}
static inline int keep(u64 seed) {
    u64 r = hash(seed), b[4] = {0};
    if (!r) r = hash(0);
    int h[6] = {0};
    for (int t = 0; t < 24; t++) {
        int x = t % 6, n = t < 2 ? 3 : 4, p = pick(&r, n), q = pick(&r, n), chain = 0;
        b[p] |= 1ULL << (10 * x + h[x]++), b[q] |= 1ULL << (10 * x + h[x]++);
        for (u64 gone = popping(b[p]) | popping(b[q]); gone; gone = popping(b[0]) | popping(b[1]) | popping(b[2]) | popping(b[3])) {
            if (++chain >= TARGET) return 1;
            while (gone) {
                int i = 63 - __builtin_clzll(gone), col = i / 10;
                u64 above = (1ULL << (10 * col + 10)) - (1ULL << i);
                for (int c = 0; c < 4; c++) b[c] = (b[c] & ~above) | ((b[c] & above) >> 1 & above);
                h[col]--, gone ^= 1ULL << i;
            }
        }
    }
    return 0;
}
MAIN(0)
