// The imports of job.wit, in the canonical ABI. mr checks them against it when it loads the job.
#ifndef MR_ABI_H
#define MR_ABI_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *bytes;
    size_t length;
} abi_string;

typedef struct {
    bool is_some;
    abi_string value;
} abi_option;

typedef struct {
    char *bytes;
    size_t length;
    uint32_t *spans;
    size_t span_count;
    uint32_t width;
} abi_batch;

typedef struct {
    bool is_some;
    abi_batch value;
} abi_next_batch;

typedef struct {
    bool is_some;
    abi_batch keys, values;
    uint32_t *sizes;
    size_t count;
    bool unfinished;
} abi_groups;

typedef struct {
    abi_string file;
    uint64_t offset;
} abi_origin;

typedef struct {
    abi_string name, kind, help;
    abi_option fallback;
    bool required;
} abi_parameter;

typedef struct {
    abi_option name;
    abi_string kind;
} abi_column;

// As arguments, strings, options and lists are spread out.
#define STRING_TYPES const char *, size_t
#define OPTION_TYPES bool, STRING_TYPES
#define LIST_TYPES const void *, size_t
#define STRING(text) (text), ((text) ? strlen(text) : 0)
#define OPTION(text) (text) != nullptr, STRING(text)
#define LIST(list) (list).items, (list).count

#define IMPORT(interface, name)                                                                    \
    [[clang::import_module("mr:job/" interface "@0.1.0"), clang::import_name(name)]]
#define METHOD(name) IMPORT("plan", "[method]step." name)

IMPORT("context", "param") void mr_abi_param(STRING_TYPES, abi_option *);
IMPORT("context", "read-side") void mr_abi_read_side(STRING_TYPES, uint64_t, size_t, abi_string *);
IMPORT("context", "seed") uint64_t mr_abi_seed();
IMPORT("context", "fail") void mr_abi_fail(STRING_TYPES);

IMPORT("task", "position") void mr_abi_position(uint32_t[2]);
IMPORT("task", "seed") uint64_t mr_abi_task_seed();
IMPORT("task", "next-batch") void mr_abi_next_batch(abi_next_batch *);
IMPORT("task", "origin") void mr_abi_origin(uint32_t, abi_origin *);
IMPORT("task", "next-groups") void mr_abi_next_groups(abi_groups *);
IMPORT("task", "more-values") void mr_abi_more_values(uint32_t, abi_groups *);
IMPORT("task", "emit") void mr_abi_emit(OPTION_TYPES, LIST_TYPES, LIST_TYPES, uint32_t);
IMPORT("task", "count") void mr_abi_count(STRING_TYPES, int64_t);
IMPORT("task", "add") void mr_abi_add(STRING_TYPES, double);
IMPORT("task", "reject") void mr_abi_reject(uint32_t, STRING_TYPES);
IMPORT("task", "progress") void mr_abi_progress();
IMPORT("task", "finish") void mr_abi_finish();

IMPORT("plan", "describe") void mr_abi_describe(STRING_TYPES, LIST_TYPES);
IMPORT("plan", "output") void mr_abi_output(STRING_TYPES, LIST_TYPES, LIST_TYPES, LIST_TYPES);
IMPORT("plan", "[constructor]step") uint32_t mr_abi_step(LIST_TYPES, LIST_TYPES);
IMPORT("plan", "[resource-drop]step") void mr_abi_drop(uint32_t);
METHOD("map-input")
void mr_abi_map_input(uint32_t, OPTION_TYPES, STRING_TYPES, LIST_TYPES, LIST_TYPES, OPTION_TYPES);
METHOD("map-step") void mr_abi_map_step(uint32_t, uint32_t, OPTION_TYPES);
METHOD("map-nothing") void mr_abi_map_nothing(uint32_t, bool, uint32_t, STRING_TYPES);
METHOD("aggregate") void mr_abi_aggregate(uint32_t, LIST_TYPES);
METHOD("combine") void mr_abi_combine(uint32_t, STRING_TYPES);
METHOD("reduce") void mr_abi_reduce(uint32_t, STRING_TYPES, LIST_TYPES, LIST_TYPES);
METHOD("set") void mr_abi_set(uint32_t, STRING_TYPES, STRING_TYPES);
METHOD("publish") void mr_abi_publish(uint32_t, OPTION_TYPES, LIST_TYPES);
METHOD("counter") int64_t mr_abi_counter(uint32_t, STRING_TYPES);
METHOD("total") double mr_abi_total(uint32_t, STRING_TYPES);
METHOD("collect") void mr_abi_collect(uint32_t, abi_batch *);

#endif
