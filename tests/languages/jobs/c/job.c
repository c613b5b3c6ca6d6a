// The conformance suite in C. tests/languages/conformance.rs says what each case does.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mr/mr.h"

static bool is(mr_field text, const char *bytes, size_t length) {
    return text.length == length && memcmp(text.bytes, bytes, length) == 0;
}

static void split(const mr_field *line, mr_out *out, void *) {
    mr_field word;
    for (mr_words words = mr_words_of(line[0]); mr_next_word(&words, &word);) {
        MR_EMIT(out, word, mr_int(1));
    }
}

static void sum(const mr_field *key, mr_values *values, mr_out *out, void *) {
    int64_t total = 0;
    for (const mr_field *value; (value = mr_next_value(values));) {
        total += value->integer;
    }
    MR_EMIT(out, key[0], mr_int(total));
}

static mr_step *words() {
    mr_step *step = mr_step_new("text", "int");
    mr_map_lines(step, split, nullptr);
    return step;
}

static mr_step *wordcount() {
    mr_step *step = words();
    mr_aggregate(step, "count");
    return step;
}

static mr_step *combine() {
    mr_step *step = words();
    mr_combine(step, sum, nullptr);
    mr_reduce(step, sum, nullptr, "text", "int");
    return step;
}

static void parse_amount(const mr_field *row, mr_out *out, void *) {
    if (is(row[1], "boom", 4)) {
        mr_fail("it went boom");
    }
    char text[32] = "", *end;
    memcpy(text, row[1].bytes, row[1].length < sizeof text ? row[1].length : 0);
    int64_t amount = strtoll(text, &end, 10);
    if (end == text || *end) {
        mr_reject("not a number: %s", text);
        return;
    }
    MR_EMIT(out, row[0], mr_int(amount));
}

static mr_step *amounts(const char *kind) {
    mr_step *step = mr_step_new("text", kind);
    mr_map_input(step, &(mr_input){.format = "kv"}, parse_amount, nullptr);
    return step;
}

static void rank(const mr_field *key, mr_values *values, mr_out *out, void *) {
    int64_t place = 0;
    for (const mr_field *value; (value = mr_next_value(values));) {
        MR_EMIT(out, key[0], mr_int(++place), value[0]);
    }
}

static mr_step *secondary_sort() {
    mr_step *step = amounts("int desc");
    mr_set(step, "sort-values", "true");
    mr_set(step, "partition-by", "range");
    mr_reduce(step, rank, nullptr, "text", "int, int");
    return step;
}

static void count_above(const mr_field *key, mr_values *values, mr_out *out, void *) {
    int64_t total = 0, count = 0, above = 0;
    for (const mr_field *value; (value = mr_next_value(values)); count++) {
        total += value->integer;
    }
    if (total < 0) {
        mr_fail("it is in debt");
    }
    mr_rewind(values);
    for (const mr_field *value; (value = mr_next_value(values));) {
        above += value->integer * count > total;
    }
    MR_EMIT(out, key[0], mr_int(total), mr_int(above));
}

static mr_step *two_passes() {
    mr_step *step = amounts("int");
    mr_reduce(step, count_above, nullptr, "text", "int, int");
    return step;
}

static void tag(const mr_field *row, mr_out *out, void *side) {
    MR_EMIT(out, row[0], mr_string(side), row[1]);
}

static void pair_up(const mr_field *key, mr_values *values, mr_out *out, void *) {
    char *lefts[8];
    size_t count = 0;
    for (const mr_field *value; (value = mr_next_value(values));) {
        if (is(value[0], "right", 5)) {
            for (size_t at = 0; at < count; at++) {
                MR_EMIT(out, key[0], mr_string(lefts[at]), value[1]);
            }
        } else if (count < sizeof lefts / sizeof *lefts) {
            lefts[count++] = strndup(value[1].bytes, value[1].length);
        } else {
            mr_fail("a key has too many rows on the left");
        }
    }
    while (count) {
        free(lefts[--count]);
    }
}

static mr_step *join() {
    mr_step *step = mr_step_new("text", "text, text");
    mr_map_input(step, &(mr_input){.name = "left", .format = "kv"}, tag, "left");
    mr_map_input(step, &(mr_input){.name = "right", .format = "kv"}, tag, "right");
    mr_reduce(step, pair_up, nullptr, "text", "text, text");
    return step;
}

typedef struct {
    const char *stop_words;
    mr_out *stopped;
    int64_t least, most, stopped_count;
    double halves;
} survey;

static bool is_among(mr_field word, const char *text) {
    mr_field other;
    for (mr_words others = mr_words_of(mr_string(text)); mr_next_word(&others, &other);) {
        if (is(word, other.bytes, other.length)) {
            return true;
        }
    }
    return false;
}

static void sift(const mr_field *line, mr_out *out, void *context) {
    const survey *found = context;
    mr_field word;
    for (mr_words words = mr_words_of(line[0]); mr_next_word(&words, &word);) {
        if (is_among(word, found->stop_words)) {
            mr_count("stopped", 1);
            MR_EMIT(found->stopped, word);
        } else {
            mr_add("halves", 0.5);
            MR_EMIT(out, word);
        }
    }
}

static void keep_common(const mr_field *row, mr_out *out, void *context) {
    const survey *found = context;
    if (row[1].integer >= found->least) {
        MR_EMIT(out, row[0], mr_int(found->most - row[1].integer), mr_int(found->stopped_count),
                mr_float(found->halves));
    }
}

static mr_step *driver() {
    survey found = {.stop_words = mr_side_file("stop", nullptr),
                    .stopped = mr_output("stopped", "text", nullptr, nullptr),
                    .least = mr_param_int("least")};
    mr_step *counts = mr_step_new("text", nullptr);
    mr_map_lines(counts, sift, &found);
    mr_aggregate(counts, "count");
    found.stopped_count = mr_counter(counts, "stopped");
    found.halves = mr_total(counts, "halves");
    size_t rows;
    for (const mr_field *row = mr_collect(counts, &rows); rows--; row += 2) {
        found.most = row[1].integer > found.most ? row[1].integer : found.most;
    }
    printf("the most is %" PRId64 "\n", found.most);
    mr_step *common = mr_step_new("text", "int, int, float");
    mr_map_step(common, counts, keep_common, &found);
    mr_release(counts);
    return common;
}

static void halve(const mr_field *row, mr_out *out, void *) {
    mr_count("large", row[1].integer > 3);
    MR_EMIT(out, row[0], mr_int(row[1].integer / 2));
}

static mr_step *halving() {
    mr_step *rows = amounts("int");
    do {
        mr_step *earlier = rows;
        rows = mr_step_new("text", "int");
        mr_map_step(rows, earlier, halve, nullptr);
        mr_release(earlier);
    } while (mr_counter(rows, "large"));
    // A step that has run cannot be published.
    mr_step *copy = mr_step_new("text", "int");
    mr_map_step(copy, rows, nullptr, nullptr);
    return copy;
}

static mr_step *semicolons() {
    mr_step *step = mr_step_new("text", "int");
    mr_input csv = {.format = "csv", .kinds = "text, int", .columns = "city, n", .separator = ";"};
    mr_map_input(step, &csv, nullptr, nullptr);
    return step;
}

static void roll(const mr_field *, mr_out *out, void *shared) {
    MR_EMIT(out, *(mr_field *)shared, mr_int(rand()), mr_int(random()));
}

static mr_step *dice() {
    mr_field shared = mr_int((int64_t)rand() + random());
    mr_step *step = mr_step_new("int", "int, int");
    mr_generate(step, 3, roll, &shared);
    return step;
}

static void repeat(const mr_field *line, mr_out *out, void *) { mr_emit(out, line, 1); }

static mr_step *echo() {
    mr_step *step = mr_step_new("text", nullptr);
    mr_map_lines(step, repeat, nullptr);
    return step;
}

static mr_step *stats() {
    mr_step *step = mr_step_new("text", "int, float");
    mr_input table = {.format = "table", .kinds = "text, int, float", .columns = "city, n, price"};
    mr_map_input(step, &table, nullptr, nullptr);
    mr_aggregate(step, "count, sum(0), min(1), max(1), mean(0)");
    return step;
}

static int64_t lines_seen;

static void locate(const mr_field *line, mr_out *out, void *initials) {
    printf("saw %.*s\n", (int)line->length, line->bytes);
    lines_seen++;
    MR_EMIT(mr_folder(initials, mr_text(line->bytes, 1)), line[0]);
    uint64_t offset;
    const char *file = mr_origin(&offset);
    MR_EMIT(out, mr_string(file), mr_int((int64_t)offset));
}

static void report_lines(const mr_field *, mr_out *out, void *) {
    MR_EMIT(out, mr_string("lines"), mr_int(lines_seen));
}

static mr_step *origins() {
    mr_step *step = mr_step_new("text", "int");
    mr_at_end(report_lines, nullptr);
    mr_map_lines(step, locate, mr_output("initial/*", "text", nullptr, nullptr));
    return step;
}

static void place(const mr_field *, mr_out *out, void *) {
    mr_task task = mr_current_task();
    MR_EMIT(out, mr_int(task.index), mr_int(task.count), mr_int((int64_t)mr_seed()));
}

static mr_step *generate() {
    mr_step *step = mr_step_new("int", "int, int");
    mr_generate(step, 3, place, nullptr);
    return step;
}

static void label(const mr_field *document, mr_out *out, void *) {
    MR_EMIT(out, mr_text("\0\xff", 2), document[0]);
}

static mr_step *documents() {
    mr_step *step = mr_step_new("bytes", "json");
    mr_map_input(step, &(mr_input){.format = "jsonl", .kinds = "json"}, label, nullptr);
    return step;
}

static mr_step *wrong_kind() {
    mr_step *step = mr_step_new("text", "text");
    mr_map_lines(step, split, nullptr);
    return step;
}

static mr_step *emitting_driver() {
    MR_EMIT(mr_output("notes", "text", nullptr, nullptr), mr_string("note"));
    return wordcount();
}

void mr_main() {
    static const mr_parameter parameters[] = {
        {"case", "text", "The name of the case.", nullptr},
        {"least", "int", "How often a word must occur.", "2"},
    };
    static const struct {
        const char *name;
        mr_step *(*declare)();
    } cases[] = {
        {"wordcount", wordcount},
        {"combine", combine},
        {"secondary_sort", secondary_sort},
        {"two_passes", two_passes},
        {"join", join},
        {"driver", driver},
        {"stats", stats},
        {"origins", origins},
        {"generate", generate},
        {"documents", documents},
        {"wrong_kind", wrong_kind},
        {"emitting_driver", emitting_driver},
        {"halving", halving},
        {"semicolons", semicolons},
        {"dice", dice},
        {"echo", echo},
    };
    mr_describe("Runs a case of the conformance suite.", parameters, 2);
    const char *name = mr_param("case");
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        if (strcmp(name, cases[at].name) == 0) {
            mr_publish(cases[at].declare(), nullptr, nullptr);
            return;
        }
    }
    mr_fail("there is no case %s", name);
}
