// Counts the runtime and driver calls that CUPTI reports, by name and call stack.
//
// CUPTI sees nothing before the driver starts, nor reliably during exit, so the program calls
// start_counting and stop_counting. Each marks the trace with a cuDriverGetVersion call.
// The counts go to $CUPTI_COUNTS, and the address map that explains the stacks next to them.

#include <cupti.h>
#include <execinfo.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "common.h"

namespace {

using Site = std::tuple<CUpti_CallbackDomain, CUpti_CallbackId, std::vector<void *>>;

std::mutex lock;
std::map<Site, long> counts;
CUpti_SubscriberHandle subscriber;

void CUPTIAPI on_call(void *, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    // An API's calls to itself are not counted, on either side of the comparison.
    thread_local int depths[2];
    int &depth = depths[domain == CUPTI_CB_DOMAIN_DRIVER_API];
    if (static_cast<const CUpti_CallbackData *>(data)->callbackSite == CUPTI_API_EXIT) {
        if (depth > 0) depth--;
    } else if (depth++ == 0) {
        std::vector<void *> stack(16);
        stack.resize(backtrace(stack.data(), stack.size()));
        std::lock_guard guard(lock);
        counts[{domain, id, stack}]++;
    }
}

template <class Function> Function *driver(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    REQUIRE(library != nullptr);
    return reinterpret_cast<Function *>(dlsym(library, name));
}

void mark_trace() {
    int version;
    OK(driver<decltype(cuDriverGetVersion)>("cuDriverGetVersion")(&version));
}

void enable(bool on) {
    OK(cuptiEnableDomain(on, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
    OK(cuptiEnableDomain(on, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API));
}

} // namespace

extern "C" void start_counting() {
    OK(driver<decltype(cuInit)>("cuInit")(0));
    OK(cuptiSubscribe(&subscriber, on_call, nullptr));
    mark_trace();
    enable(true);
}

extern "C" void stop_counting() {
    // Lets a framework's other threads finish, so that no call straddles the mark.
    usleep(300'000);
    enable(false);
    mark_trace();

    std::lock_guard guard(lock);
    std::string path = getenv("CUPTI_COUNTS");
    std::ofstream(path + ".maps") << std::ifstream("/proc/self/maps").rdbuf();
    std::ofstream out(path);
    for (const auto &[site, count] : counts) {
        const auto &[domain, id, stack] = site;
        const char *name;
        bool named = cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name && *name;
        out << (domain == CUPTI_CB_DOMAIN_DRIVER_API ? "cuda " : "cudart ")
            << (named ? name : "unnamed" + std::to_string(id)) << ' ' << count;
        for (void *frame : stack) out << ' ' << frame;
        out << '\n';
    }
}
