// usage: loads HOW FUNCTION LIBRARY...   Loads each library and calls its FUNCTION(int *) once.
#include "check.h"

static void *load(const char *how, const char *path) {
    if (is(how, "dlmopen")) return dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
    int flags = is(how, "lazy") ? RTLD_LAZY : RTLD_NOW;
    if (is(how, "global")) flags |= RTLD_GLOBAL;
    if (is(how, "deepbind")) flags |= RTLD_DEEPBIND;
    if (is(how, "nodelete")) flags |= RTLD_NODELETE;
    return dlopen(path, flags);
}

int main(int argc, char **argv) {
    for (int i = 3; i < argc; i++) {
        CHECK(!dlopen("/no/such/library.so", RTLD_NOW));
        void *library = load(argv[1], argv[i]);
        int (*function)(int *) = library ? dlsym(library, argv[2]) : NULL;
        CHECK(function);
        function(&(int){0});
        if (is(argv[1], "unload")) CHECK(!dlclose(library) && !dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD));
    }
}
