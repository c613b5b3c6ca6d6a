// Declaring steps. In the task that is looking for a function, declaring it runs it instead.
#include <stdlib.h>

#include "internal.h"

struct mr_step {
    uint32_t handle;
    // What its mappers emit, and what it gives after the parts declared so far.
    mr_layout mapped, output;
};

typedef struct {
    abi_string *items;
    size_t count;
} list;

static list split(const char *text) {
    list items = {};
    while (text && *(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ",");
        items.items = mr_resize(items.items, (items.count + 1) * sizeof *items.items);
        abi_string *item = &items.items[items.count++];
        *item = (abi_string){text, length};
        while (item->bytes[item->length - 1] == ' ') {
            item->length--;
        }
        text += length;
    }
    return items;
}

static bool starts_with(abi_string text, const char *start) {
    return strncmp(text.bytes, start, strlen(start)) == 0;
}

static mr_layout layout_of(list key, list value) {
    size_t width = key.count + value.count;
    mr_layout layout = {mr_resize(nullptr, width * sizeof(mr_type)), key.count, width};
    for (size_t at = 0; at < width; at++) {
        abi_string kind = at < key.count ? key.items[at] : value.items[at - key.count];
        layout.types[at] = starts_with(kind, "int")     ? MR_INT
                           : starts_with(kind, "float") ? MR_FLOAT
                                                        : MR_TEXT;
    }
    return layout;
}

static abi_string string(const char *text) { return (abi_string){STRING(text)}; }

void mr_describe(const char *about, const mr_parameter *parameters, size_t count) {
    abi_parameter *items = mr_resize(nullptr, count * sizeof *items);
    for (size_t at = 0; at < count; at++) {
        mr_parameter given = parameters[at];
        abi_option fallback = {given.fallback != nullptr, string(given.fallback)};
        items[at] = (abi_parameter){string(given.name), string(given.kind), string(given.help),
                                    fallback, !fallback.is_some};
    }
    mr_abi_describe(STRING(about), items, count);
    free(items);
}

mr_step *mr_step_new(const char *key, const char *value) {
    list keys = split(key), values = split(value);
    mr_step *step = mr_resize(nullptr, sizeof *step);
    step->handle = mr_abi_step(LIST(keys), LIST(values));
    step->mapped = step->output = layout_of(keys, values);
    free(keys.items);
    free(values.items);
    return step;
}

static const char *mapper_entry(const mr_step *step, const mr_layout *from, mr_mapper mapper,
                                void *context) {
    bool is_wanted = false;
    const char *entry = mapper ? mr_next_entry(&is_wanted) : nullptr;
    if (is_wanted) {
        mr_run_mapper(from, step->mapped, mapper, context);
    }
    return entry;
}

static const char *reducer_entry(mr_layout from, mr_layout to, mr_reducer reducer, void *context) {
    bool is_wanted;
    const char *entry = mr_next_entry(&is_wanted);
    if (is_wanted) {
        mr_run_reducer(from, to, reducer, context);
    }
    return entry;
}

static const char *fixed_kinds(const char *format) {
    return strcmp(format, "lines") == 0   ? "text"
           : strcmp(format, "kv") == 0    ? "text, text"
           : strcmp(format, "files") == 0 ? "text, bytes"
                                          : nullptr;
}

void mr_map_input(mr_step *step, const mr_input *input, mr_mapper mapper, void *context) {
    const char *format = input->format ? input->format : "lines";
    list kinds = split(input->kinds ? input->kinds : fixed_kinds(format));
    list names = split(input->columns);
    if (names.count && names.count != kinds.count) {
        mr_fail("an input has %zu columns, but %zu kinds", names.count, kinds.count);
    }
    abi_column *columns = mr_resize(nullptr, kinds.count * sizeof *columns);
    for (size_t at = 0; at < kinds.count; at++) {
        abi_option name = {names.count > 0, names.count ? names.items[at] : string(nullptr)};
        columns[at] = (abi_column){name, kinds.items[at]};
    }
    mr_layout from = layout_of(kinds, split(nullptr));
    const char *entry = mapper_entry(step, &from, mapper, context);
    abi_string settings[][2] = {
        {string("delimiter"), string(input->delimiter)},
        {string("separator"), string(input->separator)},
        {string("encoding"), string(input->encoding)},
        {string("header"), string(input->header)},
        {string("decimal"), string(input->decimal)},
        {string("missing"), string(input->missing)},
    };
    size_t given = 0;
    for (size_t at = 0; at < sizeof settings / sizeof *settings; at++) {
        if (settings[at][1].bytes) {
            memmove(settings[given++], settings[at], sizeof *settings);
        }
    }
    mr_abi_map_input(step->handle, OPTION(input->name), STRING(format), columns, kinds.count,
                     settings, given, OPTION(entry));
    free(from.types);
    free(columns);
    free(names.items);
    free(kinds.items);
}

void mr_map_lines(mr_step *step, mr_mapper mapper, void *context) {
    mr_map_input(step, &(mr_input){.format = "lines"}, mapper, context);
}

void mr_map_step(mr_step *step, const mr_step *earlier, mr_mapper mapper, void *context) {
    const char *entry = mapper_entry(step, &earlier->output, mapper, context);
    mr_abi_map_step(step->handle, earlier->handle, OPTION(entry));
}

void mr_generate(mr_step *step, uint32_t tasks, mr_mapper mapper, void *context) {
    const char *entry = mapper_entry(step, nullptr, mapper, context);
    mr_abi_map_nothing(step->handle, tasks > 0, tasks, STRING(entry));
}

// The host has checked its spelling.
static mr_type type_of_fold(abi_string fold, mr_layout from) {
    if (starts_with(fold, "count")) {
        return MR_INT;
    }
    size_t field = strtoul(strchr(fold.bytes, '(') + 1, nullptr, 10);
    if (field >= from.width - from.key_width) {
        mr_fail("`%.*s` is out of range: values have %zu fields", (int)fold.length, fold.bytes,
                from.width - from.key_width);
    }
    return starts_with(fold, "mean") ? MR_FLOAT : from.types[from.key_width + field];
}

void mr_aggregate(mr_step *step, const char *folds) {
    list items = split(folds);
    mr_abi_aggregate(step->handle, LIST(items));
    size_t key_width = step->mapped.key_width, width = key_width + items.count;
    mr_type *types = mr_resize(nullptr, width * sizeof *types);
    for (size_t at = 0; at < width; at++) {
        types[at] = at < key_width ? step->mapped.types[at]
                                   : type_of_fold(items.items[at - key_width], step->mapped);
    }
    step->output = (mr_layout){types, key_width, width};
    free(items.items);
}

void mr_combine(mr_step *step, mr_reducer combiner, void *context) {
    const char *entry = reducer_entry(step->mapped, step->mapped, combiner, context);
    mr_abi_combine(step->handle, STRING(entry));
}

void mr_reduce(mr_step *step, mr_reducer reducer, void *context, const char *key,
               const char *value) {
    list keys = split(key), values = split(value);
    mr_layout from = step->output;
    step->output = layout_of(keys, values);
    const char *entry = reducer_entry(from, step->output, reducer, context);
    mr_abi_reduce(step->handle, STRING(entry), LIST(keys), LIST(values));
    free(keys.items);
    free(values.items);
}

void mr_set(mr_step *step, const char *setting, const char *value) {
    mr_abi_set(step->handle, STRING(setting), STRING(value));
}

void mr_publish(mr_step *step, const char *name, const char *columns) {
    list names = split(columns);
    mr_abi_publish(step->handle, OPTION(name), LIST(names));
    free(names.items);
}

int64_t mr_counter(const mr_step *step, const char *name) {
    return mr_abi_counter(step->handle, STRING(name));
}

double mr_total(const mr_step *step, const char *name) {
    return mr_abi_total(step->handle, STRING(name));
}

const mr_field *mr_collect(const mr_step *step, size_t *rows) {
    abi_batch batch;
    mr_abi_collect(step->handle, &batch);
    size_t width = step->output.width;
    *rows = batch.span_count / 2 / width;
    mr_field *fields = mr_resize(nullptr, *rows * width * sizeof *fields);
    for (size_t row = 0; row < *rows; row++) {
        mr_read_row(&batch, row, step->output.types, fields + row * width);
    }
    free(batch.spans);
    return fields;
}

void mr_release(mr_step *step) {
    mr_abi_drop(step->handle);
    free(step);
}

mr_out *mr_output(const char *name, const char *key, const char *value, const char *columns) {
    list keys = split(key), values = split(value), names = split(columns);
    mr_abi_output(STRING(name), LIST(keys), LIST(values), LIST(names));
    mr_out *out = mr_out_new(name, layout_of(keys, values));
    free(keys.items);
    free(values.items);
    free(names.items);
    return out;
}
