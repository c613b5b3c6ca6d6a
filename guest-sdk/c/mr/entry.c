// Where the host enters a job: every export runs `mr_main`, as the driver or to find a function.
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

#define EXPORT(name) [[clang::export_name(name)]]

static const char *wanted;

// Or every task would draw the same numbers.
static void seed_libc(uint64_t seed) {
    srand((unsigned)seed);
    srandom((unsigned)seed);
    srand48((long)seed);
}

static const abi_option *run() {
    // `result<_, string>` is laid out like an option whose value is the error.
    static const abi_option success;
    // The host drops what a replay prints, so that must not wait in a buffer.
    (void)setvbuf(stdout, nullptr, _IONBF, 0);
    seed_libc(mr_seed());
    mr_main();
    if (wanted) {
        mr_fail("mr_main declared other steps in a task than in the driver; it must do the same on "
                "every run, so use mr_seed() for its random choices");
    }
    // This fails a driver that has emitted, whose rows every task would repeat.
    mr_flush_all();
    return &success;
}

EXPORT("mr:job/driver@0.1.0#run") const abi_option *mr_export_driver() { return run(); }

EXPORT("mr:job/mapper@0.1.0#run")
const abi_option *mr_export_mapper(const char *entry, size_t length) {
    wanted = mr_terminate((abi_string){entry, length});
    return run();
}

EXPORT("mr:job/reducer@0.1.0#run")
const abi_option *mr_export_reducer(const char *entry, size_t length) {
    return mr_export_mapper(entry, length);
}

EXPORT("cabi_realloc") void *mr_export_realloc(void *old, size_t, size_t, size_t size) {
    return mr_resize(old, size);
}

const char *mr_next_entry(bool *is_wanted) {
    static unsigned number;
    static char entry[32];
    (void)snprintf(entry, sizeof entry, "function-%u", number++);
    *is_wanted = wanted && strcmp(wanted, entry) == 0;
    if (*is_wanted) {
        // The first call of the task's interface tells the host that the replay is over.
        seed_libc(mr_abi_task_seed());
    } else {
        mr_at_end(nullptr, nullptr);
    }
    return entry;
}
