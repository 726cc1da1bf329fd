// usage: starts HOW   Calls 1, and with an empty environment starts itself again to call 2.
#include "calls.h"
#include <spawn.h>

int main(int argc, char **argv) {
    tick(argc == 1 ? 2 : 1);
    if (argc == 1) return 0;
    char *how = argv[1], *again[] = {argv[0], NULL}, *empty[] = {NULL};
    pid_t child = 0;
    CHECK(execve("/no/such/program", again, empty) == -1 && errno == ENOENT);
    CHECK(execve((char *)8, again, empty) == -1 && errno == EFAULT);
    clearenv();
    if (is(how, "system")) return system(argv[0]);
    if (is(how, "execv")) execv(argv[0], again);
    if (is(how, "fexecve")) fexecve(open(argv[0], O_RDONLY | O_CLOEXEC), again, empty);
    if (is(how, "execveat")) execveat(AT_FDCWD, argv[0], again, empty, 0);
    if (is(how, "posix_spawn")) CHECK(!posix_spawn(&child, argv[0], NULL, NULL, again, empty));
    if (is(how, "vfork") && (child = vfork()) == 0) _exit(execve(argv[0], again, empty));
    reap(child);
}
