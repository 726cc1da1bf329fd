// usage: nm FILE | unpatched [LIBRARY]   Prints the functions, of the library or else of this
// program, whose entry is not a jump out of their file.
#include "check.h"
#include <link.h>

int main(int argc, char **argv) {
    struct link_map *file;
    void *handle = dlopen(argv[1], RTLD_LAZY);
    CHECK(handle && !dlinfo(handle, RTLD_DI_LINKMAP, &file));
    unsigned long offset;
    for (char name[256]; scanf("%lx %*c %255s", &offset, name) == 2;) {
        unsigned char *entry = (unsigned char *)file->l_addr + offset;
        int distance;
        memcpy(&distance, entry + 1, sizeof distance);
        if (*entry != 0xe9 || dladdr(entry + 5 + distance, &(Dl_info){0})) puts(name);
    }
}
