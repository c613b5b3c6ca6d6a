// Making fields, and splitting text into words a block at a time.
#include <wasm_simd128.h>

#include "internal.h"

static constexpr size_t BLOCK = 64, PAGE = 1 << 16;

HOT mr_field mr_text(const char *bytes, size_t length) {
    return (mr_field){.type = MR_TEXT, .bytes = bytes, .length = length};
}

mr_field mr_string(const char *terminated) { return mr_text(terminated, strlen(terminated)); }

HOT mr_field mr_int(int64_t integer) { return (mr_field){.type = MR_INT, .integer = integer}; }

HOT mr_field mr_float(double real) { return (mr_field){.type = MR_FLOAT, .real = real}; }

HOT mr_words mr_words_of(mr_field text) {
    return (mr_words){.bytes = text.bytes, .length = text.length};
}

// A bit for each whitespace byte in a block, of which only the first `left` bytes matter.
HOT static inline uint64_t spaces(const char *block, size_t left) {
    // Reading past a text is harmless in WebAssembly, except at the very end of the memory.
    static char last[BLOCK];
    if (left < BLOCK && ((uintptr_t)block + BLOCK) / PAGE >= __builtin_wasm_memory_size(0)) {
        block = memcpy(last, block, left);
    }
    uint64_t bits = 0;
    for (size_t start = 0; start < BLOCK; start += sizeof(v128_t)) {
        v128_t bytes = wasm_v128_load(block + start);
        v128_t control = wasm_u8x16_le(wasm_i8x16_sub(bytes, wasm_i8x16_splat('\t')),
                                       wasm_i8x16_splat('\r' - '\t'));
        v128_t space = wasm_v128_or(control, wasm_i8x16_eq(bytes, wasm_i8x16_splat(' ')));
        bits |= (uint64_t)wasm_i8x16_bitmask(space) << start;
    }
    return bits;
}

// The next place where a word starts or ends.
HOT static inline bool next_edge(mr_words *words, size_t *edge) {
    while (!words->edges) {
        if (words->block_end > words->length) {
            return false;
        }
        size_t left = words->length - words->block_end;
        uint64_t in_text = left < BLOCK ? (UINT64_C(1) << left) - 1 : UINT64_MAX;
        uint64_t in_word = ~spaces(words->bytes + words->block_end, left) & in_text;
        words->edges = in_word ^ (in_word << 1 | words->carry);
        words->carry = in_word >> (BLOCK - 1);
        words->block_end += BLOCK;
    }
    *edge = words->block_end - BLOCK + (size_t)__builtin_ctzll(words->edges);
    words->edges &= words->edges - 1;
    return true;
}

HOT bool mr_next_word(mr_words *words, mr_field *word) {
    size_t start, end;
    if (!next_edge(words, &start) || !next_edge(words, &end)) {
        return false;
    }
    *word = mr_text(words->bytes + start, end - start);
    return true;
}
