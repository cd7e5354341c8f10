#include "bench.h"
#define TARGET 28
static const int TILES[27] = {9,2,2,4,12,2,3,2,9,1,1,4,2,6,8,2,1,6,4,6,4,2,2,1,2,1,2};
static const int VALUE[26] = {1,3,3,2,1,4,2,4,1,8,5,1,3,1,1,3,10,1,1,1,1,4,4,8,4,10};
static const char *WORDS[29] = {"RETAINS","TRAINED","SENATOR","TOENAIL","ORIENTS","DETAILS","LATRINE","ROUTINE","TEARING",
    "SEALING","READING","ISOLATE","NEAREST","ENTRIES","STORAGE","DONATES","ANOTHER","PAINTER","CERTAIN",
    "MINARET","OUTLINE","ROASTED","SOLDIER","ELATION","AGONIES","URINATE","TRAILED","ERASING","NEUTRAL"};
static uint8_t full[100];
static u64 word[29], used; /* a bit for each letter's first copy, and one for its second */
__attribute__((constructor)) static void setup(void) {
    for (int l = 0, n = 0; l < 27; l++) for (int k = 0; k < TILES[l]; k++) full[n++] = l;
    for (int w = 0; w < 29; w++) {
        for (int i = 0; i < 7; i++) { u64 b = 1ULL << (WORDS[w][i] - 'A'); word[w] |= word[w] & b ? b << 32 : b; }
        used |= word[w];
    }
}
static inline int take(u64 *r, uint8_t *bag, int n) {
    int i = jint(r, n), t = bag[i];
    memmove(bag + i, bag + i + 1, n - 1 - i);
    return t;
}
static inline int keep(u64 seed) {
    u64 r = jseed(seed), rack = 0;
    uint8_t bag[100]; memcpy(bag, full, 100);
    for (int i = 0; i < 7; i++) {
        int t = take(&r, bag, 100 - i);
        if (t == 26) continue;
        u64 b = 1ULL << t;
        if (rack & b) b <<= 32;
        if (rack & b || !(used & b)) return 0;
        rack |= b;
    }
    int w = 0;
    while (w < 29 && rack & ~word[w]) w++;
    if (w == 29) return 0;
    int vowels = 0, sum = 0;
    for (int i = 0; i < 7; i++) {
        int t = take(&r, bag, 93 - i);
        if (t == 26 || t == 18 || (vowels += 0x104111 >> t & 1) > 1) return 0;
        sum += VALUE[t];
    }
    return sum >= TARGET;
}
MAIN(0)
