/* The sources of chance that `check` pins. This is a part of tracer.c. */

static struct slot *used; /* the slot of the stack that `use` saw last */

/* Report a use, and return the variant that applies to it. REROLL_ONLY holds the names of stacks. */
static int use(enum source source, void *caller) {
    static struct stack stack;
    static char line[sizeof frames_text + 64];
    struct slot *slot = used = look_up(&stack, caller, USE_FRAMES, source);
    if (!slot->name) {
        slot->name = describe(&stack);
        sprintf(line, "%s\t%" PRIx64 " %s\n", source_names[source], slot->name, frames_text);
        report(line);
    }
    sprintf(line, "|%" PRIx64 "|", slot->name);
    return !only || strstr(only, line) ? variants[source] : 0;
}

/* Time passes as a thread reads the clock or sleeps, and so another thread's timing cannot move it. */
LOCAL int64_t elapsed, readings, drift;

/* Move the clock on by `step`, and return its nanoseconds, rounded down to `unit`, or -1 if the real clock is to be read.
 * A freed clock starts earlier and runs faster, and unevenly, so that no sum of steps is in proportion to the time. The
 * odd constants only scramble it. */
static int64_t pinned_time(int is_date, int64_t step, int64_t unit, void *caller) {
    if (!enter_check()) return -1;
    int64_t variant = use(CLOCK, caller);
    elapsed += step;
    readings = (readings + 1) % 1009;
    drift += readings * readings * 7919 % 1009 * (step / 1000);
    /* Both starts are in the past, so that no wait for a deadline lasts for ever. */
    int64_t start = is_date ? (epoch + (variant ? leap : 0)) * SECOND : 30 * SECOND - variant * 1137313131 % (29 * SECOND);
    int64_t now = (start + elapsed + variant * (elapsed / 8 * 3 + drift)) / unit * unit;
    char line[64];
    sprintf(line, "%" PRIx64 "\t%" PRId64 "e-9\n", used->name, now);
    if (used->count++ < MAX_LISTED) append(readings_path, line);
    leave();
    return now;
}

time_t time(time_t *result) {
    int64_t now = pinned_time(1, SECOND / 20, SECOND, CALLER);
    if (now < 0) return REAL(time)(result);
    if (result) *result = now / SECOND;
    return now / SECOND;
}

/* C libraries disagree on the type of its second parameter, so it is declared under another name. */
int hooked_gettimeofday(struct timeval *result, void *zone) __asm__("gettimeofday");
int hooked_gettimeofday(struct timeval *result, void *zone) {
    int status = REAL(gettimeofday)(result, zone);
    int64_t now = result ? pinned_time(1, SECOND / 1000, 1, CALLER) : -1;
    if (now >= 0) *result = (struct timeval){now / SECOND, now % SECOND / 1000};
    return status;
}

int clock_gettime(clockid_t id, struct timespec *result) {
    int status = REAL(clock_gettime)(id, result);
    int is_date = id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI;
    int64_t now = status ? -1 : pinned_time(is_date, SECOND / 1000, 1, CALLER);
    if (now >= 0) *result = (struct timespec){now / SECOND, now % SECOND};
    return status;
}

int timespec_get(struct timespec *result, int base) {
    int64_t now = base == TIME_UTC ? pinned_time(1, SECOND / 1000, 1, CALLER) : -1;
    if (now < 0) return REAL(timespec_get)(result, base);
    *result = (struct timespec){now / SECOND, now % SECOND};
    return base;
}

clock_t clock(void) {
    int64_t now = pinned_time(0, SECOND / 1000, 1, CALLER);
    return now < 0 ? REAL(clock)() : now / (SECOND / CLOCKS_PER_SEC);
}

/* A sleep moves the pinned clock too, unless it is of a day or more, which stands for "for ever" and could overflow. */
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

/* A check's process id follows from the variant and the line of forks. It is reported, so that output may show it. */
pid_t getpid(void) {
    if (!enter_check()) return syscall(SYS_getpid);
    pid_t pid = FIRST_PID + use(PID, CALLER) * 1009 + lineage % 1000003;
    static pid_t reported;
    char line[32];
    sprintf(line, "pid\t%d\n", pid);
    if (pid != reported) report(line);
    reported = pid;
    leave();
    return pid;
}

/* A program that signals its pinned id means itself. */
int kill(pid_t pid, int number) {
    return REAL(kill)(is_checking && pid >= FIRST_PID ? syscall(SYS_getpid) : pid, number);
}

/* Fill a buffer with the bytes that stand in for the system's entropy. */
static void fill(void *buffer, size_t size, void *caller) {
    static uint64_t count;
    uint64_t key = mix(mix(use(ENTROPY, caller) + lineage + salt) + count++);
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = mix(key + at);
        memcpy((char *)buffer + at, &word, size - at < 8 ? size - at : 8);
    }
}

/* Fill the buffer and return 1 in a check. Otherwise return 0. */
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
        while (result < -bound % bound); /* It rejects the 2^32 mod bound lowest values, which would bias the result. */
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

/* A check ignores a game's handler for SIGTERM. If it tidied up when `--seconds` stops it, it would print its farewell
 * at another place in each run. */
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
