#include "core/bytes.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { MAX_SIZE = 40 };

/* With nothing around it, so that a sanitizer sees any read outside. */
static char *pattern_new(size_t size) {
    char *data = size ? malloc(size) : NULL;
    for (size_t i = 0; i < size; i++)
        data[i] = (char)(i * 37 + 100);
    return data;
}

static int sign(int number) {
    return (number > 0) - (number < 0);
}

static void check_against_memcmp(Bytes a, Bytes b) {
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? sign(memcmp(a.data, b.data, shared)) : 0;
    order = order ? order : sign((int)a.size - (int)b.size);
    if (sign(bytes_compare(a, b)) != order || sign(bytes_compare(b, a)) != -order ||
        bytes_equal_key(a, b) != (order == 0))
        cr_assert_fail("%zu and %zu bytes should have order %d", a.size, b.size, order);
}

static void check_sizes(size_t a_size, size_t b_size) {
    static const uint8_t pairs[][2] = {{0, 1}, {0x7F, 0x80}, {0x80, 0x81}, {0, 0xFF}};
    char *a = pattern_new(a_size), *b = pattern_new(b_size);
    check_against_memcmp((Bytes){a, a_size}, (Bytes){b, b_size});
    /* From the end, and leaving the opposite order behind, which the earlier byte must outweigh. */
    for (size_t at = a_size < b_size ? a_size : b_size; at-- > 0;) {
        for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
            a[at] = (char)pairs[i][at % 2];
            b[at] = (char)pairs[i][1 - at % 2];
            check_against_memcmp((Bytes){a, a_size}, (Bytes){b, b_size});
        }
    }
    /* Then each place as the only one that differs. */
    size_t shared = a_size < b_size ? a_size : b_size;
    bytes_write(b, (Bytes){a, shared});
    for (size_t at = 0; at < shared; at++) {
        b[at] = (char)(a[at] ^ 0x80);
        check_against_memcmp((Bytes){a, a_size}, (Bytes){b, b_size});
        b[at] = a[at];
    }
    free(a);
    free(b);
}

Test(bytes, compare_as_memcmp_does_at_any_size_and_place) {
    for (size_t a_size = 0; a_size <= MAX_SIZE; a_size++)
        for (size_t b_size = 0; b_size <= MAX_SIZE; b_size++)
            check_sizes(a_size, b_size);
}
