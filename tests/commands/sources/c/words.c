// Counts words: as the mapper it prints each with 1, and otherwise it adds up each key's numbers.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void map() {
    char *line = nullptr;
    size_t room = 0;
    while (getline(&line, &room, stdin) != -1) {
        for (char *word = strtok(line, " \t\n"); word; word = strtok(nullptr, " \t\n")) {
            fputs(word, stdout);
            fputs("\t1\n", stdout);
        }
    }
    free(line);
}

static void add_up() {
    char *line = nullptr, *word = nullptr;
    size_t room = 0;
    long long sum = 0;
    while (getline(&line, &room, stdin) != -1) {
        char *tab = strchr(line, '\t');
        *tab = '\0';
        if (!word || strcmp(word, line) != 0) {
            if (word) {
                printf("%s\t%lld\n", word, sum);
            }
            free(word);
            word = strdup(line);
            sum = 0;
        }
        sum += strtoll(tab + 1, nullptr, 10);
    }
    if (word) {
        printf("%s\t%lld\n", word, sum);
    }
    free(word);
    free(line);
}

int main(int count, char **arguments) {
    if (count > 0 && strcmp(arguments[0], "map") == 0) {
        map();
    } else {
        add_up();
    }
    return 0;
}
