#include "bench.h"
#define TARGET 1000
#define P 2147483647
typedef struct { int t[55], a, b; } R;
static inline int sub(int a, int b) { int d = (u32)a - b; return d < 0 ? (int)((u32)d + P) : d; }
static inline void init(R *r, int s) {
    int *t = r->t, u = t[54] = 161803398 - s, v = 1;
#pragma GCC unroll 54
    for (int i = 1; i < 55; i++) { t[21 * i % 55 - 1] = v; int w = sub(u, v); u = v, v = w; }
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < 24; i++) t[i] = sub(t[i], t[i + 31]);
        for (int i = 24; i < 55; i++) t[i] = sub(t[i], t[i - 24]);
    }
    r->a = 0, r->b = 21;
}
static inline int next(R *r, int n) {
    int v = (u32)r->t[r->a] - r->t[r->b];
    if (v == P) v--;
    if (v < 0) v += P;
    r->t[r->a] = v;
    if (++r->a == 55) r->a = 0;
    if (++r->b == 55) r->b = 0;
    return v * (1.0 / P) * n;
}
static const int COLOUR[20] = {0,0,0,0,0,0,1,1,1,1,1,2,2,2,3,3,3,4,4,5}, BASE[5] = {0, 20, 40, 65, 85};
static const int CUM[6][4] = {{10,55,85,95}, {5,30,60,85}, {0,10,30,60}, {15,80,100,100}, {10,65,90,100}, {30,100,100,100}};
static inline int keep(u64 seed) {
    R r; init(&r, seed);
    int x[24], y[24], size[24], all = 0;
    u32 good = 0;
    for (int n = 0; n < 24;) {
        int a = next(&r, 160), b = next(&r, 120), near = 0;
        for (int i = 0; i < n; i++) near |= (a - x[i]) * (a - x[i]) + (b - y[i]) * (b - y[i]) < 144;
        if (near) continue;
        int c = COLOUR[next(&r, 20)];
        if (!n && c != 2) return 0;
        int roll = next(&r, 100), p = 0;
        for (int i = 0; i < 4; i++) p += roll >= CUM[c][i];
        x[n] = a, y[n] = b, size[n] = p ? BASE[p] + 5 * (next(&r, 6) - 2) : 0;
        if (p > 1 || !n) good |= 1 << n, all += size[n];
        n++;
    }
    if (all < TARGET) return 0;
    int sum = 0;
    good &= ~1;
    for (u32 todo = 1; todo;) {
        int i = __builtin_ctz(todo);
        todo &= todo - 1, sum += size[i];
        for (u32 m = good; m; m &= m - 1) {
            int j = __builtin_ctz(m), dx = x[i] - x[j], dy = y[i] - y[j];
            if (dx * dx + dy * dy <= 900) todo |= 1 << j, good ^= 1 << j;
        }
    }
    return sum >= TARGET;
}
MAIN(0)
