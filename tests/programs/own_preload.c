// A user's own preloaded library, which says what it was loaded into.
#include "check.h"

__attribute__((constructor)) static void announce(void) {
    dprintf(1, "preloaded into %s\n", program_invocation_short_name);
}
