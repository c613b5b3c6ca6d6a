// The loops around a job's mappers and reducers, and what those may ask for.
#include <stdlib.h>

#include "internal.h"

// The host hears of progress after this many rows or keys, even if they emit nothing.
static constexpr size_t PROGRESS_INTERVAL = 64;

struct mr_values {
    const mr_type *types;
    mr_field *fields;
    // The values that came with the key.
    const abi_batch *first;
    size_t first_start, first_end;
    bool unfinished;
    // The further piece that is being read, once those are used up.
    abi_groups piece;
    uint32_t next_piece;
    size_t row, end;
};

static uint32_t current_row;
static mr_mapper at_end;
static void *at_end_context;

HOT void mr_read_row(const abi_batch *batch, size_t row, const mr_type *types, mr_field *fields) {
    const uint32_t *span = batch->spans + 2 * row * batch->width;
    for (size_t at = 0; at < batch->width; at++, span += 2) {
        const char *bytes = batch->bytes + span[0];
        if (types[at] == MR_TEXT) {
            fields[at] = mr_text(bytes, span[1] - span[0]);
            continue;
        }
        mr_field *field = &fields[at];
        *field = (mr_field){.type = types[at]};
        memcpy(types[at] == MR_INT ? (void *)&field->integer : &field->real, bytes, sizeof(double));
    }
}

static void free_batch(abi_batch *batch) {
    free(batch->bytes);
    free(batch->spans);
}

static void free_groups(abi_groups *groups) {
    if (groups->is_some) {
        free_batch(&groups->keys);
        free_batch(&groups->values);
        free(groups->sizes);
        groups->is_some = false;
    }
}

static void report_progress(size_t done) {
    if (done % PROGRESS_INTERVAL == PROGRESS_INTERVAL - 1) {
        mr_abi_progress();
    }
}

[[noreturn]] static void finish(mr_out *out) {
    if (at_end) {
        at_end(nullptr, out, at_end_context);
    }
    mr_flush_all();
    mr_abi_finish();
    abort();
}

void mr_run_mapper(const mr_layout *from, mr_layout to, mr_mapper mapper, void *context) {
    mr_out *out = mr_out_new(nullptr, to);
    if (!from) {
        mapper(nullptr, out, context);
        finish(out);
    }
    mr_field *row = mr_resize(nullptr, from->width * sizeof *row);
    abi_next_batch next;
    for (mr_abi_next_batch(&next); next.is_some; mr_abi_next_batch(&next)) {
        mr_share(out, &next.value);
        size_t rows = next.value.span_count / 2 / next.value.width;
        for (current_row = 0; current_row < rows; current_row++) {
            mr_read_row(&next.value, current_row, from->types, row);
            mapper(row, out, context);
            report_progress(current_row);
        }
        // This flushes, so that the host can tell which input a fault in the output comes from.
        mr_share(out, nullptr);
        free_batch(&next.value);
    }
    finish(out);
}

void mr_run_reducer(mr_layout from, mr_layout to, mr_reducer reducer, void *context) {
    mr_out *out = mr_out_new(nullptr, to);
    mr_field *row = mr_resize(nullptr, from.width * sizeof *row);
    abi_groups groups;
    for (mr_abi_next_groups(&groups); groups.is_some; mr_abi_next_groups(&groups)) {
        mr_values values = {.types = from.types + from.key_width,
                            .fields = row + from.key_width,
                            .first = &groups.values};
        for (size_t key = 0; key < groups.count; key++) {
            values.first_start = values.first_end;
            values.first_end += groups.sizes[key];
            values.unfinished = groups.unfinished && key + 1 == groups.count;
            mr_rewind(&values);
            mr_read_row(&groups.keys, key, from.types, row);
            reducer(row, &values, out, context);
            report_progress(key);
        }
        // The contract asks this of combiners.
        mr_flush(out);
        free_groups(&values.piece);
        free_groups(&groups);
    }
    finish(out);
}

const mr_field *mr_next_value(mr_values *values) {
    while (values->row == values->end) {
        if (!values->unfinished) {
            return nullptr;
        }
        free_groups(&values->piece);
        mr_abi_more_values(values->next_piece, &values->piece);
        if (!values->piece.is_some) {
            return nullptr;
        }
        values->next_piece++;
        values->row = 0;
        values->end = values->piece.sizes[0];
    }
    const abi_batch *batch = values->next_piece ? &values->piece.values : values->first;
    mr_read_row(batch, values->row++, values->types, values->fields);
    return values->fields;
}

void mr_rewind(mr_values *values) {
    values->next_piece = 0;
    values->row = values->first_start;
    values->end = values->first_end;
}

void mr_at_end(mr_mapper end, void *context) {
    at_end = end;
    at_end_context = context;
}

void mr_count(const char *counter, int64_t by) { mr_abi_count(STRING(counter), by); }

void mr_add(const char *total, double by) { mr_abi_add(STRING(total), by); }

void mr_reject(const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    const char *reason = mr_message(format, arguments);
    va_end(arguments);
    mr_abi_reject(current_row, STRING(reason));
}

const char *mr_origin(uint64_t *offset) {
    static abi_origin origin;
    free((void *)origin.file.bytes);
    mr_abi_origin(current_row, &origin);
    if (offset) {
        *offset = origin.offset;
    }
    return mr_terminate(origin.file);
}

void mr_progress() { mr_abi_progress(); }

mr_task mr_current_task() {
    uint32_t position[2];
    mr_abi_position(position);
    return (mr_task){position[0], position[1], mr_abi_task_seed()};
}
