// usage: sandbox no-patching CMD...   Runs CMD where memory cannot be made executable, by the rule
//                                     that systemd's MemoryDenyWriteExecute installs.
//        sandbox no-network           Calls 1, is cut off as by a new network namespace, and has a
//                                     new thread call 2.
#include "calls.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Makes a system call fail where its third argument has any of these bits.
static void refuse(int call, unsigned bits, int error) {
    struct sock_filter rule[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, rule}));
}

static void *call(void *unused) {
    tick(2);
    return NULL;
}

int main(int argc, char **argv) {
    if (is(argv[1], "no-patching")) {
        refuse(SYS_mprotect, PROT_EXEC, EPERM);
        return execvp(argv[2], argv + 2);
    }
    tick(1);
    refuse(SYS_connect, ~0u, ECONNREFUSED);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, call, NULL) && !pthread_join(thread, NULL));
}
