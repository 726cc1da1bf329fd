// usage: scribbles SEED   Overwrites all the memory that it shares with the recorder, again and
// again between calls. A child then makes one call to clFlush.
#include "calls.h"

static void scribble(void) {
    FILE *map = fopen("/proc/self/maps", "r");
    int found = 0;
    for (char line[4096]; fgets(line, sizeof line, map);) {
        unsigned long *start, *end;
        if (!strstr(line, "memfd:gputrace") || sscanf(line, "%p-%p", &start, &end) != 2) continue;
        if (end - start <= 512) continue;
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
        scribble();
    }
    pid_t child = fork();
    if (child == 0) _exit(clFlush(NULL) != CL_INVALID_COMMAND_QUEUE);
    reap(child);
}
