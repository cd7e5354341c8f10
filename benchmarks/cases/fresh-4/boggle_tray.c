#include "bench.h"
#ifndef GOAL
#define GOAL 14
#endif
/* Python's Mersenne Twister, twisted a word at a time. */
static u32 base[624], mt[624], near[16], need[12]; static int at;
static const char *DICE[] = {"AAEEGN","ABBJOO","ACHOPS","AFFKPS","AOOTTW","CIMOTU","DEILRX","DELRVY","DISTTY","EEGHNW","EEINSU","EHRTVW","EIOSST","ELRTTY","HIMNQU","HLNNRZ"};
static const char *WORDS[] = {"STONE","NOTES","TONES","ONSET","HONEST","OTHER","THOSE","SHORE","STORE","TREES","SHEET","THERE"};
__attribute__((constructor)) static void setup(void) {
    base[0] = 19650218;
    for (int i = 1; i < 624; i++) base[i] = 1812433253 * (base[i - 1] ^ base[i - 1] >> 30) + i;
    for (int i = 0; i < 16; i++) for (int j = 0; j < 16; j++)
        if (i != j && abs(i / 4 - j / 4) < 2 && abs(i % 4 - j % 4) < 2) near[i] |= 1 << j;
    for (int w = 0; w < 12; w++) for (const char *p = WORDS[w]; *p; p++) need[w] |= 1 << (*p - 'A');
}
static inline void init(u32 key) {
    u32 w = base[0];
    for (int i = 1; i < 624; i++) mt[i] = w = (base[i] ^ (w ^ w >> 30) * 1664525) + key;
    mt[1] = w = (mt[1] ^ (w ^ w >> 30) * 1664525) + key;
    for (int i = 2; i < 624; i++) mt[i] = w = (mt[i] ^ (w ^ w >> 30) * 1566083941) - i;
    mt[1] = (mt[1] ^ (w ^ w >> 30) * 1566083941) - 1;
    mt[0] = 0x80000000; at = 0;
}
static inline u32 draw(void) {
    int i = at; at = i == 623 ? 0 : i + 1;
    u32 y = (mt[i] & 0x80000000) | (mt[at] & 0x7FFFFFFF);
    u32 v = mt[i] = mt[i < 227 ? i + 397 : i - 227] ^ y >> 1 ^ (-(y & 1) & 0x9908B0DF);
    v ^= v >> 11; v ^= v << 7 & 0x9D2C5680; v ^= v << 15 & 0xEFC60000;
    return v ^ v >> 18;
}
static inline u32 below(u32 n) { u32 v; do v = draw() >> __builtin_clz(n); while (v >= n); return v; }
static int trace(const u32 *where, const char *w, u32 from, u32 used) {
    if (!*w) return 1;
    for (u32 m = where[*w - 'A'] & from & ~used; m; m &= m - 1) {
        int i = __builtin_ctz(m);
        if (trace(where, w + 1, near[i], used | 1 << i)) return 1;
    }
    return 0;
}
static inline int keep(u64 seed) {
    init(seed);
    uint8_t d[16]; u32 where[26] = {0}, have = 0;
    for (int i = 0; i < 16; i++) d[i] = i;
    for (int i = 15; i; i--) { int j = below(i + 1), t = d[i]; d[i] = d[j]; d[j] = t; }
    for (int i = 0; i < 16; i++) { int c = DICE[d[i]][below(6)] - 'A'; where[c] |= 1 << i; have |= 1 << c; }
    int score = 0, left = 25;
    for (int w = 0; w < 12 && score + left >= GOAL; w++) {
        int p = w == 4 ? 3 : 2; left -= p;
        if (!(need[w] & ~have) && trace(where, WORDS[w], 0xFFFF, 0)) score += p;
    }
    return score >= GOAL;
}
MAIN(0)
