// MapReduce jobs for mr in C, C++ and Zig.
//
// A job defines `mr_main`, which declares steps. Each task runs it again, up to the call that is
// given the task's function, so it must do the same on every run.
//
// Lists are strings with commas. Kinds are `text`, `bytes`, `int`, `float`, `json` and `msgpack`,
// with ` desc` to reverse the order: "text, int desc". nullptr is the empty list.
#ifndef MR_H
#define MR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void mr_main();

// ---- Fields

typedef enum : int { MR_TEXT, MR_INT, MR_FLOAT } mr_type;

// A row is an array of these: its key's fields, then its value's.
typedef struct {
    mr_type type;
    // Any kind but a number. No zero byte follows it, and it is lent until the function returns.
    const char *bytes;
    size_t length;
    int64_t integer;
    double real;
} mr_field;

mr_field mr_text(const char *bytes, size_t length);
mr_field mr_string(const char *terminated);
mr_field mr_int(int64_t integer);
mr_field mr_float(double real);

// A cursor over the words of a text, which end at ASCII whitespace. Its members are private.
typedef struct {
    const char *bytes;
    size_t length, block_end;
    uint64_t edges, carry;
} mr_words;

mr_words mr_words_of(mr_field text);
bool mr_next_word(mr_words *words, mr_field *word);

// ---- In a task

typedef struct mr_out mr_out;
typedef struct mr_values mr_values;

// `row` is nullptr in a step that has no input.
typedef void (*mr_mapper)(const mr_field *row, mr_out *out, void *context);
typedef void (*mr_reducer)(const mr_field *key, mr_values *values, mr_out *out, void *context);

// Copies a row to `out`.
void mr_emit(mr_out *out, const mr_field *row, size_t fields);

#define MR_EMIT(out, ...)                                                                          \
    do {                                                                                           \
        const mr_field mr_row_[] = {__VA_ARGS__};                                                  \
        mr_emit(out, mr_row_, sizeof mr_row_ / sizeof *mr_row_);                                   \
    } while (0)

// The fields of the key's next value, lent until the next call; nullptr after the last.
const mr_field *mr_next_value(mr_values *values);
// Goes back to the key's first value.
void mr_rewind(mr_values *values);

void mr_count(const char *counter, int64_t by);
void mr_add(const char *total, double by);
// Marks the mapper's row as bad. Past `--max-bad-rows` it does not return.
[[gnu::format(printf, 1, 2)]] void mr_reject(const char *format, ...);
// The file of the mapper's row, lent until the next call, and where in it the row starts.
const char *mr_origin(uint64_t *offset);
// Restarts the no-progress timeout.
void mr_progress();

typedef struct {
    uint32_t index, count;
    // Differs between tasks, and is the same on every attempt of one.
    uint64_t seed;
} mr_task;

mr_task mr_current_task();

// ---- Anywhere

// Fails the job with a backtrace.
[[noreturn, gnu::format(printf, 1, 2)]] void mr_fail(const char *format, ...);
uint64_t mr_seed();
// The value or the default of a parameter, or nullptr. The caller may free it.
char *mr_param(const char *name);
int64_t mr_param_int(const char *name);
double mr_param_float(const char *name);
// All of the file given as `--side NAME=PATH`, and a zero byte. The caller may free it.
char *mr_side_file(const char *name, size_t *length);

// ---- In `mr_main`

typedef struct {
    const char *name;
    // `int`, `float`, `bool` or `text`.
    const char *kind;
    const char *help;
    // nullptr if it is required.
    const char *fallback;
} mr_parameter;

// Says what the job does and takes. If it is called, it comes first.
void mr_describe(const char *about, const mr_parameter *parameters, size_t count);

typedef struct {
    // Of `--input NAME=PATH`; nullptr for a plain `--input PATH`.
    const char *name;
    // `lines` (if nullptr), `kv`, `files`, `table`, `csv`, `tsv`, `jsonl`, `parquet` or `pairs`.
    const char *format;
    // The kinds to read, for all but the first three formats.
    const char *kinds;
    // Their names. With none they go by position.
    const char *columns;
    // As for `--set`, or nullptr.
    const char *delimiter, *separator, *encoding, *header, *decimal, *missing;
} mr_input;

typedef struct mr_step mr_step;

// A step whose mappers emit keys and values of these kinds.
mr_step *mr_step_new(const char *key, const char *value);

// A step has one or more sources. With no mapper their rows pass through.
void mr_map_input(mr_step *step, const mr_input *input, mr_mapper mapper, void *context);
void mr_map_lines(mr_step *step, mr_mapper mapper, void *context);
void mr_map_step(mr_step *step, const mr_step *earlier, mr_mapper mapper, void *context);
// Calls `mapper` once in each of `tasks` tasks; 0 is one for each slot.
void mr_generate(mr_step *step, uint32_t tasks, mr_mapper mapper, void *context);

// Has the next mapper or reducer that is declared call `end`, with no row, as its task ends.
void mr_at_end(mr_mapper end, void *context);

// Native folds: `count`, and `sum(F)`, `min(F)`, `max(F)`, `mean(F)`, `first(F)` of value field F.
void mr_aggregate(mr_step *step, const char *folds);
// `combiner` runs any number of times, zero included, and emits the key that it was given.
void mr_combine(mr_step *step, mr_reducer combiner, void *context);
void mr_reduce(mr_step *step, mr_reducer reducer, void *context, const char *key,
               const char *value);
// What `--set` sets, such as `sort-values`, `reducers` or `name`.
void mr_set(mr_step *step, const char *setting, const char *value);
// Makes the step's rows the job's result, or its subfolder `name`. Both may be nullptr.
void mr_publish(mr_step *step, const char *name, const char *columns);

// These wait for the step, after which no step declared so far can be changed.
int64_t mr_counter(const mr_step *step, const char *name);
double mr_total(const mr_step *step, const char *name);
// All its rows, one after another, for as long as the job runs. For small results.
const mr_field *mr_collect(const mr_step *step, size_t *rows);

// Frees the step's data once its readers have finished.
void mr_release(mr_step *step);

// A subfolder of the result that any mapper or reducer may emit to.
mr_out *mr_output(const char *name, const char *key, const char *value, const char *columns);
// Points an output that is named like "day/*" at one of its subfolders, and returns it.
mr_out *mr_folder(mr_out *output, mr_field folder);

#ifdef __cplusplus
}
#endif
#endif
