// What the libraries and callers that tests/signatures generates have in common.
#pragma once

#include <stdint.h>

#define ARENA 0x123400000000
#define SAME(value, expected) same(&value, (uintptr_t)expected, sizeof value, __FILE__, __LINE__)

// What every function reports.
extern int status;

void call_all(void);
void same(void *value, uintptr_t expected, long bytes, const char *file, int line);
void output(uintptr_t to, uintptr_t from, long bytes);
// Tells the caller's calls from those that the tracer makes to learn names and versions.
void give_turn(void);
int take_turn(void);
