/* Reroll's tracer for a game's own generator, in C or C++. Include this file, and wrap what the generator gives:
 *
 *     state = REROLL_SEED("dice", seed);
 *     return REROLL_DRAW("dice", state % sides);
 *
 * Each wrapper works its number out once and gives it back, a char or a short as an int. The first argument names the stream.
 * REROLL_CHECKPOINT("gold", gold) marks a number that must be the same in each run.
 *
 * On Linux it records under `reroll trace` and `reroll check`, with the callers of each draw. On any system it records
 * from reroll_start("game.trace") to reroll_stop(), with the wrapper's own line. At other times it does nothing.
 * It needs C11 or C++, or GCC or Clang. Define REROLL_OFF to compile it away.
 */
#ifndef REROLL_H
#define REROLL_H

#ifdef REROLL_OFF
#define REROLL_DRAW(stream, value) (value)
#define REROLL_SEED(stream, value) (value)
#define REROLL_CHECKPOINT(name, value) ((void)(value))
#define reroll_start(path) ((void)(path), 1)
#define reroll_stop() ((void)0)
#else

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All files that include this share one trace. */
#ifdef _MSC_VER
__declspec(selectany) FILE *reroll_file = 0;
#else
__attribute__((weak)) FILE *reroll_file = 0;
#endif

/* The library that `reroll` preloads has this. It returns 0 if it is not recording. */
#ifdef __linux__
__attribute__((weak)) int reroll_record(const char *kind, const char *stream, const char *call, const char *result);
#endif

#ifdef __cplusplus
}
#endif

static inline void reroll_stop(void) {
    if (!reroll_file) return;
    fputs("end\n", reroll_file);
    fclose(reroll_file);
    reroll_file = 0;
}

/* It returns 0 if the file cannot be written. Start and stop while no other thread draws. */
static inline int reroll_start(const char *path) {
    reroll_stop();
    reroll_file = fopen(path, "wb");
    return reroll_file && fputs("reroll trace 1\tc\n", reroll_file) >= 0;
}

static inline int reroll_is_on(void) {
#ifdef __linux__
    if (reroll_record) return 1;
#endif
    return reroll_file != 0;
}

/* The event is 'd' for a draw, 's' for a seeding or 'c' for a checkpoint. */
static inline void reroll_write(char event, const char *name, const char *number, const char *file, int line) {
    const char *kind = event == 'd' ? "draw" : event == 's' ? "seed" : "state";
    const char *stream = event == 'c' ? "checkpoints" : name, *result = event == 's' ? "" : number;
    char call[80];
    if (event == 'd') snprintf(call, sizeof call, "draw()");
    if (event == 's') snprintf(call, sizeof call, "seed(%.60s)", number);
    if (event == 'c') snprintf(call, sizeof call, "%.60s", name);
#ifdef __linux__
    if (reroll_record && reroll_record(kind, stream, call, result)) return;
#endif
    if (!reroll_file) return;
    fprintf(reroll_file, "%s\t%s\t\t%s\t%s\t\t%s:%d\n", kind, stream, call, result, file, line);
    fflush(reroll_file); /* so that a crash loses nothing */
}

/* Each number goes through a function for its own type: an overload in C++, and a choice by _Generic in C. */
#ifdef __cplusplus
#define REROLL_NAME(suffix) reroll_pass
#define REROLL_BY_TYPE(value) reroll_pass
#else
#define REROLL_NAME(suffix) reroll_pass_##suffix
#define REROLL_BY_TYPE(value) __extension__ _Generic((value) + 0, \
    int: reroll_pass_i, unsigned: reroll_pass_u, long: reroll_pass_l, unsigned long: reroll_pass_ul, \
    long long: reroll_pass_ll, unsigned long long: reroll_pass_ull, float: reroll_pass_f, double: reroll_pass_d)
#if defined(_MSC_VER) && !defined(__clang__)
#define __extension__
#endif
#endif

#define REROLL_PASS(suffix, type, printed, format) \
    static inline type REROLL_NAME(suffix)(char event, const char *name, type value, const char *file, int line) { \
        char number[40]; \
        if (!reroll_is_on()) return value; \
        snprintf(number, sizeof number, format, (printed)value); \
        reroll_write(event, name, number, file, line); \
        return value; \
    }
REROLL_PASS(i, int, int, "%d")
REROLL_PASS(u, unsigned, unsigned, "%u")
REROLL_PASS(l, long, long, "%ld")
REROLL_PASS(ul, unsigned long, unsigned long, "%lu")
REROLL_PASS(ll, long long, long long, "%lld")
REROLL_PASS(ull, unsigned long long, unsigned long long, "%llu")
REROLL_PASS(f, float, double, "%.17g")
REROLL_PASS(d, double, double, "%.17g")

#define REROLL_DRAW(stream, value) (REROLL_BY_TYPE(value)('d', stream, (value), __FILE__, __LINE__))
#define REROLL_SEED(stream, value) (REROLL_BY_TYPE(value)('s', stream, (value), __FILE__, __LINE__))
#define REROLL_CHECKPOINT(name, value) ((void)REROLL_BY_TYPE(value)('c', name, (value), __FILE__, __LINE__))

#endif
#endif
