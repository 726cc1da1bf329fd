// Uses no GPU library, so it can be built static or 32-bit.
#include <stdio.h>

int main(void) {
    puts("hello");
    return 3;
}
