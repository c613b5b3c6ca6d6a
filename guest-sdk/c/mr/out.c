// Rows on their way to the host.
#include "internal.h"

static constexpr size_t FLUSH_SPANS = 1 << 15, FLUSH_BYTES = 1 << 18, MOST_SHARED = 1 << 20;

static mr_out *outs;

mr_out *mr_out_new(const char *name, mr_layout layout) {
    mr_out *out = mr_resize(nullptr, sizeof *out);
    *out = (mr_out){.layout = layout, .next = outs};
    out->spans = mr_resize(nullptr, (FLUSH_SPANS + 2 * layout.width) * sizeof *out->spans);
    if (name) {
        size_t length = strlen(name);
        out->name = memcpy(mr_resize(nullptr, length), name, length + 1);
        out->folder_start = length && name[length - 1] == '*' ? length - 1 : 0;
    }
    return outs = out;
}

void mr_flush(mr_out *out) {
    if (out->span_count) {
        mr_abi_emit(OPTION(out->name), out->bytes, out->used, out->spans, out->span_count,
                    out->layout.width);
    }
    out->used = out->shared_length;
    out->span_count = 0;
}

void mr_flush_all() {
    for (mr_out *out = outs; out; out = out->next) {
        mr_flush(out);
    }
}

// Returns where the copy starts.
HOT static inline size_t append(mr_out *out, const void *bytes, size_t length) {
    size_t start = out->used;
    out->used += length;
    if (out->used >= out->capacity) {
        out->capacity = out->used + FLUSH_BYTES;
        out->bytes = mr_resize(out->bytes, out->capacity);
    }
    memcpy(out->bytes + start, bytes, length);
    return start;
}

// `input` is nullptr once the mapper has no more.
void mr_share(mr_out *out, const abi_batch *input) {
    out->shared_length = 0;
    mr_flush(out);
    if (input && input->length <= MOST_SHARED) {
        out->shared = input->bytes;
        out->shared_length = input->length;
        append(out, input->bytes, input->length);
    }
}

[[gnu::noinline]] static void fail_type(size_t field, mr_type given, mr_type declared) {
    static const char *const names[] = {"text", "int", "float"};
    mr_fail("field %zu of an emitted row is %s, but is declared as %s", field, names[given],
            names[declared]);
}

HOT void mr_emit(mr_out *out, const mr_field *row, size_t fields) {
    if (fields != out->layout.width) {
        mr_fail("an emitted row has %zu fields, but %zu are declared", fields, out->layout.width);
    }
    uint32_t *span = out->spans + out->span_count;
    out->span_count += 2 * fields;
    for (size_t at = 0; at < fields; at++, span += 2) {
        mr_field field = row[at];
        if (field.type != out->layout.types[at]) {
            fail_type(at, field.type, out->layout.types[at]);
        }
        size_t start = (uintptr_t)field.bytes - (uintptr_t)out->shared, length = field.length;
        if (field.type != MR_TEXT) {
            length = sizeof field.integer;
            start =
                append(out, field.type == MR_INT ? (void *)&field.integer : &field.real, length);
        } else if (start >= out->shared_length) {
            start = append(out, field.bytes, length);
        }
        span[0] = start;
        span[1] = start + length;
    }
    if (out->span_count >= FLUSH_SPANS || out->used - out->shared_length >= FLUSH_BYTES) {
        mr_flush(out);
    }
}

mr_out *mr_folder(mr_out *output, mr_field folder) {
    size_t start = output->folder_start;
    if (!start || folder.type != MR_TEXT || memchr(folder.bytes, '\0', folder.length)) {
        mr_fail(
            "mr_folder needs an output that is named like \"day/*\", and text with no zero byte");
    }
    if (strlen(output->name + start) != folder.length ||
        memcmp(output->name + start, folder.bytes, folder.length) != 0) {
        mr_flush(output);
        output->name = mr_resize(output->name, start + folder.length);
        memcpy(output->name + start, folder.bytes, folder.length);
        output->name[start + folder.length] = '\0';
    }
    return output;
}
