#include "bench.h"
#define TARGET 28
#define N 17 /* cities, in alphabetical order */
static const int ROUTES[][3] = {{0,16,3}, {0,12,4}, {0,9,5}, {0,10,6}, {1,11,4}, {1,4,3}, {1,16,2}, {1,10,5}, {2,5,4}, {2,12,3}, {2,16,4}, {3,14,3}, {3,7,4}, {3,11,4}, {3,5,4}, {4,7,6}, {4,11,2}, {5,8,6}, {6,13,5}, {6,14,5}, {6,8,3}, {7,15,6}, {7,14,3}, {9,12,6}, {11,16,3}, {13,15,1}, {13,14,6}};
static const int TICKETS[16][2] = {{15,10}, {8,10}, {8,9}, {6,0}, {13,16}, {8,1}, {4,5}, {15,8}, {7,8}, {3,10}, {2,10}, {1,12}, {4,2}, {7,9}, {10,0}, {3,5}};
#define INC (2 * 1442695040888963407ULL + 1)
#define MUL 6364136223846793005ULL
static inline u32 below(u64 *s, u32 n) {
    for (;;) {
        u64 o = *s; *s = o * MUL + INC;
        u32 x = (o >> 18 ^ o) >> 27, k = o >> 59, r = x >> k | x << (-k & 31);
        if (r >= -n % n) return r % n;
    }
}
static int len[N][N], alone[16];
static u32 adj[N];
static int lay(int from, int to, u32 *built) {
    int best[N], prev[N];
    for (int i = 0; i < N; i++) best[i] = 999;
    best[from] = 0;
    for (u32 open = 1 << from;;) {
        int key = 1 << 30;
        for (u32 m = open; m; m &= m - 1) { int i = __builtin_ctz(m), k = best[i] << 5 | i; if (k < key) key = k; }
        int c = key & 31;
        if (c == to) break;
        open ^= 1 << c;
        for (u32 m = adj[c]; m; m &= m - 1) {
            int o = __builtin_ctz(m), t = best[c] + (built[c] >> o & 1 ? 0 : len[c][o]);
            if (t < best[o]) best[o] = t, prev[o] = c, open |= 1 << o;
        }
    }
    for (int c = to; c != from; c = prev[c]) built[c] |= 1 << prev[c], built[prev[c]] |= 1 << c;
    return best[to];
}
__attribute__((constructor)) static void setup(void) {
    for (size_t i = 0; i < sizeof ROUTES / sizeof *ROUTES; i++) {
        int a = ROUTES[i][0], b = ROUTES[i][1];
        len[a][b] = len[b][a] = ROUTES[i][2], adj[a] |= 1 << b, adj[b] |= 1 << a;
    }
    for (int t = 0; t < 16; t++) { u32 built[N] = {0}; alone[t] = lay(TICKETS[t][0], TICKETS[t][1], built); }
}
/* The original place of the i-th item left, given the k places taken so far, which are kept sorted. */
static inline int take(int *taken, int k, int i) {
    for (int j = 0; j < k; j++) i += i >= taken[j];
    for (; k && taken[k - 1] > i; k--) taken[k] = taken[k - 1];
    return taken[k] = i;
}
static inline int keep(u64 seed) {
    u64 s = (seed + INC) * MUL + INC;
    int taken[4], loco = 0, colour = -1;
    for (int k = 0; k < 4; k++) {
        int i = take(taken, k, below(&s, 110 - k));
        if (i >= 96) loco = 1;
        else if (colour >= 0 && colour != i % 8) return 0;
        else colour = i % 8;
    }
    if (!loco) return 0;
    int t[3], saved = 0;
    for (int k = 0; k < 3; k++) t[k] = take(taken, k, below(&s, 16 - k));
    if (alone[t[1]] + alone[t[2]] < TARGET) return 0;
    u32 built[N] = {0};
    for (int k = 0; k < 3; k++) saved += alone[t[k]] - lay(TICKETS[t[k]][0], TICKETS[t[k]][1], built);
    return saved >= TARGET;
}
MAIN(0)
