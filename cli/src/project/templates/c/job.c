#include "mr/mr.h"

static void split(const mr_field *line, mr_out *out, void *context) {
    (void)context;
    mr_field word;
    for (mr_words words = mr_words_of(line[0]); mr_next_word(&words, &word);) {
        MR_EMIT(out, word);
    }
}

void mr_main(void) {
    mr_describe("Counts how often each word occurs.", NULL, 0);
    mr_step *words = mr_step_new("text", NULL);
    mr_map_lines(words, split, NULL);
    mr_aggregate(words, "count");
    mr_publish(words, NULL, NULL);
}
