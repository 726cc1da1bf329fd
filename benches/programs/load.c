// Links OpenCL, loads the libraries named by its arguments, and exits.

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (dlopen(argv[i], RTLD_LAZY)) continue;
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
}
