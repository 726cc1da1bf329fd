// Makes 100 calls, each inside the last, and then one on its own.
#include "calls.h"

static void descend(void) {
    static int depth;
    if (depth++ < 100) inside_call(descend);
}

int main(void) {
    descend();
    tick(1);
}
