// What the SDK's files share.
#ifndef MR_INTERNAL_H
#define MR_INTERNAL_H

#include <stdarg.h>

#include "abi.h"
#include "mr.h"

// For what runs once a row. Link-time optimisation takes it into the job's own functions.
#define HOT [[gnu::always_inline]]

// The types of a row's fields.
typedef struct {
    mr_type *types;
    size_t key_width, width;
} mr_layout;

struct mr_out {
    mr_layout layout;
    // nullptr for the step's own output.
    char *name;
    // Where the subfolder starts in a name like "day/*"; otherwise 0.
    size_t folder_start;
    char *bytes;
    size_t used, capacity;
    uint32_t *spans;
    size_t span_count;
    // A mapper's input, of which `bytes` starts with a copy, so that parts of it cost only a span.
    const char *shared;
    size_t shared_length;
    mr_out *next;
};

// context.c
// Lent until the next call.
const char *mr_message(const char *format, va_list arguments);
void *mr_resize(void *memory, size_t size);
char *mr_terminate(abi_string text);

// entry.c
// Names a task's function. `is_wanted` says whether this is the task that must run it now.
const char *mr_next_entry(bool *is_wanted);

// out.c
mr_out *mr_out_new(const char *name, mr_layout layout);
void mr_share(mr_out *out, const abi_batch *input);
void mr_flush(mr_out *out);
void mr_flush_all();

// task.c
void mr_read_row(const abi_batch *batch, size_t row, const mr_type *types, mr_field *fields);
// `from` is nullptr in a step that has no input.
[[noreturn]] void mr_run_mapper(const mr_layout *from, mr_layout to, mr_mapper mapper,
                                void *context);
[[noreturn]] void mr_run_reducer(mr_layout from, mr_layout to, mr_reducer reducer, void *context);

#endif
