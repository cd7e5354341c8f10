#include "bench.h"
#ifndef GOAL
#define GOAL 9
#endif
/* msvc. One bitboard for each colour, bit 8 * y + x. */
static inline u32 rnd(u32 *s) { *s = *s * 214013 + 2531011; return *s >> 16 & 0x7FFF; }
static inline u64 runs(u64 m) {
    u64 h = m & m >> 1 & m >> 2 & 0x3F3F3F3F3F3F3F3F, v = m & m >> 8 & m >> 16;
    return h | h << 1 | h << 2 | v | v << 8 | v << 16;
}
static inline int keep(u64 seed) {
    u32 s = seed; uint8_t b[64]; u64 m[7] = {0}, gone = 0;
    for (int i = 0; i < 64; i++) {
        int g;
        do g = rnd(&s) % 7;
        while (((i & 7) >= 2 && b[i - 1] == g && b[i - 2] == g) || (i >= 16 && b[i - 8] == g && b[i - 16] == g));
        b[i] = g; m[g] |= 1ULL << i;
    }
    for (int y = 7; y >= 0 && !gone; y--)
        for (int i = 8 * y; i < 8 * y + 7; i++) {
            int p = b[i], q = b[i + 1];
            if (p == q) continue;
            gone = runs(m[p] ^ 3ULL << i) | runs(m[q] ^ 3ULL << i);
            if (gone) { b[i] = q; b[i + 1] = p; break; }
        }
    int chain = 0;
    while (gone) {
        chain++;
        for (int x = 0; x < 8; x++) {
            if (!(gone >> x & 0x0101010101010101)) continue;
            int to = 56 + x;
            for (int i = to; i >= 0; i -= 8) if (!(gone >> i & 1)) b[to] = b[i], to -= 8;
            for (; to >= 0; to -= 8) b[to] = rnd(&s) % 7;
        }
        memset(m, 0, sizeof m);
        for (int i = 0; i < 64; i++) m[b[i]] |= 1ULL << i;
        gone = 0;
        for (int c = 0; c < 7; c++) gone |= runs(m[c]);
    }
    return chain >= GOAL;
}
MAIN(0)
