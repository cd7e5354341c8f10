/* Reroll's tracer for native programs, which is preloaded. docs/trace-format.md describes its variables.
 *
 * It knows addresses only. It writes a frame as `module+0xoffset`, and Reroll looks the lines up afterwards.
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
#define SLOTS 65536
#define WINDOW (256 * 1024)
#define DEVICE_BYTES (1024 * 1024)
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

static char out_path[PATH_MAX], uses_path[PATH_MAX], program[PATH_MAX], *only;
static int depth = 1, is_started, is_tracing, is_checking, is_child, variants[SOURCES], threads;
static uint64_t lineage, forks; /* so that forked children differ from each other, alike in every run */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
LOCAL int is_inside, saved_errno, thread_number;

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

static void report(const char *line) {
    int file = open_own(uses_path, O_WRONLY | O_CREAT | O_APPEND);
    if (file < 0 || write(file, line, strlen(line)) < 0) give_up();
    close(file);
}

/* ---- Stacks. ---- */

struct stack {
    int count, most;
    uintptr_t first, frames[MAX_FRAMES];
};
static struct slot {
    uint64_t key, name;
} slots[SLOTS];
static char frames_text[16384];

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
    struct stack *stack = data;
    uintptr_t address = _Unwind_GetIP(context);
    if (address && (stack->count || address == stack->first)) stack->frames[stack->count++] = address;
    return stack->count < stack->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Fill in the stack, and return its slot. The slot's name is 0 if the stack is new. */
static struct slot *look_up(struct stack *stack, void *caller, int most, uint64_t key) {
    stack->count = 0, stack->most = most, stack->first = (uintptr_t)caller;
    if (most > 1) _Unwind_Backtrace(add_frame, stack);
    if (!stack->count) stack->frames[stack->count++] = stack->first;
    for (int i = 0; i < stack->count; i++) key = mix(key ^ stack->frames[i]);
    struct slot *slot = &slots[key % SLOTS];
    if (slot->key != key) *slot = (struct slot){key, 0}; /* the stack that loses its slot is only described again */
    return slot;
}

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
    return name >> 16 | 1;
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

/* False if the call is to go straight through: one of the tracer's own, or of a signal that interrupted it. */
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

/* ---- Draws and seedings. ---- */

struct stream {
    const char *name;
    int is_per_thread; /* the caller holds the state, so the threads' turns do not matter */
    int has_owner, owner, is_seeded;
    int64_t number; /* of its last event */
};
static struct stream rand_stream = {"rand"}, rand48_stream = {"drand48"};
LOCAL struct stream rand_r_stream = {"rand_r", 1}, erand48_stream = {"erand48", 1}, arc4_stream = {"arc4random", 1};

/* The format gives the call, a tab and the result. All nine fields are written, so that a trace can be of any size. */
__attribute__((format(printf, 4, 5)))
static void record(const char *kind, struct stream *stream, void *caller, const char *format, ...) {
    static struct stack stack;
    char text[160], thread[24] = "";
    if (!*trace_path) claim_as_child();
    struct slot *slot = look_up(&stack, caller, depth, SOURCES);
    if (!slot->name) {
        slot->name = describe(&stack);
        sprintf(text, "stack\t%" PRIx64 "\t%" PRIx64 "\t", slot->name, slot->name);
        put(text), put(frames_text), put("\n");
    }
    if (!stream->has_owner) stream->owner = thread_number;
    stream->has_owner = *kind == 'd';
    if (thread_number) sprintf(thread, "thread-%d", thread_number);
    put(kind), put("\t"), put(stream->name);
    if (stream->is_per_thread && thread_number) put("/"), put(thread);
    if (*kind == 's' && !stream->is_seeded) stream->is_seeded = 1, stream->number = -1;
    stream->number += stream->is_seeded ? 1 : -1;
    sprintf(text, "\t%" PRId64 "\t", stream->number);
    put(text);
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    put(text), put("\t");
    if (!stream->is_per_thread && stream->owner != thread_number) put(thread_number ? thread : "main");
    sprintf(text, "\t@%" PRIx64 "\t%s\t\n", slot->name, thread);
    put(text);
}

/* The real call is made under the lock, so that the trace has the threads' draws in their true order. */
#define DRAW(type, name, stream, format) \
    type name(void) { \
        type (*real)(void) = REAL(name); \
        if (!enter()) return real(); \
        type result = real(); \
        record("draw", &stream, CALLER, #name "()\t" format, result); \
        leave(); \
        return result; \
    }

#define DRAW_FROM(type, name, stream, parameter, as_number, format) \
    type name(parameter) { \
        __typeof__(&name) real = REAL(name); \
        if (!enter()) return real(state); \
        uint64_t before = as_number; \
        type result = real(state); \
        record("draw", &stream, CALLER, #name "(%" PRIu64 ")\t" format, before, result); \
        leave(); \
        return result; \
    }

#define SEEDED(stream, ...) \
    if (enter()) { \
        record("seed", &stream, CALLER, __VA_ARGS__); \
        leave(); \
    }

static uint64_t joined(const unsigned short *words) {
    return (uint64_t)words[2] << 32 | (uint64_t)words[1] << 16 | words[0];
}

/* In glibc, rand and random are one generator. */
DRAW(int, rand, rand_stream, "%d")
DRAW(long, random, rand_stream, "%ld")
DRAW(double, drand48, rand48_stream, "%.17g")
DRAW(long, lrand48, rand48_stream, "%ld")
DRAW(long, mrand48, rand48_stream, "%ld")
DRAW_FROM(int, rand_r, rand_r_stream, unsigned *state, *state, "%d")
DRAW_FROM(double, erand48, erand48_stream, unsigned short state[3], joined(state), "%.17g")
DRAW_FROM(long, nrand48, erand48_stream, unsigned short state[3], joined(state), "%ld")
DRAW_FROM(long, jrand48, erand48_stream, unsigned short state[3], joined(state), "%ld")

void srand(unsigned seed) {
    SEEDED(rand_stream, "srand(%u)\t", seed)
    REAL(srand)(seed);
}

void srandom(unsigned seed) {
    SEEDED(rand_stream, "srandom(%u)\t", seed)
    REAL(srandom)(seed);
}

char *initstate(unsigned seed, char *state, size_t size) {
    SEEDED(rand_stream, "initstate(%u, %zu)\t", seed, size)
    return REAL(initstate)(seed, state, size);
}

char *setstate(char *state) {
    SEEDED(rand_stream, "setstate()\t")
    return REAL(setstate)(state);
}

void srand48(long seed) {
    SEEDED(rand48_stream, "srand48(%ld)\t", seed)
    REAL(srand48)(seed);
}

unsigned short *seed48(unsigned short state[3]) {
    SEEDED(rand48_stream, "seed48(%" PRIu64 ")\t", joined(state))
    return REAL(seed48)(state);
}

void lcong48(unsigned short words[7]) {
    SEEDED(rand48_stream, "lcong48(%" PRIu64 ", %" PRIu64 ", %u)\t", joined(words), joined(words + 3), words[6])
    REAL(lcong48)(words);
}

/* ---- Sources of chance, under `check`. ---- */

/* Report a use, and return the variant that applies to it. REROLL_ONLY holds the names of stacks. */
static int use(enum source source, void *caller) {
    static struct stack stack;
    static char line[sizeof frames_text + 64];
    struct slot *slot = look_up(&stack, caller, USE_FRAMES, source);
    if (!slot->name) {
        slot->name = describe(&stack);
        sprintf(line, "%s\t%" PRIx64 " %s\n", source_names[source], slot->name, frames_text);
        report(line);
    }
    sprintf(line, "|%" PRIx64 "|", slot->name);
    return !only || strstr(only, line) ? variants[source] : 0;
}

/* Time passes as a thread reads the clock or sleeps, and so another thread's timing cannot move it. */
LOCAL int64_t elapsed;

/* Nanoseconds, or -1 if the real clock is to be read. A freed clock starts earlier and runs faster. */
static int64_t pinned_time(int is_date, int64_t step, void *caller) {
    if (!enter_check()) return -1;
    int64_t variant = use(CLOCK, caller);
    leave();
    elapsed += step;
    /* Both starts are in the past, so that no wait for a deadline lasts for ever. */
    int64_t start = is_date ? 1700000000 * SECOND - variant * 3456789123456789 % (900000000 * SECOND)
                            : 30 * SECOND - variant * 1137313131 % (29 * SECOND);
    return start + elapsed + elapsed / 8 * 3 * variant;
}

time_t time(time_t *result) {
    int64_t now = pinned_time(1, SECOND / 20, CALLER);
    if (now < 0) return REAL(time)(result);
    if (result) *result = now / SECOND;
    return now / SECOND;
}

/* C libraries disagree on the type of its second parameter, so it is declared under another name. */
int hooked_gettimeofday(struct timeval *result, void *zone) __asm__("gettimeofday");
int hooked_gettimeofday(struct timeval *result, void *zone) {
    int status = REAL(gettimeofday)(result, zone);
    int64_t now = result ? pinned_time(1, SECOND / 1000, CALLER) : -1;
    if (now >= 0) *result = (struct timeval){now / SECOND, now % SECOND / 1000};
    return status;
}

int clock_gettime(clockid_t id, struct timespec *result) {
    int status = REAL(clock_gettime)(id, result);
    int is_date = id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI;
    int64_t now = status ? -1 : pinned_time(is_date, SECOND / 1000, CALLER);
    if (now >= 0) *result = (struct timespec){now / SECOND, now % SECOND};
    return status;
}

int timespec_get(struct timespec *result, int base) {
    int64_t now = base == TIME_UTC ? pinned_time(1, SECOND / 1000, CALLER) : -1;
    if (now < 0) return REAL(timespec_get)(result, base);
    *result = (struct timespec){now / SECOND, now % SECOND};
    return base;
}

clock_t clock(void) {
    int64_t now = pinned_time(0, SECOND / 1000, CALLER);
    return now < 0 ? REAL(clock)() : now / (SECOND / CLOCKS_PER_SEC);
}

int nanosleep(const struct timespec *length, struct timespec *left) {
    if (length && length->tv_sec < 86400) elapsed += length->tv_sec * SECOND + length->tv_nsec;
    return REAL(nanosleep)(length, left);
}

int usleep(useconds_t length) {
    elapsed += length * (SECOND / 1000000);
    return REAL(usleep)(length);
}

unsigned sleep(unsigned length) {
    if (length < 86400) elapsed += length * SECOND;
    return REAL(sleep)(length);
}

pid_t getpid(void) {
    if (!enter_check()) return syscall(SYS_getpid);
    pid_t pid = FIRST_PID + use(PID, CALLER) * 1009 + lineage % 1000003;
    leave();
    return pid;
}

int kill(pid_t pid, int number) {
    return REAL(kill)(is_checking && pid >= FIRST_PID ? syscall(SYS_getpid) : pid, number);
}

static void fill(void *buffer, size_t size, void *caller) {
    static uint64_t count;
    uint64_t key = mix(mix(use(ENTROPY, caller) + lineage) + count++);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = mix(key + at);
        memcpy((char *)buffer + at, &word, size - at < 8 ? size - at : 8);
    }
}

static int pinned_bytes(void *buffer, size_t size, void *caller) {
    if (!enter_check()) return 0;
    fill(buffer, size, caller);
    leave();
    return 1;
}

static void system_bytes(void *buffer, size_t size, void *caller) {
    if (pinned_bytes(buffer, size, caller)) return;
    for (size_t at = 0; at < size;) {
        long count = syscall(SYS_getrandom, (char *)buffer + at, size - at, 0);
        if (count < 0 && errno != EINTR) abort();
        if (count > 0) at += count;
    }
}

ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
    return pinned_bytes(buffer, size, CALLER) ? (ssize_t)size : syscall(SYS_getrandom, buffer, size, flags);
}

int getentropy(void *buffer, size_t size) {
    return pinned_bytes(buffer, size, CALLER) ? 0 : REAL(getentropy)(buffer, size);
}

void arc4random_buf(void *buffer, size_t size) { system_bytes(buffer, size, CALLER); }

uint32_t arc4random(void) {
    uint32_t result;
    system_bytes(&result, sizeof result, CALLER);
    if (enter()) {
        record("draw", &arc4_stream, CALLER, "arc4random()\t%u", result);
        leave();
    }
    return result;
}

uint32_t arc4random_uniform(uint32_t bound) {
    uint32_t result = 0;
    if (bound > 1) {
        do system_bytes(&result, sizeof result, CALLER);
        while (result < -bound % bound);
        result %= bound;
    }
    if (enter()) {
        record("draw", &arc4_stream, CALLER, "arc4random_uniform(%u)\t%u", bound, result);
        leave();
    }
    return result;
}

/* This is libstdc++'s std::random_device, which may ask the processor and not the system. */
unsigned _ZNSt13random_device9_M_getvalEv(void *device) {
    unsigned result, (*real)(void *) = REAL(_ZNSt13random_device9_M_getvalEv);
    if (real && !is_checking) return real(device);
    system_bytes(&result, sizeof result, CALLER);
    return result;
}

/* A game that tidied up when `--seconds` stops it would print its farewell at another place in each run. */
static int is_kept_default(int number) { return number == SIGTERM && is_checking && !is_child; }

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    return REAL(sigaction)(number, is_kept_default(number) ? NULL : action, old);
}

#define SIGNAL(name) \
    sighandler_t name(int number, sighandler_t handler) { \
        return is_kept_default(number) ? SIG_DFL : REAL(name)(number, handler); \
    }
SIGNAL(signal)
SIGNAL(__sysv_signal)

/* ---- Files, under `check`. ---- */

static void report_file(const char *path, off_t start) {
    static char full[PATH_MAX], line[PATH_MAX + 64];
    if (!realpath(path, full)) return;
    sprintf(line, "file\t%s\t%jd\n", full, (intmax_t)start);
    report(line);
}

/* Put a file of pinned bytes in the place of an open random device. */
static void replace_device(int file, void *caller) {
    static char bytes[DEVICE_BYTES];
    int pinned = syscall(SYS_memfd_create, "random", 0);
    fill(bytes, sizeof bytes, caller);
    if (pwrite(pinned, bytes, sizeof bytes, 0) == sizeof bytes) dup2(pinned, file);
    close(pinned);
}

static int opened(int file, const char *path, void *caller) {
    if (file < 0 || !enter_check()) return file;
    struct stat status;
    char link[40];
    int flags = fcntl(file, F_GETFL);
    if (path && (!strcmp(path, "/dev/urandom") || !strcmp(path, "/dev/random"))) {
        replace_device(file, caller);
    } else if ((flags & O_ACCMODE) != O_RDONLY && !fstat(file, &status) && S_ISREG(status.st_mode)) {
        sprintf(link, "/proc/self/fd/%d", file);
        if (!path || strncmp(path, "/dev/", 5)) report_file(link, flags & O_APPEND ? status.st_size : 0);
    }
    leave();
    return file;
}

#define MODE ({ \
    va_list rest; \
    va_start(rest, flags); \
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
    va_end(rest); \
    mode; \
})

/* Each has a twin for large files. Those with `_2` are what _FORTIFY_SOURCE calls. */
#define OPENERS(bits) \
    int open##bits(const char *path, int flags, ...) { \
        return opened(REAL(open##bits)(path, flags, MODE), path, CALLER); \
    } \
    int __open##bits##_2(const char *path, int flags) { \
        return opened(REAL(__open##bits##_2)(path, flags), path, CALLER); \
    } \
    int openat##bits(int folder, const char *path, int flags, ...) { \
        return opened(REAL(openat##bits)(folder, path, flags, MODE), path, CALLER); \
    } \
    int creat##bits(const char *path, mode_t mode) { return opened(REAL(creat##bits)(path, mode), path, CALLER); } \
    FILE *fopen##bits(const char *path, const char *mode) { \
        FILE *file = REAL(fopen##bits)(path, mode); \
        if (file) opened(fileno(file), path, CALLER); \
        return file; \
    } \
    FILE *freopen##bits(const char *path, const char *mode, FILE *old) { \
        FILE *file = REAL(freopen##bits)(path, mode, old); \
        if (file) opened(fileno(file), path, CALLER); \
        return file; \
    }
OPENERS()
#ifdef __GLIBC__
OPENERS(64)
#endif

/* A save is often written under another name first. */
int rename(const char *old, const char *new) {
    int status = REAL(rename)(old, new);
    if (!status && enter_check()) {
        report_file(new, 0);
        leave();
    }
    return status;
}
