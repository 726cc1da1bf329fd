// The bug is in the build: it links NPP 11 with the runtime of CUDA 13.
#include "npp_context.h"

CASE(npp_from_another_toolkit) {
    Buffer<Npp8u> signal;
    nppsOrC_8u_I_Ctx(1, signal, BYTES, filled_context()); // <- npp-version
}
