// The part of NVIDIA's driver API that Reroll uses. It is as strict as the real one about contexts and launches.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS, INVALID_VALUE, INVALID_DEVICE = 101, INVALID_CONTEXT = 201, INVALID_PTX = 218, NOT_FOUND = 500 };
enum { DEVICE = 7, GARBAGE = 0xA5, MAX_BLOCK_THREADS = 1024 };

typedef int Launch(unsigned blocks, unsigned threads, void **arguments);

static char context;
static __thread void *current;
#define NEEDS_CONTEXT if (current != &context) return INVALID_CONTEXT

int unreleased;  // allocations and modules, which the tests read

int cuInit(unsigned flags) { return flags ? INVALID_VALUE : SUCCESS; }

int cuDriverGetVersion(int *version) {
    *version = 13000;
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = DEVICE;
    return ordinal ? INVALID_DEVICE : SUCCESS;
}

int cuDevicePrimaryCtxRetain(void **retained, int device) {
    *retained = &context;
    return device == DEVICE ? SUCCESS : INVALID_DEVICE;
}

int cuDevicePrimaryCtxRelease(int device) { return device == DEVICE ? SUCCESS : INVALID_DEVICE; }

int cuCtxSetCurrent(void *wanted) {
    current = wanted;
    return SUCCESS;
}

int cuMemAlloc(void **address, size_t size) {
    NEEDS_CONTEXT;
    if (!size) return INVALID_VALUE;
    *address = memset(malloc(size), GARBAGE, size);
    unreleased++;
    return SUCCESS;
}

int cuMemFree(void *address) {
    NEEDS_CONTEXT;
    free(address);
    unreleased--;
    return SUCCESS;
}

int cuMemcpyHtoD(void *to, const void *from, size_t size) {
    NEEDS_CONTEXT;
    memcpy(to, from, size);
    return SUCCESS;
}

int cuMemcpyDtoH(void *to, const void *from, size_t size) { return cuMemcpyHtoD(to, from, size); }

int cuMemsetD8(void *to, unsigned char byte, size_t size) {
    NEEDS_CONTEXT;
    memset(to, byte, size);
    return SUCCESS;
}

int cuModuleLoadData(void **module, const char *ptx) {
    NEEDS_CONTEXT;
    static int count;
    char *path, *command;
    if (asprintf(&path, FOLDER "/kernel-%d-%d.so", getpid(), count++) < 0) abort();
    if (asprintf(&command, TRANSLATOR " '%s'", path) < 0) abort();
    FILE *translator = popen(command, "w");
    fputs(ptx, translator);
    *module = pclose(translator) ? NULL : dlopen(path, RTLD_NOW);
    unlink(path);
    free(path);
    free(command);
    if (!*module) return INVALID_PTX;
    unreleased++;
    return SUCCESS;
}

int cuModuleUnload(void *module) {
    NEEDS_CONTEXT;
    unreleased--;
    return dlclose(module) ? INVALID_VALUE : SUCCESS;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    NEEDS_CONTEXT;
    char symbol[256];
    snprintf(symbol, sizeof symbol, "launch_%s", name);
    return (*function = dlsym(module, symbol)) ? SUCCESS : NOT_FOUND;
}

int cuLaunchKernel(Launch *launch, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream, void **arguments,
                   void **extra) {
    NEEDS_CONTEXT;
    if (!blocks || blocks >> 31 || !threads || threads > MAX_BLOCK_THREADS) return INVALID_VALUE;
    if (blocks_y * blocks_z * threads_y * threads_z != 1 || shared_bytes || stream || extra) return INVALID_VALUE;
    return launch(blocks, threads, arguments);
}

// The bindings get every other function through this one.
int cuGetProcAddress_v2(const char *name, void **function, int version, unsigned long long flags, int *status) {
    void *self = dlopen("libcuda.so.1", RTLD_NOW);
    *function = dlsym(self, strcmp(name, "cuGetProcAddress") ? name : "cuGetProcAddress_v2");
    return SUCCESS;
}
