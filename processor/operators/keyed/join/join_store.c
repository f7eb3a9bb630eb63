#include "processor/operators/keyed/join/join_store.h"

static void append(const SideFormat *side, KeyedList *list, const JoinRow *row) {
    char sort[RANK_BYTES + 1 + sizeof(uint64_t) + WIRE_VARINT_MAX];
    char *end = bytes_write(sort, (Bytes){row->body.data, side->rank_size});
    /* Its length and then its digits, high first, so that it is short and sorts. */
    uint64_t number = keyed_list_count(list);
    int size = number ? (71 - __builtin_clzll(number)) / 8 : 0;
    *end++ = (char)size;
    while (size--)
        *end++ = (char)(number >> (8 * size));
    ASSERT(row->weight > 0);
    if (row->weight > 1)
        end = wire_write_unsigned(end, (uint64_t)row->weight);
    keyed_list_put(list, (Bytes){sort, (size_t)(end - sort)}, join_body_columns(side, row->body));
}

void join_store_set(KeyedList *list, Bytes body, RowCounts counts) {
    if (counts.weight == 0) {
        keyed_list_remove(list, body);
        return;
    }
    char value[2 * WIRE_VARINT_MAX];
    char *end = wire_write_signed(wire_write_signed(value, counts.weight), counts.partner_count);
    keyed_list_put(list, body, (Bytes){value, (size_t)(end - value)});
}

RowCounts join_store_add(const SideFormat *side, KeyedList *list, const JoinRow *row) {
    RowCounts before = {0};
    if (side->appends) {
        append(side, list, row);
        return before;
    }
    Bytes value;
    if (keyed_list_get(list, row->body, &value))
        before = join_store_counts(value);
    join_store_set(list, row->body, (RowCounts){before.weight + row->weight, before.partner_count});
    return before;
}
