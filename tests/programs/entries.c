// usage: entries FUNCTION...   Checks that each of the stand-in driver's functions adds one.
#include "check.h"

int main(int argc, char **argv) {
    void *driver = dlopen("./libcuda.so.1", RTLD_NOW);
    for (int i = 1; i < argc; i++) {
        int (*function)(long) = dlsym(driver, argv[i]);
        CHECK(function && function(0) == 1 && function(41) == 42);
    }
}
