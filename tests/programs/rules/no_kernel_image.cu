// The bug is in the build: it has machine code for another architecture, and no PTX.
#include "device.h"

CASE(built_for_another_gpu) {
    Buffer<> data;
    scale<<<1, 32>>>(data); // <- no-kernel-image
}
