// What the GPU programs share. Each verifies its own results and exits 1 if they are wrong.
#pragma once

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>

#define REQUIRE(condition) require((condition), #condition, __LINE__)
#define OK(call) require_ok((call), #call, __LINE__)

inline void require(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: not true: %s\n", line, text);
    exit(1);
}

inline void require_ok(int status, const char *text, int line) {
    if (status == 0) return;
    fprintf(stderr, "line %d: status %d from %s\n", line, status, text);
    exit(1);
}

// Prints a value that only the program knows, as JSON, for comparison with the trace.
inline void fact(const char *name, long long number) { printf("%s=%lld\n", name, number); }
inline void fact(const char *name, const void *address) {
    printf("%s=\"0x%" PRIxPTR "\"\n", name, reinterpret_cast<uintptr_t>(address));
}

// While this lives, the library named by $CUPTI_COUNTER, if any, counts calls.
struct CuptiWindow {
    CuptiWindow() { call("start_counting"); }
    ~CuptiWindow() { call("stop_counting"); }

    static void call(const char *name) {
        const char *path = getenv("CUPTI_COUNTER");
        if (!path) return;
        void *library = dlopen(path, RTLD_NOW);
        if (!library) require(false, dlerror(), __LINE__);
        reinterpret_cast<void (*)()>(dlsym(library, name))();
    }
};
