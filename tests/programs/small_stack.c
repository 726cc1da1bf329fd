// usage: small_stack LIBRARY   Makes its first call on a stack of 8 KB above a guard page, and
// loads entries_library.c on one of 16 KB.
#include "calls.h"
#include <ucontext.h>

static const char *library;

static void call(void) { tick(1); }

static void load(void) {
    int (*add_one)(long) = dlsym(dlopen(library, RTLD_NOW), "cuStreamQuery");
    CHECK(add_one && add_one(1) == 2);
}

static void on_stack(size_t bytes, void (*work)(void)) {
    char *pages = mmap(NULL, 65536 + bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(!mprotect(pages + 65536, bytes, PROT_READ | PROT_WRITE));
    ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = pages + 65536, .ss_size = bytes};
    away.uc_link = &home;
    makecontext(&away, work, 0);
    CHECK(!swapcontext(&home, &away));
}

int main(int argc, char **argv) {
    library = argv[1];
    on_stack(8192, call);
    on_stack(16384, load);
}
