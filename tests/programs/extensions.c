// Calls an extension function that gputrace knows, twice, looks up one that it does not, and calls
// one whose signature depends on the driver.
#include "pocl.h"

int main(void) {
    open_device();
    for (int i = 0; i < 2; i++) {
        cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) =
            clGetExtensionFunctionAddressForPlatform(platform, "clIcdGetPlatformIDsKHR");
        cl_uint count = 0;
        CHECK(list && !list(0, NULL, &count) && count == 1);
    }
    CHECK(clGetExtensionFunctionAddressForPlatform(platform, "clSetContentSizeBufferPoCL"));
    CHECK(!clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchFunction"));
    cl_int (*barrier)(void *, void *, long, void *, void *, void *, void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clCommandBarrierWithWaitListKHR");
    CHECK(barrier && barrier(NULL, NULL, 0, NULL, NULL, NULL, NULL) < 0);
}
