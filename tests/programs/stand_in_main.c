// usage: stand_in_main STATUS   Runs a caller that tests/signatures generated.
#include "check.h"
#include "stand_in.h"

int status;
static int has_turn;

void same(void *value, uintptr_t expected, long bytes, const char *file, int line) {
    if (memcmp(value, (void *)expected, bytes) == 0) return;
    fprintf(stderr, "%s:%d: a value changed on its way\n", file, line);
    exit(1);
}

void output(uintptr_t to, uintptr_t from, long bytes) {
    memcpy((void *)to, (void *)from, bytes);
}

void give_turn(void) {
    CHECK(!has_turn);
    has_turn = 1;
}

int take_turn(void) { return __atomic_exchange_n(&has_turn, 0, __ATOMIC_RELAXED); }

int main(int argc, char **argv) {
    status = atoi(argv[1]);
    int file = open("arena", O_RDONLY);
    CHECK(mmap((void *)ARENA, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_FIXED_NOREPLACE, file, 0) == (void *)ARENA);
    call_all();
}
