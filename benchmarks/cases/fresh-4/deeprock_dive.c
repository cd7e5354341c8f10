#include "bench.h"
#ifndef GOAL
#define GOAL 1130
#endif
/* unreal */
static inline float fr(u32 *s) { *s = *s * 196314165 + 907633515; return (*s >> 9) * 0x1p-23f; }
static inline int below(u32 *s, int n) { return fr(s) * (float)n; }
static inline double range(u32 *s, double a, double b) { return a + (b - a) * fr(s); }
static inline int keep(u64 seed) {
    u32 s = seed; double nitra = 0; int swarms = 0;
    for (int stage = 0; stage < 3; stage++) {
        int length = 1 + below(&s, 3), complexity = 1 + below(&s, 3), n = 3 + below(&s, 3) + length;
        if (!stage && n <= 4) return 0;
        double mined = 0;
        while (n--) { double v = range(&s, 20, 60); mined += fr(&s) < 0.15 ? v * 0.5 : v; }
        if (stage && below(&s, 8) == 0) mined *= 1.25;
        if (mined < 240) return 0;
        nitra += mined;
        double end = 60 * (6 + 3 * length + 2 * complexity);
        for (double t = range(&s, 120, 300); t < end; t += range(&s, 350, 500) - (stage ? 105 : 90)) swarms++;
        if (swarms > 9) return 0;
    }
    return nitra >= GOAL;
}
MAIN(0)
