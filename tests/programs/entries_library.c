// A stand-in driver whose functions start in awkward ways. Each returns its argument plus one.
#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body               \
            "\n.size " #name ", . - " #name "\n");
#define ALIGN __asm__(".text\n.p2align 4\n");

__asm__(".data\none: .long 1\npointer: .quad increment\n"
        ".text\nincrement: lea 1(%rdi), %eax; ret\n");

// Four bytes, with padding to borrow from.
ALIGN FUNCTION(cuCtxDestroy_v2, "lea 1(%rdi), %eax; ret")
ALIGN FUNCTION(cuStreamQuery, "mov one(%rip), %eax; add %edi, %eax; ret")
ALIGN FUNCTION(cuEventQuery, "call increment; ret")
ALIGN FUNCTION(cuEventSynchronize, "push %rax; call *pointer(%rip); pop %rcx; ret")
ALIGN FUNCTION(cuStreamSynchronize, "{disp32} jmp increment")
ALIGN FUNCTION(cuModuleUnload, "test %edi, %edi; jz 1f; lea 1(%rdi), %eax; ret; 1: mov $1, %eax; ret")
ALIGN FUNCTION(cuArrayDestroy, "endbr64; lea 1(%rdi), %eax; ret")
ALIGN FUNCTION(cuGraphDestroy, "jmp 1f; ud2; ud2; 1: lea 1(%rdi), %eax; ret")

// These cannot be patched: a loop into the entry, a branch around code that the patch would cover,
// and four bytes with the next function right behind.
ALIGN FUNCTION(cuMemFreeHost, "xor %eax, %eax; 1: inc %eax; dec %edi; jns 1b; ret")
ALIGN FUNCTION(cuLinkDestroy, "jmp 2f; 1: pop %rcx; inc %eax; ret; 2: push %rax; mov %edi, %eax; jmp 1b")
ALIGN FUNCTION(cuTexRefDestroy, "lea 1(%rdi), %eax; ret")
FUNCTION(cuNotInAnyRelease, "mov %edi, %eax; add $1, %eax; ret")
ALIGN FUNCTION(cuNeverCalled, "mov %edi, %eax; add $1, %eax; ret")
ALIGN
