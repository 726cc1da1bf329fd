// usage: scribbles SEED   Overwrites its rings again and again between calls, has a child make one
// call to clFlush, and then overwrites its control page too.
#include "calls.h"

static void scribble(long least_words) {
    FILE *map = fopen("/proc/self/maps", "r");
    int found = 0;
    for (char line[4096]; fgets(line, sizeof line, map);) {
        unsigned long *start, *end;
        if (!strstr(line, "memfd:gputrace") || sscanf(line, "%p-%p", &start, &end) != 2) continue;
        if (end - start < least_words) continue;
        found++;
        for (unsigned long *word = start; word < end; word += 1 + random() % 16)
            *word = (unsigned long)random() << random() % 34;
    }
    CHECK(found);
    fclose(map);
}

int main(int argc, char **argv) {
    srandom(atoi(argv[1]));
    for (int round = 0; round < 5; round++) {
        ticks(1000);
        scribble(1024);
    }
    pid_t child = fork();
    if (child == 0) _exit(clFlush(NULL) != CL_INVALID_COMMAND_QUEUE);
    reap(child);
    scribble(0);
    ticks(1000);
}
