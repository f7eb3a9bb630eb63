/* Prints "RECORDS ROWS DIGEST" for the committed records of a topic.
 *
 * A row is a flat JSON object. The digest ignores the order of rows and fields, null fields, and
 * how numbers and times are spelled. With upsert, a key and its last record count. */
#include "tests/bench/kafka_tool.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 10000, POLL_MS = 100 };

typedef struct {
    uint64_t key, row; /* hashes; a zero key is a free slot, and a zero row is a deleted one */
} Slot;

static Slot *slots;
static size_t capacity, used;

static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
    x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
    return x ^ (x >> 32);
}

static uint64_t hash(uint64_t seed, const void *bytes, size_t length) {
    uint64_t state = mix(seed); /* unmixed, a change of seed could cancel one in the first byte */
    for (size_t i = 0; i < length; i++)
        state = (state ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return mix(state + length);
}

/* In a time, the T, a final Z and trailing zeros do not count. */
static uint64_t hash_string(const char *text, size_t length) {
    if (length < 19 || text[4] != '-' || text[7] != '-' || text[13] != ':' || text[16] != ':')
        return hash('s', text, length);
    length -= text[length - 1] == 'Z';
    while (length > 19 && (text[length - 1] == '0' || text[length - 1] == '.'))
        length--;
    return hash(hash('t', text, 10), text + 11, length - 11);
}

/* Every number in the results has few enough digits for a double to tell it apart. */
static bool parse_number(const char *text, size_t length, double *number) {
    char copy[64] = {0}, *end;
    *number = strtod(memcpy(copy, text, length < sizeof copy ? length : 0), &end);
    return length && (size_t)(end - copy) == length;
}

static uint64_t hash_bare(const char *text, size_t length) {
    double number;
    return parse_number(text, length, &number) ? hash('n', &number, sizeof number)
                                               : hash('s', text, length);
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static uint64_t hash_literal(const char *text, size_t length) {
    double number;
    if (parse_number(text, length, &number))
        return hash('n', &number, sizeof number);
    if (is_word(text, length, "null"))
        return 0;
    if (!is_word(text, length, "true") && !is_word(text, length, "false"))
        tool_fail("a record holds something that is no JSON value");
    return hash('s', text, length);
}

/* Hashes the name or value at *at, and moves past it and the mark after it. Null gives zero. */
static uint64_t hash_token(const char **at, const char *end, char *mark) {
    const char *p = *at, *start;
    uint64_t result;
    while (p < end && isspace((unsigned char)*p))
        p++;
    if (p < end && *p == '"') { /* no generated text needs an escape */
        start = p + 1;
        p = memchr(start, '"', (size_t)(end - start));
        if (!p)
            tool_fail("a record holds a string with no end");
        result = hash_string(start, (size_t)(p++ - start));
    } else {
        for (start = p; p < end && *p != ',' && *p != '}' && !isspace((unsigned char)*p);)
            p++;
        result = hash_literal(start, (size_t)(p - start));
    }
    while (p < end && isspace((unsigned char)*p))
        p++;
    *mark = p < end ? *p++ : 0;
    *at = p;
    return result;
}

/* Keys leave names out, since Weir writes a one-column key as plain text and Flink as JSON. */
static uint64_t hash_record(const char *text, size_t length, bool is_key) {
    bool is_object = length && text[0] == '{';
    if (is_key && !is_object)
        return length ? mix(hash_bare(text, length)) : 0;
    if (!is_object)
        tool_fail("a record is not a JSON object");
    const char *at = text + 1, *end = text + length;
    uint64_t sum = 0;
    char colon, mark;
    do {
        uint64_t name = hash_token(&at, end, &colon), value = hash_token(&at, end, &mark);
        if (value)
            sum += mix(is_key ? value : value + 3 * name);
    } while (colon == ':' && mark == ',');
    if (colon != ':' || mark != '}' || at != end)
        tool_fail("a record holds broken JSON");
    return sum;
}

static Slot *find(uint64_t key) {
    size_t i = key % capacity;
    while (slots[i].key && slots[i].key != key)
        i = (i + 1) % capacity;
    return &slots[i];
}

static void upsert(uint64_t key, uint64_t row) {
    if (2 * used >= capacity) {
        Slot *old = slots;
        size_t old_capacity = capacity;
        capacity = 2 * capacity + 1021;
        slots = calloc(capacity, sizeof *slots);
        if (!slots)
            tool_fail("out of memory");
        for (size_t i = 0; i < old_capacity; i++)
            if (old[i].key)
                *find(old[i].key) = old[i];
        free(old);
    }
    Slot *slot = find(key);
    used += !slot->key;
    *slot = (Slot){key, row};
}

/* A key that moves between partitions is two rows, and so a mismatch. */
static void upsert_record(const rd_kafka_message_t *record) {
    uint64_t key = hash((uint64_t)record->partition + 1, record->key, record->key_len) | 1;
    uint64_t row = 5 * hash_record(record->key, record->key_len, true);
    upsert(key,
           record->payload ? mix(row + hash_record(record->payload, record->len, false)) | 1 : 0);
}

int main(int count, char **arguments) {
    if (count != 5 || (strcmp(arguments[4], "append") != 0 && strcmp(arguments[4], "upsert") != 0))
        tool_fail("usage: nexmark_digest SERVERS TOPIC PARTITIONS append|upsert");
    bool is_keyed = strcmp(arguments[4], "upsert") == 0;
    // clang-format off
    rd_kafka_t *consumer = tool_open_client(RD_KAFKA_CONSUMER, arguments[1], (const char *[]){
        "isolation.level", "read_committed",
        "enable.partition.eof", "true",
        "fetch.wait.max.ms", "10",
        "queued.min.messages", "5000000",
        "queued.max.messages.kbytes", "1000000",
        NULL});
    // clang-format on
    int unfinished = (int)tool_number(arguments[3]);
    rd_kafka_queue_t *queue = tool_read_topic(consumer, arguments[2], 0, 1, unfinished);

    static rd_kafka_message_t *batch[BATCH];
    uint64_t records = 0, rows = 0, digest = 0;
    for (int silent_ms = 0; unfinished > 0;) {
        ssize_t taken = rd_kafka_consume_batch_queue(queue, POLL_MS, batch, BATCH);
        silent_ms = taken > 0 ? 0 : silent_ms + POLL_MS;
        if (silent_ms > TOOL_PATIENCE_MS)
            tool_fail("the broker does not answer");
        for (ssize_t i = 0; i < taken; rd_kafka_message_destroy(batch[i++])) {
            const rd_kafka_message_t *record = batch[i];
            if (record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
                unfinished--;
                continue;
            }
            if (record->err)
                tool_fail(rd_kafka_message_errstr(record));
            records++;
            if (is_keyed) {
                upsert_record(record);
            } else {
                rows++;
                digest += mix(hash_record(record->payload, record->len, false));
            }
        }
    }
    for (size_t i = 0; i < capacity; i++) {
        rows += slots[i].row != 0;
        digest += slots[i].row;
    }
    printf("%" PRIu64 " %" PRIu64 " %016" PRIx64 "\n", records, rows, digest);
    return 0;
}
