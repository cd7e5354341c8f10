#include "bench.h"
#ifndef GOAL
#define GOAL 42
#endif
/* godot4 */
#define INC (2 * 1442695040888963407ULL + 1)
static inline u32 rnd(u64 *s) { u64 o = *s; *s = o * 6364136223846793005ULL + INC; u32 m = (o >> 18 ^ o) >> 27, k = o >> 59; return m >> k | m << (-k & 31); }
static inline int keep(u64 seed) {
    static const int DX[] = {1, -1, 0, 0}, DY[] = {0, 0, 1, -1};
    u64 s = (seed + INC) * 6364136223846793005ULL + INC;
    uint8_t g[280] = {0}; /* 0 rock, 1 floor, 2 water or seen */
    int x = 10, y = 7, water = 0; g[150] = 2;
    for (int t = 0; t < 24; t++) {
        int d = rnd(&s) & 3;
        for (int n = 2 + (rnd(&s) & 3); n; n--) {
            int nx = x + DX[d], ny = y + DY[d];
            if ((u32)(nx - 1) >= 18 || (u32)(ny - 1) >= 12) break;
            x = nx; y = ny;
            if (!g[y * 20 + x]) { int w = !(rnd(&s) & 15); water += w; g[y * 20 + x] = 1 + w; }
        }
    }
    int altar = y * 20 + x;
    if (water < 2 || g[altar] != 1) return 0;
    uint16_t q[128]; int head = 0, tail = 1; q[0] = 150;
    for (int steps = 0; head < tail; steps++)
        for (int end = tail; head < end;) {
            int p = q[head++];
            if (p == altar) return steps >= GOAL;
            for (int d = 0; d < 4; d++) { int n = p + DX[d] + 20 * DY[d]; if (g[n] == 1) g[n] = 2, q[tail++] = n; }
        }
    return 0;
}
MAIN(0)
