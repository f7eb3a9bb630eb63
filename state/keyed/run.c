#include "state/keyed/run.h"

#include "state/checksum.h"

#include <stdlib.h>

enum {
    PAGE_BYTES = 2 << 10, /* on average */
    MAX_PAGES = 0xffff,
    /* A block ends with the first page to pass this, so most fill 16 of LMDB's pages. */
    BLOCK_BYTES = 61 << 10,
    OFFSET_BITS = 16,
    FILTER_BITS_PER_KEY = 12,
    USUAL_RECORD_HEAD_BYTES = 10,
    CACHE_LINE_BYTES = 64,
};

typedef struct {
    uint64_t checksum, size; /* of the records that follow */
} PageHead;

static Key index_key(const Shelf *shelf, uint64_t id) {
    return key_with_number(shelf_key(shelf, PART_RUN_INDEX), id);
}

static Key pages_key(const Shelf *shelf, uint64_t id) {
    return key_with_number(shelf_key(shelf, PART_RUN_PAGES), id);
}

static uint32_t page_of(const Run *run, uint32_t spot) {
    return (uint32_t)(((uint64_t)spot * run->page_count) >> 32);
}

static uint64_t page_checksum(const Run *run, uint32_t page, Bytes records) {
    return checksum_of(records, 0) ^ (run->id << 16 | page);
}

static Run *run_new(uint64_t id, const KeyedRecord *records, size_t count) {
    Run *run = heap_zeroed(1, sizeof *run);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += USUAL_RECORD_HEAD_BYTES + records[i].key.size + records[i].value.size;
        run->removal_count += records[i].removed;
    }
    size_t pages = size / PAGE_BYTES < count ? size / PAGE_BYTES + 1 : count;
    run->id = id;
    run->record_count = count;
    run->page_count = pages < MAX_PAGES ? (uint32_t)pages : MAX_PAGES;
    run->places = heap_zeroed(run->page_count, sizeof *run->places);
    run->filter.word_count = (uint32_t)(count * FILTER_BITS_PER_KEY / 64 + 1);
    run->filter.words = heap_zeroed(run->filter.word_count, sizeof(uint64_t));
    return run;
}

/* Writes those of the records from `next` on that belong to the page. Returns the one after. */
static const KeyedRecord *write_page(Run *run, uint32_t page, unsigned depth,
                                     const KeyedRecord *next, const KeyedRecord *end,
                                     Buffer *block) {
    enum { LOOK_AHEAD = 8 };
    PageHead head = {0};
    size_t start = block->size;
    int64_t earliest = NEVER_DUE;
    run->places[page] = run->block_count << OFFSET_BITS | (uint32_t)start;
    buffer_append(block, (Bytes){(const char *)&head, sizeof head});
    for (; next < end && page_of(run, next->hash << depth) == page; next++) {
        if (end - next > LOOK_AHEAD)
            __builtin_prefetch(next[LOOK_AHEAD].value.data);
        keyed_record_put(block, next);
        *run_filter_word(run->filter, next->hash << depth) |= run_filter_bits(next->hash);
        earliest = next->due < earliest ? next->due : earliest;
    }
    head.size = block->size - start - sizeof head;
    head.checksum = page_checksum(run, page, (Bytes){block->data + start + sizeof head, head.size});
    memcpy(block->data + start, &head, sizeof head);
    if (earliest != NEVER_DUE) {
        due_heap_reserve(&run->dues, run->page_count);
        due_heap_push(&run->dues, earliest, page);
    }
    return next;
}

static void end_block(const Shelf *shelf, Run *run, Buffer *block, Changes *changes) {
    SharedValue *value = shared_value_new(buffer_view(block));
    changes_put_shared(changes, key_with_number(pages_key(shelf, run->id), run->block_count),
                       value);
    run->unsaved = heap_resize(run->unsaved, run->block_count + 1, sizeof(SharedValue *));
    run->unsaved[run->block_count++] = value;
    run->stored_bytes += block->size;
    block->size = 0;
}

static void write_index(const Shelf *shelf, Run *run, Changes *changes) {
    Buffer index = {0};
    wire_put_unsigned(&index, run->record_count);
    wire_put_unsigned(&index, run->removal_count);
    wire_put_unsigned(&index, run->stored_bytes);
    wire_put_bytes(&index, (Bytes){(const char *)run->filter.words,
                                   run->filter.word_count * sizeof(uint64_t)});
    wire_put_bytes(&index, (Bytes){(const char *)run->places, run->page_count * sizeof(uint32_t)});
    wire_put_unsigned(&index, run->dues.count);
    for (size_t i = 0; i < run->dues.count; i++) {
        wire_put_signed(&index, run->dues.items[i].time);
        wire_put_unsigned(&index, run->dues.items[i].number);
    }
    run->stored_bytes += index.size;
    changes_put_take(changes, index_key(shelf, run->id), (Bytes){0}, &index);
}

Run *run_write(const Shelf *shelf, uint64_t id, unsigned depth, const KeyedRecord *records,
               size_t count, Changes *changes) {
    Run *run = run_new(id, records, count);
    const KeyedRecord *next = records;
    Buffer block = {0};
    for (uint32_t page = 0; page < run->page_count; page++) {
        next = write_page(run, page, depth, next, records + count, &block);
        if (block.size >= BLOCK_BYTES || page + 1 == run->page_count)
            end_block(shelf, run, &block, changes);
    }
    ASSERT(next == records + count);
    buffer_free(&block);
    write_index(shelf, run, changes);
    return run;
}

static void *heap_copy(Bytes bytes) {
    char *copy = heap_resize(NULL, 1, bytes.size);
    bytes_write(copy, bytes);
    return copy;
}

static bool read_index(Run *run, Bytes index) {
    WireReader reader = {.rest = index};
    run->record_count = wire_unsigned(&reader);
    run->removal_count = wire_unsigned(&reader);
    run->stored_bytes = wire_unsigned(&reader) + index.size;
    Bytes words = wire_bytes(&reader);
    Bytes places = wire_bytes(&reader);
    run->filter = (RunFilter){heap_copy(words), (uint32_t)(words.size / sizeof(uint64_t))};
    run->places = heap_copy(places);
    run->page_count = (uint32_t)(places.size / sizeof(uint32_t));
    uint64_t due_count = wire_unsigned(&reader);
    if (!run->filter.word_count || !run->page_count || due_count > run->page_count)
        return false;
    due_heap_reserve(&run->dues, due_count);
    for (uint64_t i = 0; i < due_count; i++) {
        int64_t time = wire_signed(&reader);
        uint64_t page = wire_unsigned(&reader);
        if (page >= run->page_count)
            return false;
        due_heap_push(&run->dues, time, (uint32_t)page);
    }
    return !reader.failed;
}

Run *run_load(const Shelf *shelf, uint64_t id, Snapshot *snapshot, Error *err) {
    Run *run = heap_zeroed(1, sizeof *run);
    run->id = id;
    Bytes index;
    if (snapshot_get(snapshot, index_key(shelf, id), &index, err) &&
        (read_index(run, index) || store_damaged(err, "an index of keyed state")))
        return run;
    run_free(run);
    return NULL;
}

void run_delete(const Shelf *shelf, const Run *run, Changes *changes) {
    changes_delete(changes, index_key(shelf, run->id));
    changes_delete_prefix(changes, pages_key(shelf, run->id));
}

void run_drop_unsaved(Run *run) {
    for (uint32_t i = 0; run->unsaved && i < run->block_count; i++)
        shared_value_release(run->unsaved[i]);
    free(run->unsaved);
    run->unsaved = NULL;
}

size_t run_memory(const Run *run) {
    return sizeof *run + run->filter.word_count * sizeof(uint64_t) +
           run->page_count * sizeof(uint32_t) + run->dues.capacity * sizeof(DueItem);
}

void run_free(Run *run) {
    if (!run)
        return;
    run_drop_unsaved(run);
    free(run->filter.words);
    free(run->places);
    due_heap_free(&run->dues);
    free(run);
}

WireReader run_page(Shelf *shelf, const Run *run, uint32_t page) {
    uint32_t block = run->places[page] >> OFFSET_BITS;
    WireReader reader = {.rest =
                             shelf_read(shelf, key_with_number(pages_key(shelf, run->id), block))};
    if (!reader.rest.data && run->unsaved)
        reader.rest = shared_value_view(run->unsaved[block]);
    wire_raw(&reader, run->places[page] & ((1U << OFFSET_BITS) - 1));
    /* The page is seldom in a cache, and its size is not known until its head is. */
    for (size_t at = 0; at < PAGE_BYTES && at < reader.rest.size; at += CACHE_LINE_BYTES)
        __builtin_prefetch(reader.rest.data + at);
    PageHead head = {0};
    Bytes stored_head = wire_raw(&reader, sizeof head);
    if (stored_head.data)
        memcpy(&head, stored_head.data, sizeof head);
    Bytes records = wire_raw(&reader, head.size);
    if (!reader.failed && head.checksum == page_checksum(run, page, records))
        return (WireReader){.rest = records};
    shelf_damaged(shelf, "a page of keyed state");
    return (WireReader){0};
}

bool run_find(Shelf *shelf, const Run *run, Bytes key, uint32_t hash, uint32_t spot,
              KeyedRecord *record) {
    WireReader reader = run_page(shelf, run, page_of(run, spot));
    while (keyed_record_next(&reader, record) && record->hash <= hash)
        if (record->hash == hash && bytes_equal(record->key, key))
            return true;
    return false;
}
