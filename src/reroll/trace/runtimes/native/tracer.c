/* Reroll's tracer for native programs, which is preloaded. docs/trace-format.md describes its variables.
 *
 * It knows addresses only. It writes a frame as `module+0xoffset`, and Reroll looks the lines up afterwards.
 *
 * This file has the trace, the stacks and the lock. It includes the hooks at its end: draws.c, chance.c and files.c.
 * A hook has the name of the C library's function, which it reaches as REAL(name), and records between `enter` and `leave`.
 */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#define MAX_FRAMES 200
#define USE_FRAMES 8 /* enough to get from a library's clock to the game's own line */
#define HEADER_FRAMES 2 /* of reroll.h, which Reroll leaves out afterwards */
#define SLOTS 65536 /* of the hash table of stacks */
#define WINDOW (256 * 1024) /* bytes of the trace that are mapped at a time; it must be whole pages */
#define DEVICE_BYTES (1024 * 1024) /* that a pinned random device holds */
#define MAX_LISTED 100000 /* readings of the clock through one stack; a loop that waits may make any number */
#define SKIPPED_DRAWS 97 /* enough that a sum of rolls changes too */
#define SECOND INT64_C(1000000000)
#define FIRST_PID 5000000 /* above any that Linux gives out, so that it names no real process */

#define CALLER __builtin_return_address(0)
#define LOCAL static __thread __attribute__((tls_model("initial-exec")))
/* The function that a hook hides. */
#define REAL(name) ({ \
    static void *found; \
    if (!found) found = dlsym(RTLD_NEXT, #name); \
    (__typeof__(&name))found; \
})

enum source { CLOCK, ENTROPY, PID, SOURCES };
static const char *const source_names[SOURCES] = {"clock", "entropy", "process"};

static char out_path[PATH_MAX], uses_path[PATH_MAX], readings_path[PATH_MAX], program[PATH_MAX], *only;
static int depth = 1, is_started, is_tracing, is_checking, is_guarded, is_child, has_other_seeds, variants[SOURCES], threads;
static int64_t epoch, leap;
static uint64_t salt; /* it is new for each check, so that nobody can foretell a key */
static uint64_t lineage, forks; /* so that forked children differ from each other, alike in every run */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
LOCAL int is_inside, saved_errno, thread_number;

/* A 64-bit hash, with SplitMix64's constants. */
static uint64_t mix(uint64_t x) {
    x = (x + 0x9e3779b97f4a7c15u) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 29) * 0x94d049bb133111ebu;
    return x ^ x >> 32;
}

/* ---- The trace. It is mapped into memory, so that a kill or a crash loses nothing. ---- */

static char trace_path[PATH_MAX + 32], *window;
static off_t written;
static int has_failed;

/* No descriptor stays open, since a program may close them all or count on their numbers. */
static int open_own(const char *path, int flags) {
    return syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

/* Stop recording, and leave the empty file that tells Reroll that the trace is not whole. */
static void give_up(void) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s.reroll-failed", out_path);
    close(open_own(path, O_WRONLY | O_CREAT));
    has_failed = 1;
}

static void move_window(void) {
    if (window) munmap(window, WINDOW);
    int file = open_own(trace_path, O_RDWR);
    int has_room = file >= 0 && !posix_fallocate(file, written, WINDOW);
    window = has_room ? mmap(NULL, WINDOW, PROT_READ | PROT_WRITE, MAP_SHARED, file, written) : MAP_FAILED;
    close(file);
    if (window == MAP_FAILED) {
        window = NULL;
        give_up();
    }
}

static void put(const char *text) {
    for (; *text && !has_failed; text++) {
        if (written % WINDOW == 0) move_window();
        if (window) window[written++ % WINDOW] = *text;
    }
}

/* Begin the trace at this path, unless another process has. */
static int claim(const char *path) {
    int file = open_own(path, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0) return 0;
    close(file);
    strcpy(trace_path, path);
    put("reroll trace 1\tnative\n");
    return 1;
}

/* Begin a trace at the first free path of the form run.child1.trace. */
static void claim_as_child(void) {
    char path[sizeof trace_path];
    const char *dot = strrchr(out_path, '.');
    if (!dot || dot <= strrchr(out_path, '/') + 1) dot = strchr(out_path, 0);
    for (int number = 1; !has_failed; number++) {
        snprintf(path, sizeof path, "%.*s.child%d%s", (int)(dot - out_path), out_path, number, dot);
        if (claim(path)) return;
        if (errno != EEXIST) give_up();
    }
}

static void append(const char *path, const char *line) {
    int file = open_own(path, O_WRONLY | O_CREAT | O_APPEND);
    if (file < 0 || write(file, line, strlen(line)) < 0) give_up();
    close(file);
}

static void report(const char *line) { append(uses_path, line); }

/* ---- Stacks. ---- */

struct stack {
    int count, most; /* the frames that it has, and that are wanted */
    uintptr_t first; /* the return address into the hook's caller. The tracer's own frames before it are skipped. */
    uintptr_t frames[MAX_FRAMES + HEADER_FRAMES];
};
static struct slot {
    uint64_t key; /* a hash of the stack's addresses in this process */
    uint64_t name; /* see `describe` */
    uint64_t count; /* of the clock's readings through this stack */
} slots[SLOTS];
static char frames_text[16384];

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
    struct stack *stack = data;
    uintptr_t address = _Unwind_GetIP(context);
    if (address && (stack->count || address == stack->first)) stack->frames[stack->count++] = address;
    return stack->count < stack->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Fill in the stack, and return its slot. The slot's name is 0 if the stack is new. `key` keeps the stacks of draws and
 * of each source apart. */
static struct slot *look_up(struct stack *stack, void *caller, int most, uint64_t key) {
    stack->count = 0, stack->most = most, stack->first = (uintptr_t)caller;
    if (most > 1) _Unwind_Backtrace(add_frame, stack);
    if (!stack->count) stack->frames[stack->count++] = stack->first;
    for (int i = 0; i < stack->count; i++) key = mix(key ^ stack->frames[i]);
    struct slot *slot = &slots[key % SLOTS];
    if (slot->key != key) *slot = (struct slot){key, 0}; /* the stack that loses its slot is only described again */
    return slot;
}

/* For dl_iterate_phdr: if this module holds the address in `data`, append its frame to `frames_text`, and stop. */
static int describe_frame(struct dl_phdr_info *module, size_t size, void *data) {
    uintptr_t offset = *(uintptr_t *)data - 1 - module->dlpi_addr; /* the call is before the return address */
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &module->dlpi_phdr[i];
        if (part->p_type != PT_LOAD || offset - part->p_vaddr >= part->p_memsz) continue;
        const char *name = *module->dlpi_name ? module->dlpi_name : program;
        size_t used = strlen(frames_text);
        if (used + strlen(name) + 32 < sizeof frames_text)
            sprintf(frames_text + used, "%s%s+0x%" PRIxPTR, used ? " < " : "", name, offset);
        return 1;
    }
    return 0;
}

/* Put the frames in `frames_text`. Returns a name for them that is the same wherever the modules are loaded. */
static uint64_t describe(struct stack *stack) {
    uint64_t name = 0;
    *frames_text = 0;
    for (int i = 0; i < stack->count; i++) dl_iterate_phdr(describe_frame, &stack->frames[i]);
    for (const char *each = frames_text; *each; each++) name = mix(name ^ *each);
    return name >> 16 | 1; /* It is never 0, which marks a new slot. */
}

/* ---- Starting, and keeping the hooks out of each other's way. ---- */

static void before_fork(void) {
    pthread_mutex_lock(&lock);
    is_inside = 1;
    forks++;
}

static void after_fork(void) {
    is_inside = 0;
    pthread_mutex_unlock(&lock);
}

static void in_child(void) {
    if (window) munmap(window, WINDOW);
    window = NULL, written = 0, *trace_path = 0, is_child = 1;
    lineage = mix(lineage + forks), forks = 0;
    memset(slots, 0, sizeof slots);
    after_fork();
}

/* Another library's constructor may call a hook before this one has run. */
__attribute__((constructor)) static void start(void) {
    if (is_started) return;
    is_started = 1;
    const char *out = getenv("REROLL_OUT"), *uses = getenv("REROLL_USES"), *numbers = getenv("REROLL_VARIANTS");
    const char *frames = getenv("REROLL_DEPTH"), *sites = getenv("REROLL_ONLY");
    if (!out) return;
    int error = errno;
    snprintf(out_path, sizeof out_path, "%s", out);
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) strcpy(program, "program");
    if (frames && atoi(frames) > 0) depth = atoi(frames) < MAX_FRAMES ? atoi(frames) : MAX_FRAMES;
    if (sites) only = strdup(sites);
    is_child = !claim(out_path);
    pthread_atfork(before_fork, after_fork, in_child);
    if (uses && numbers) {
        snprintf(uses_path, sizeof uses_path, "%s", uses);
        snprintf(readings_path, sizeof readings_path, "%s", getenv("REROLL_READINGS") ?: "");
        for (const char *each = getenv("REROLL_SALT") ?: ""; *each; each++) salt = mix(salt ^ *each);
        epoch = atoll(getenv("REROLL_EPOCH") ?: "0"), leap = atoll(getenv("REROLL_LEAP") ?: "0");
        is_guarded = getenv("REROLL_GUARD") != NULL;
        has_other_seeds = strstr(numbers, "seeds=1") != NULL;
        for (int source = 0; source < SOURCES; source++) {
            const char *found = strstr(numbers, source_names[source]);
            if (found) variants[source] = atoi(found + strlen(source_names[source]) + 1);
        }
        setvbuf(stdout, NULL, _IOLBF, 0); /* or a run that is stopped would lose what it has printed */
        is_checking = 1;
    }
    is_tracing = 1;
    errno = error;
}

/* Take the lock and return 1, after which the hook must call `leave`. Return 0 if the call is to go straight through:
 * one of the tracer's own, or of a signal that interrupted it. */
static int enter(void) {
    start();
    if (!is_tracing || is_inside) return 0;
    is_inside = 1;
    saved_errno = errno;
    pthread_mutex_lock(&lock);
    return 1;
}

static void leave(void) {
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    is_inside = 0;
}

static int enter_check(void) {
    start();
    return is_checking && enter();
}

__attribute__((destructor)) static void end(void) {
    if (!enter()) return;
    if (*trace_path) put("end\n");
    leave();
}

/* Threads are numbered as they are made, since the order in which they first draw is left to chance. */
struct thread {
    void *(*run)(void *), *argument;
    int number;
};

static void *run_thread(void *data) {
    struct thread thread = *(struct thread *)data;
    free(data);
    thread_number = thread.number;
    return thread.run(thread.argument);
}

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    struct thread *thread = malloc(sizeof *thread);
    if (!thread) return EAGAIN;
    *thread = (struct thread){run, argument, __sync_add_and_fetch(&threads, 1)};
    int error = REAL(pthread_create)(id, attributes, run_thread, thread);
    if (error) free(thread);
    return error;
}

#include "draws.c"
#include "chance.c"
#include "files.c"
