// A library that calls before the program starts and after it has ended.
#include "calls.h"

__attribute__((constructor)) static void first(void) { tick(1); }
__attribute__((destructor)) static void last(void) { tick(9); }
