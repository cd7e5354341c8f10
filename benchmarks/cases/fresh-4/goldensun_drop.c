#include "bench.h"
#ifndef GOAL
#define GOAL 3
#endif
/* gamecube */
static inline int r16(u32 *s) { *s = *s * 1103515245 + 12345; return *s >> 15 & 0xFFFE; }
static inline int keep(u64 seed) {
    u32 s = seed; int plain = (0x8C + 3 * (1 + (seed & 3)) - 0x2A) >> 1, djinn = plain * 460 / 400, steps = 0, missed = 0;
    for (int b = 0; b < 3; b++) {
        for (int m = 0; m < 0x20000; steps++) { int a = r16(&s); m += 0x4000 + ((a - r16(&s)) >> 2); }
        if (steps > 24) return 0;
        int hp = 0x96 + (r16(&s) * 0x28 >> 16), odd = 1, first = 0;
        do {
            odd ^= 1;
            first |= r16(&s) * 0x50 >> 20 == 0;
            int d = odd ? djinn : plain;
            if (r16(&s) < 2048) d += (d >> 2) + 6;
            hp -= d + (r16(&s) >> 14);
        } while (hp > 0);
        if (((first && r16(&s) % 100 < 30) || r16(&s) >= (odd ? 4096 : 1024)) && ++missed > 3 - GOAL) return 0;
    }
    return 1;
}
MAIN(0)
