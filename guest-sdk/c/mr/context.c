// What any part of a job may ask of the host.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

// The length of the UTF-8 character at `text`, or 0 if there is none.
static size_t character_length(const unsigned char *text) {
    unsigned char first = text[0];
    size_t length = first < 0x80   ? 1
                    : first < 0xc2 ? 0
                    : first < 0xe0 ? 2
                    : first < 0xf0 ? 3
                    : first < 0xf5 ? 4
                                   : 0;
    unsigned char least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned char most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (size_t at = 1; at < length; at++, least = 0x80, most = 0xbf) {
        if (text[at] < least || text[at] > most) {
            return 0;
        }
    }
    return length;
}

const char *mr_message(const char *format, va_list arguments) {
    static char message[4096];
    (void)vsnprintf(message, sizeof message, format, arguments);
    // It may quote a row or have been cut short, and the host takes only UTF-8.
    for (char *at = message; *at;) {
        size_t length = character_length((unsigned char *)at);
        if (!length) {
            *at = '?';
        }
        at += length;
    }
    return message;
}

void mr_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    const char *message = mr_message(format, arguments);
    va_end(arguments);
    mr_abi_fail(STRING(message));
    abort();
}

uint64_t mr_seed() { return mr_abi_seed(); }

char *mr_param(const char *name) {
    abi_option param;
    mr_abi_param(STRING(name), &param);
    return param.is_some ? mr_terminate(param.value) : nullptr;
}

static char *start_number(const char *name) {
    char *text = mr_param(name);
    if (!text) {
        mr_fail("this job needs --param %s=NUMBER", name);
    }
    errno = 0;
    return text;
}

static void finish_number(const char *name, char *text, const char *end) {
    if (errno || end == text || *end) {
        mr_fail("--param %s=%s is not a number that this job can take", name, text);
    }
    free(text);
}

int64_t mr_param_int(const char *name) {
    char *text = start_number(name), *end;
    int64_t number = strtoll(text, &end, 10);
    finish_number(name, text, end);
    return number;
}

double mr_param_float(const char *name) {
    char *text = start_number(name), *end;
    double number = strtod(text, &end);
    finish_number(name, text, end);
    return number;
}

char *mr_side_file(const char *name, size_t *length) {
    abi_string all = {}, piece;
    do {
        mr_abi_read_side(STRING(name), all.length, 1 << 24, &piece);
        char *grown = mr_resize((void *)all.bytes, all.length + piece.length);
        memcpy(grown + all.length, piece.bytes, piece.length);
        free((void *)piece.bytes);
        all = (abi_string){grown, all.length + piece.length};
    } while (piece.length);
    if (length) {
        *length = all.length;
    }
    return mr_terminate(all);
}

// There is always a byte to spare, for `mr_terminate`, and so never an allocation of nothing.
void *mr_resize(void *memory, size_t size) {
    void *resized = realloc(memory, size + 1);
    if (!resized) {
        abort();
    }
    return resized;
}

char *mr_terminate(abi_string text) {
    char *bytes = (char *)text.bytes;
    bytes[text.length] = '\0';
    return bytes;
}
