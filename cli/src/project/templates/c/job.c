#include "mr/mr.h"

static void split(const mr_field *line, mr_out *out, void *) {
    mr_field word;
    for (mr_words words = mr_words_of(line[0]); mr_next_word(&words, &word);) {
        MR_EMIT(out, word);
    }
}

void mr_main() {
    mr_describe("Counts how often each word occurs.", nullptr, 0);
    mr_step *words = mr_step_new("text", nullptr);
    mr_map_lines(words, split, nullptr);
    mr_aggregate(words, "count");
    mr_publish(words, nullptr, nullptr);
}
