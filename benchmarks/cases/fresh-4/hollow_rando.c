#include "bench.h"
#ifndef GOAL
#define GOAL 11
#endif
/* dotnet. The shuffle takes 19 draws, so the table never wraps. */
enum { SP = 1, CK = 2, CL = 4, CR = 8, LA = 16, DI = 32, HE = 64, WI = 128, TR = 256, TE = 512, NA = 1024, WIN = NA | CL | TE | LA };
static const uint16_t WAY[20][2] = {{0,0},{0,0},{0,0},{0,0},{0,0},{SP,CK},{CK,CL},{CK|CL,HE|WI},{CL|CR,WI|CR},{CL|SP,CL|SP},{LA,DI},{LA|CL,DI|WI},
    {HE,TR},{DI|CL,DI|CL},{HE|DI,TE},{HE|CL,TR|WI},{LA|CK,LA|CK},{TR,TR},{TE|CL,TE|WI},{TE|CK,TE|CK}};
static inline int32_t sub(u32 a, u32 b) { int32_t d = a - b; return d < 0 ? d + 2147483647 : d; }
static inline int keep(u64 seed) {
    int32_t t[55], u = t[54] = 161803398 - (int32_t)seed, v = 1;
#pragma GCC unroll 54
    for (int i = 1; i < 55; i++) { t[21 * i % 55 - 1] = v; int32_t w = sub(u, v); u = v; v = w; }
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < 24; i++) t[i] = sub(t[i], t[i + 31]);
        for (int i = 24; i < 55; i++) t[i] = sub(t[i], t[i - 24]);
    }
    uint16_t pool[20] = {SP, CK, CL, CR, LA, DI, HE, WI, TR, TE, NA};
    for (int i = 0; i < 19; i++) {
        int j = i + (int)(sub(t[i], t[i + 21]) * (1.0 / 2147483647) * (20 - i)), x = pool[i];
        pool[i] = pool[j]; pool[j] = x;
    }
    u32 have = pool[0] | pool[1] | pool[2] | pool[3] | pool[4]; int spheres = 1;
    while (WIN & ~have) {
        u32 next = have;
        for (int i = 5; i < 20; i++) if (!(WAY[i][0] & ~have) | !(WAY[i][1] & ~have)) next |= pool[i];
        if (next == have) return 0;
        have = next; spheres++;
    }
    return spheres >= GOAL;
}
MAIN(0)
