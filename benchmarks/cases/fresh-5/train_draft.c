#include "bench.h"
#define TARGET 55
typedef struct { u32 x, y, z, w; } R;
static inline u32 draw(R *r) {
    u32 t = r->x ^ r->x << 11;
    r->x = r->y, r->y = r->z, r->z = r->w;
    return r->w ^= r->w >> 19 ^ t ^ t >> 8;
}
static const int RATING[24] = {3,2,4,3,1,5,6,4,3,9,8,6, 2,4,3,2,3,5,4,6,5,8,6,7};
static const u32 POOL[3] = {0x1F, 0x1E0, 0xE00};
static inline int keep(u64 seed) {
    R r; r.x = seed, r.y = r.x * 1812433253 + 1, r.z = r.y * 1812433253 + 1, r.w = r.z * 1812433253 + 1;
    uint8_t have[24] = {0};
    u32 need = 1 << 9 | 1 << 7 | 1 << 21, pity = 0;
    int sum = 0;
    for (int d = 0; d < 8; d++) {
        u32 offered = 0;
        int left[3] = {5, 4, 3}, best = -99, card = 0;
        for (int k = 0; k < 3; k++) {
            u32 roll = draw(&r) % 100;
            int rare = roll < 3 + pity, tier = rare ? 2 : roll < 35;
            pity = rare ? 0 : pity + 1;
            u32 pool = POOL[tier] << d % 2 * 12 & ~offered;
            for (u32 i = draw(&r) % left[tier]--; i; i--) pool &= pool - 1;
            int c = __builtin_ctz(pool), appeal = RATING[c] + (need >> c & 1 ? 20 : -2 * have[c]);
            offered |= 1 << c;
            if (appeal > best) best = appeal, card = c;
        }
        have[card]++, need &= ~(1 << card), sum += RATING[card];
        if (sum + 9 * (7 - d) < TARGET || (d == 6 && need & 0xFFF)) return 0;
    }
    return !need && sum >= TARGET;
}
MAIN(0)
