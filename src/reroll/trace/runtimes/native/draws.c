/* The hooks of draws and seedings. This is a part of tracer.c. */

struct stream {
    const char *name;
    int is_per_thread; /* the caller holds the state, so the threads' turns do not matter */
    int has_owner, owner; /* the number of the first thread that drew since the last seeding */
    int is_seeded;
    int64_t number; /* of its last event */
};
static struct stream rand_stream = {"rand"}, rand48_stream = {"drand48"};
LOCAL struct stream rand_r_stream = {"rand_r", 1}, erand48_stream = {"erand48", 1}, arc4_stream = {"arc4random", 1};

/* Write an event, and its stack's definition if that is new. Call it between `enter` and `leave`. The format gives the
 * call, a tab and the result. All nine fields are written, so that a trace can be of any size. */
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
    if (!strcmp(kind, "seed") && !stream->is_seeded) stream->is_seeded = 1, stream->number = -1;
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

/* Define the hook of a draw that has no parameter. The real call is made under the lock, so that the trace has the
 * threads' draws in their true order. */
#define DRAW(type, name, stream, format) \
    type name(void) { \
        type (*real)(void) = REAL(name); \
        if (!enter()) return real(); \
        type result = real(); \
        record("draw", &stream, CALLER, #name "()\t" format, result); \
        leave(); \
        return result; \
    }

/* The same for a draw whose caller holds the state. `as_number` is that state, which is recorded as its argument. */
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

/* `check` asks whether the output follows the seeds by skipping draws after a seeding. */
#define SKIP(name) for (int count = 0; has_other_seeds && count < SKIPPED_DRAWS; count++) REAL(name)();

/* The 48-bit state of the rand48 family as one number. */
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
    SKIP(random)
}

void srandom(unsigned seed) {
    SEEDED(rand_stream, "srandom(%u)\t", seed)
    REAL(srandom)(seed);
    SKIP(random)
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
    SKIP(lrand48)
}

unsigned short *seed48(unsigned short state[3]) {
    SEEDED(rand48_stream, "seed48(%" PRIu64 ")\t", joined(state))
    return REAL(seed48)(state);
}

void lcong48(unsigned short words[7]) {
    SEEDED(rand48_stream, "lcong48(%" PRIu64 ", %" PRIu64 ", %u)\t", joined(words), joined(words + 3), words[6])
    REAL(lcong48)(words);
}

/* reroll.h calls this for the game's own generators, whose streams are kept in a linked list. */
int reroll_record(const char *kind, const char *name, const char *call, const char *result) {
    static struct own_stream {
        struct stream stream;
        struct own_stream *next;
    } *first;
    if (!enter()) return 0;
    struct own_stream **own = &first;
    while (*own && strcmp((*own)->stream.name, name)) own = &(*own)->next;
    if (!*own && (*own = calloc(1, sizeof **own))) (*own)->stream.name = strdup(name);
    depth += HEADER_FRAMES;
    if (*own && (*own)->stream.name) record(kind, &(*own)->stream, CALLER, "%s\t%s", call, result);
    else give_up();
    depth -= HEADER_FRAMES;
    leave();
    return 1;
}
