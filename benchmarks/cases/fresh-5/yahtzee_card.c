#include "bench.h"
#define TARGET 310
/* Python's Mersenne Twister, twisted a word at a time */
static u32 base[624], mt[624];
static int at;
__attribute__((constructor)) static void setup(void) {
    base[0] = 19650218;
    for (int i = 1; i < 624; i++) base[i] = 1812433253 * (base[i - 1] ^ base[i - 1] >> 30) + i;
}
static inline void init(u32 s) {
    u32 w = base[0];
    for (int i = 1; i < 624; i++) mt[i] = w = (base[i] ^ (w ^ w >> 30) * 1664525) + s;
    mt[1] = w = (mt[1] ^ (w ^ w >> 30) * 1664525) + s;
    for (int i = 2; i < 624; i++) mt[i] = w = (mt[i] ^ (w ^ w >> 30) * 1566083941) - i;
    mt[1] = (mt[1] ^ (w ^ w >> 30) * 1566083941) - 1;
    mt[0] = 0x80000000, at = 0;
}
static inline u32 draw(void) {
    int i = at; at = i == 623 ? 0 : i + 1;
    u32 y = (mt[i] & 0x80000000) | (mt[at] & 0x7FFFFFFF);
    u32 v = mt[i] = mt[i < 227 ? i + 397 : i - 227] ^ y >> 1 ^ (-(y & 1) & 0x9908B0DF);
    v ^= v >> 11, v ^= v << 7 & 0x9D2C5680, v ^= v << 15 & 0xEFC60000;
    return v ^ v >> 18;
}
static inline int keep(u64 seed) {
    init(seed);
    int open = 0x1FFF, total = 0, upper = 0;
    while (open) {
        int c[6] = {0}, n = 0, m = 0, top, run;
        for (int t = 0;; t++) {
            for (; n < 5; n++) { u32 f; do f = draw() >> 29; while (f > 5); c[f]++, m |= 1 << f; }
            top = 0;
            for (int f = 1; f < 6; f++) if (c[f] >= c[top]) top = f;
            run = m & m >> 1 & m >> 2 & m >> 3;
            if (t == 2) break;
            if (run && open & 128) { for (int f = 0; f < 6; f++) c[f] = m >> f & 1; n = __builtin_popcount(m); }
            else { n = c[top]; memset(c, 0, sizeof c); c[top] = n, m = 1 << top; }
        }
        int s[13], sum = 0, most = c[top], best = 0, box = 0;
        for (int f = 0; f < 6; f++) sum += s[f] = c[f] * (f + 1);
        s[6] = most == 5 ? 50 : 0, s[7] = run & m >> 4 ? 40 : 0, s[8] = run ? 30 : 0;
        s[9] = most == 3 && __builtin_popcount(m) == 2 ? 25 : 0;
        s[10] = most >= 4 ? sum : 0, s[11] = most >= 3 ? sum : 0, s[12] = sum;
        for (int b = 0; b < 13; b++) if (open >> b & 1 && s[b] > best) best = s[b], box = b;
        if (!best) return 0;
        open ^= 1 << box, total += best;
        if (box < 6) upper += best;
    }
    return total + (upper >= 63 ? 35 : 0) >= TARGET;
}
MAIN(0)
