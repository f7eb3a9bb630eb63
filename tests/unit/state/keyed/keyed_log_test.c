#include "state/keyed/keyed_list.h"
#include "state/keyed/shelf.h"
#include "tests/unit/state/keyed/keyed_fixture.h"

TestSuite(keyed_log, .init = create_store, .fini = remove_state);

enum { VALUE_SIZE = 1000, SMALL_SAVE_BYTES = 300, ITEM_COUNT = 16, ITEM_SIZE = 100 };

static Bytes view(const uint64_t *number) {
    return (Bytes){(const char *)number, sizeof *number};
}

/* The same for each `number`, and of no use to LZ4. */
static Bytes noise(uint64_t number, size_t size) {
    static uint64_t words[VALUE_SIZE / sizeof(uint64_t)];
    Random random = random_seeded(number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = random_next(&random);
    return (Bytes){(const char *)words, size};
}

static KeyedEntry *find(uint64_t number) {
    return keyed_map_find(shard(0), view(&number), key_hash(view(&number)));
}

static void put(uint64_t number, Bytes value) {
    KeyedEntry *entry = find(number);
    if (!entry)
        entry = keyed_map_add(shard(0), view(&number), key_hash(view(&number)), value.size);
    bytes_write(keyed_map_edit(shard(0), entry, value.size), value);
}

static bool holds(uint64_t number, Bytes value) {
    const KeyedEntry *entry = find(number);
    return entry && bytes_equal(keyed_entry_value(entry), value);
}

static size_t bytes_added_by_a_save(void) {
    size_t before = bytes_in_store();
    save_and_commit();
    return bytes_in_store() - before;
}

static KeyedList open_list(void) {
    return keyed_list_open(shard(0), bytes_of("k"), key_hash(bytes_of("k")));
}

static void put_item(uint64_t number) {
    KeyedList list = open_list();
    keyed_list_put(&list, (Bytes){&(char){(char)number}, 1}, noise(number, ITEM_SIZE));
}

static void save_a_nearly_full_node(void) {
    restart(NO_LIMIT);
    for (uint64_t number = 0; number < ITEM_COUNT; number++)
        put_item(number);
    cr_assert_gt(bytes_added_by_a_save(), (size_t)ITEM_COUNT * ITEM_SIZE);
    cr_assert_eq(keyed_state_usage(state).entry_count, 1);
}

static void require_items(uint64_t count) {
    KeyedList list = open_list();
    REQUIRE(keyed_list_count(&list) == count);
    for (uint64_t number = 0; number < count; number++) {
        Bytes value;
        REQUIRE(keyed_list_get(&list, (Bytes){&(char){(char)number}, 1}, &value));
        REQUIRE(bytes_equal(value, noise(number, ITEM_SIZE)));
    }
}

Test(keyed_log, an_append_to_a_list_saves_only_the_end_of_its_node) {
    save_a_nearly_full_node();
    for (uint64_t number = ITEM_COUNT; number < ITEM_COUNT + 2; number++) {
        put_item(number);
        cr_assert_lt(bytes_added_by_a_save(), SMALL_SAVE_BYTES);
        restart(NO_LIMIT);
        require_items(number + 1);
    }
}

Test(keyed_log, a_new_due_time_is_saved_without_the_value) {
    save_a_nearly_full_node();
    KeyedList list = open_list();
    keyed_list_set_due(&list, 5);
    cr_assert_lt(bytes_added_by_a_save(), SMALL_SAVE_BYTES);
    restart(NO_LIMIT);
    cr_assert_eq(keyed_map_next_due(shard(0)), 5);

    cr_assert(keyed_list_take_due(shard(0), 5, &arena, &list));
    cr_assert_lt(bytes_added_by_a_save(), SMALL_SAVE_BYTES);
    restart(NO_LIMIT);
    cr_assert_eq(keyed_map_next_due(shard(0)), NEVER_DUE);
    require_items(ITEM_COUNT);
}

static bool count_record(void *count, Bytes key, Bytes value, Error *unused) {
    (void)key, (void)value, (void)unused;
    ++*(size_t *)count;
    return true;
}

static size_t records_in(ShelfPart part) {
    size_t count = 0;
    Key prefix = shelf_key(&(Shelf){.state_id = STATE_ID}, part);
    cr_assert(snapshot_scan(snapshot, prefix, count_record, &count, &err));
    return count;
}

/* Ranges are logged again in different saves, and the cut comes before the first of those. So what
 * is left starts with tails of the later ranges' values, which themselves are gone. */
Test(keyed_log, a_cut_between_a_value_and_its_tail_loses_nothing) {
    enum { GROWING = 64, COUNT = 9000, REWRITTEN = 600, FIRST_SIZE = 500 };
    restart(NO_LIMIT);
    for (uint64_t number = 0; number < COUNT; number++)
        put(number, noise(number, number < GROWING ? FIRST_SIZE : VALUE_SIZE));
    save_and_commit();

    size_t size = FIRST_SIZE;
    for (size_t blocks = 0; records_in(PART_LOG) > blocks; size++) {
        REQUIRE(size < VALUE_SIZE);
        blocks = records_in(PART_LOG);
        for (uint64_t number = 0; number < GROWING; number++)
            keyed_map_edit_from(shard(0), find(number), size, size + 1)[size] =
                noise(number, VALUE_SIZE).data[size];
        for (uint64_t number = COUNT - REWRITTEN; number < COUNT; number++)
            put(number, noise(number, VALUE_SIZE));
        save_and_commit();
    }
    cr_assert_gt(records_in(PART_RANGES), 1);

    restart(NO_LIMIT);
    for (uint64_t number = 0; number < COUNT; number++)
        REQUIRE(holds(number, noise(number, number < GROWING ? size : VALUE_SIZE)));
}

Test(keyed_log, noise_pauses_compression_only_for_a_while) {
    enum { NOISY = 1200, STEP = 100, COUNT = NOISY + 20 * STEP, STEP_BYTES = STEP * VALUE_SIZE };
    static const char zeros[VALUE_SIZE];
    const Bytes blank = {zeros, sizeof zeros};
    restart(NO_LIMIT);
    for (uint64_t number = 0; number < NOISY; number++)
        put(number, noise(number, VALUE_SIZE));
    cr_assert_gt(bytes_added_by_a_save(), (size_t)NOISY * VALUE_SIZE);

    size_t added = 0;
    for (uint64_t first = NOISY; first < COUNT; first += STEP) {
        for (uint64_t number = first; number < first + STEP; number++)
            put(number, blank);
        added = bytes_added_by_a_save();
        REQUIRE(first > NOISY || added > STEP_BYTES);
    }
    cr_assert_lt(added, STEP_BYTES / 10);

    restart(NO_LIMIT);
    for (uint64_t number = 0; number < COUNT; number++)
        REQUIRE(holds(number, number < NOISY ? noise(number, VALUE_SIZE) : blank));
}
