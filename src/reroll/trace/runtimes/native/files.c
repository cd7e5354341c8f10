/* The files that a program opens under `check`. This is a part of tracer.c. */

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
