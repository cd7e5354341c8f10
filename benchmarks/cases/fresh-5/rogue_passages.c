#include "bench.h"
#define TARGET 350
static inline u32 rnd(u32 *s, u32 n) { *s = *s * 214013 + 2531011; return (*s >> 16 & 0x7FFF) % n; }
static inline int room(u32 *s, int gone) { int r; do r = rnd(s, 9); while (gone >> r & 1); return r; }
static const int ADJ[9] = {0012, 0025, 0042, 0121, 0252, 0424, 0210, 0520, 0240};
static inline int keep(u64 seed) {
    u32 s = seed;
    int gone = 0, gold[9] = {0}, sum = 0, parent[9], depth[9];
    for (int n = rnd(&s, 4); n--;) gone |= 1 << room(&s, gone);
    for (int i = 0; i < 9; i++) {
        if (gone >> i & 1) continue;
        if (rnd(&s, 10) < 3) return 0;
        rnd(&s, 1), rnd(&s, 1);
        if (!rnd(&s, 2)) sum += gold[i] = rnd(&s, 90) + 2;
    }
    if (sum < TARGET) return 0;
    int a = rnd(&s, 9), in = 1 << a;
    depth[a] = 0;
    while (in != 511) {
        int j = 0, b = -1;
        for (int m = ADJ[a] & ~in; m; m &= m - 1) if (!rnd(&s, ++j)) b = __builtin_ctz(m);
        if (b < 0) a = room(&s, ~in);
        else in |= 1 << b, parent[b] = a, depth[b] = depth[a] + 1;
    }
    int x = room(&s, gone), y = room(&s, gone), n = 1;
    for (sum = 0; x != y; n++)
        if (depth[x] > depth[y]) sum += gold[x], x = parent[x];
        else sum += gold[y], y = parent[y];
    return n >= 6 && sum + gold[x] >= TARGET;
}
MAIN(0)
