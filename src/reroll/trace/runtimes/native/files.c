/* The files that a program opens under `check`. This is a part of tracer.c. */

/* Where the system has no overlays, stop the run before it changes a file of the user's, unless they allow that. */
static void guard(const char *action, const char *path) {
    static char line[PATH_MAX + 64];
    if (!enter_check()) return;
    if (is_guarded && path && strncmp(path, "/dev/", 5)) {
        snprintf(line, sizeof line - 1, "escape\t%s %s", action, path);
        report(strcat(line, "\n"));
        _exit(1);
    }
    leave();
}

static void opening(const char *path, int flags) {
    if (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) guard("write", path);
}

/* Put a file of pinned bytes in the place of an open random device. */
static void replace_device(int file, void *caller) {
    static char bytes[DEVICE_BYTES];
    int pinned = syscall(SYS_memfd_create, "random", 0);
    fill(bytes, sizeof bytes, caller);
    if (pwrite(pinned, bytes, sizeof bytes, 0) == sizeof bytes) dup2(pinned, file);
    close(pinned);
}

/* Return the descriptor that was just opened, with pinned bytes behind it if it is a random device. */
static int opened(int file, const char *path, void *caller) {
    if (file < 0 || !enter_check()) return file;
    if (path && (!strcmp(path, "/dev/urandom") || !strcmp(path, "/dev/random"))) replace_device(file, caller);
    leave();
    return file;
}

/* The optional last argument of `open`, which is there only if a file may be created. */
#define MODE ({ \
    va_list rest; \
    va_start(rest, flags); \
    int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
    va_end(rest); \
    mode; \
})

/* Define the hooks that open files. `bits` is empty, or 64 for their twins for large files. Those with `_2` are what
 * _FORTIFY_SOURCE calls. */
#define OPENERS(bits) \
    int open##bits(const char *path, int flags, ...) { \
        opening(path, flags); \
        return opened(REAL(open##bits)(path, flags, MODE), path, CALLER); \
    } \
    int __open##bits##_2(const char *path, int flags) { \
        opening(path, flags); \
        return opened(REAL(__open##bits##_2)(path, flags), path, CALLER); \
    } \
    int openat##bits(int folder, const char *path, int flags, ...) { \
        opening(path, flags); \
        return opened(REAL(openat##bits)(folder, path, flags, MODE), path, CALLER); \
    } \
    FILE *fopen##bits(const char *path, const char *mode) { \
        opening(path, strpbrk(mode, "wa+") ? O_RDWR : 0); \
        FILE *file = REAL(fopen##bits)(path, mode); \
        if (file) opened(fileno(file), path, CALLER); \
        return file; \
    } \
    FILE *freopen##bits(const char *path, const char *mode, FILE *old) { \
        opening(path, strpbrk(mode, "wa+") ? O_RDWR : 0); \
        FILE *file = REAL(freopen##bits)(path, mode, old); \
        if (file) opened(fileno(file), path, CALLER); \
        return file; \
    } \
    GUARDED(int, creat##bits, "write", (const char *path, mode_t mode), path, mode) \
    GUARDED(int, truncate##bits, "write", (const char *path, off##bits##_t size), path, size) \
    GUARDED(int, mkstemp##bits, "write", (char *path), path)

/* Define a hook that only guards its parameter `path`. The last arguments name its parameters, to pass them on. */
#define GUARDED(type, name, action, parameters, ...) \
    type name parameters { \
        guard(action, path); \
        return REAL(name)(__VA_ARGS__); \
    }

OPENERS()
#ifdef __GLIBC__
OPENERS(64)
#endif
GUARDED(int, rename, "rename", (const char *path, const char *new), path, new)
GUARDED(int, renameat, "rename", (int folder, const char *path, int other, const char *new), folder, path, other, new)
GUARDED(int, remove, "delete", (const char *path), path)
GUARDED(int, unlink, "delete", (const char *path), path)
GUARDED(int, unlinkat, "delete", (int folder, const char *path, int flags), folder, path, flags)
GUARDED(int, rmdir, "delete", (const char *path), path)
GUARDED(int, mkdir, "make", (const char *path, mode_t mode), path, mode)
GUARDED(int, link, "make", (const char *old, const char *path), old, path)
GUARDED(int, symlink, "make", (const char *old, const char *path), old, path)
