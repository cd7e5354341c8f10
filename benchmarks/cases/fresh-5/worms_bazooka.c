#include "bench.h"
#define TARGET 130
static inline u32 draw(u32 *s) { return *s = *s * 134775813 + 1; }
static inline int below(u32 *s, u32 n) { return (u64)draw(s) * n >> 32; }
static inline double ground(double x, double slope, double bump) { double t = x / 600; return slope * t + bump * t * (1 - t); }
static inline int keep(u64 seed) {
    u32 s = seed;
    double slope = below(&s, 121) - 60, bump = below(&s, 200), enemy = 250.0 + below(&s, 300);
    const double angle = 50 * (M_PI / 180);
    int damage = 0;
    for (int turn = 0; turn < 3; turn++) {
        double wind = (draw(&s) * 0x1p-32 * 2 - 1) * 0.08, x = 0, y = 12, vx = 11 * cos(angle), vy = 11 * sin(angle);
        for (int f = 0; f < 200; f++) {
            vx = (vx + wind) * 0.995, vy = (vy - 0.25) * 0.995, x += vx, y += vy;
            if (y <= ground(x, slope, bump)) break;
        }
        double dx = x - enemy, dy = y - ground(enemy, slope, bump), miss = sqrt(dx * dx + dy * dy);
        if (miss >= 45) return 0;
        int hit = 50 * (1 - miss / 45);
        if ((damage += hit) + 50 * (2 - turn) < TARGET) return 0;
        enemy += hit * (dx < 0 ? 0.6 : -0.6) + (below(&s, 11) - 5);
    }
    return 1;
}
MAIN(0)
