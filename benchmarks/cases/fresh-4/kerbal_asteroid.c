#include "bench.h"
#ifndef GOAL
#define GOAL 16
#endif
/* delphi */
#define MU 3.5316e12
#define SOI 84159286.0
static inline u32 draw(u32 *s) { return *s = *s * 134775813 + 1; }
static inline double unit(u32 *s) { return draw(s) * 0x1p-32; }
static inline int keep(u64 seed) {
    u32 s = seed;
    for (int n = 3 + (draw(&s) >> 30); n; n--) {
        double size = unit(&s), p = unit(&s), e = unit(&s), i1 = unit(&s), i2 = unit(&s);
        if (size < log(400.0) / 7.5) continue;
        p = 300000 + (0.5 * SOI - 300000) * p; e = 60 + 840 * e;
        if (p < 670000) continue;
        double a = (p + SOI) / 2, brake = sqrt(e * e + 2 * MU / p) - sqrt(MU * (2 / p - 1 / a));
        if (brake >= GOAL) continue;
        if (brake + 2 * sqrt(MU * (2 / SOI - 1 / a)) * sin(fabs(90 * (i1 - i2)) * (M_PI / 180) / 2) < GOAL) return 1;
    }
    return 0;
}
MAIN(0)
