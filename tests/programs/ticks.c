// usage: ticks LABEL...   Makes one call for each label.
#include "calls.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) tick(atoi(argv[i]));
}
