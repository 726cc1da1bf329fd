// A program of cases, each with a bug and its fix: `PROGRAM CASE bug|fixed`.
// A comment `<- RULE` marks the line that `gputrace check` must point at.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

struct Case {
    const char *name;
    void (*run)(bool bug);
    Case *next;
    static inline Case *all;
    Case(const char *name, void (*run)(bool)) : name(name), run(run), next(all) { all = this; }
};

#define CASE(name)                          \
    static void name(bool);                 \
    static Case name##_entry(#name, name);  \
    static void name([[maybe_unused]] bool bug)

int main(int argc, char **argv) {
    for (Case *each = Case::all; each && argc == 3; each = each->next) {
        if (strcmp(each->name, argv[1]) != 0) continue;
        each->run(strcmp(argv[2], "bug") == 0);
        return 0;
    }
    fprintf(stderr, "usage: %s CASE bug|fixed\n", argv[0]);
    return 2;
}
