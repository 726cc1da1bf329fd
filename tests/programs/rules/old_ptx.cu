// The bug is in the build: it has only PTX, for an older architecture.
#include "device.h"

CASE(built_for_an_older_gpu) {
    Buffer<> data;
    scale<<<1, 32>>>(data); // <- old-ptx
}
