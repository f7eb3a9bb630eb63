#include "processor/operators/keyed/join/remote_lists.h"

#include "core/wire.h"
#include "processor/operators/keyed/aggregate/group_table.h"
#include "state/key_hash.h"

enum { MOST_ANSWER_BYTES = 1 << 30 };

/* A payload in `asked`. */
typedef struct {
    KeyedItem *items;
    size_t count;
} List;

struct RemoteLists {
    uint32_t peer;
    Exchange *questions, *answers;
    Arena arena;
    GroupTable asked;
};

static void free_lists(void *lists) {
    arena_free(&((RemoteLists *)lists)->arena);
}

RemoteLists *remote_lists_new(KeyedOperator *op, Arena *arena, uint32_t round) {
    RemoteLists *self = ARENA_NEW(arena, RemoteLists);
    self->peer = op->peer;
    self->questions = keyed_exchange_new(op, arena, round);
    self->answers = keyed_exchange_new(op, arena, round + 1);
    group_table_init(&self->asked, arena, &self->arena, sizeof(List));
    arena_defer(arena, free_lists, self);
    return self;
}

void remote_lists_ask(RemoteLists *self, const Bytes *keys, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint64_t hash = key_hash(keys[i]);
        size_t known = self->asked.count;
        group_table_get(&self->asked, keys[i], hash, 0);
        if (self->asked.count > known)
            *(uint32_t *)exchange_add(self->questions, 0, hash, keys[i], sizeof self->peer) =
                self->peer;
    }
}

static bool write_item(void *items, KeyedItem item) {
    wire_put_bytes(items, item.sort);
    wire_put_bytes(items, item.value);
    return ((const Buffer *)items)->size <= MOST_ANSWER_BYTES;
}

bool remote_lists_answer(RemoteLists *self, KeyedMap *map, Error *err) {
    size_t bytes = 0;
    Buffer items = {0};
    Arena pages = {0};
    ExchangeReader reader = {.exchange = self->questions};
    for (ExchangeRecord question; exchange_read(&reader, &question, 1);) {
        items.size = 0;
        keyed_list_peek(map, question.key, question.hash, &pages, write_item, &items);
        bytes += items.size;
        if (bytes > MOST_ANSWER_BYTES)
            break;
        if (items.size)
            bytes_write(exchange_add_to(self->answers, 0, *(const uint32_t *)question.value.data,
                                        question.hash, question.key, items.size),
                        buffer_view(&items));
        arena_reset(&pages);
    }
    buffer_free(&items);
    arena_free(&pages);
    if (bytes <= MOST_ANSWER_BYTES)
        return true;
    error_set(err, "LIMIT_EXCEEDED", NO_POS,
              "in one epoch, a join needs over 1 GB of its static side from one shard");
    return error_hint(
        err, "Join on an equality that fewer of its rows share, or select fewer of its columns.");
}

static List *list_of(RemoteLists *self, Bytes key, uint64_t hash) {
    return (List *)entry_payload(group_table_get(&self->asked, key, hash, 0));
}

void remote_lists_receive(RemoteLists *self) {
    ExchangeReader reader = {.exchange = self->answers};
    for (ExchangeRecord answer; exchange_read(&reader, &answer, 1);) {
        List *list = list_of(self, answer.key, answer.hash);
        for (WireReader items = {.rest = answer.value}; items.rest.size;) {
            KeyedItem item = {.sort = wire_bytes(&items)};
            item.value = wire_bytes(&items);
            ARENA_PUSH(&self->arena, list->items, list->count, item);
        }
    }
}

void remote_lists_visit(RemoteLists *self, Bytes key, uint64_t hash, Bytes from, ListVisitor *visit,
                        void *context) {
    const List *list = list_of(self, key, hash);
    size_t low = 0;
    for (size_t high = from.size ? list->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (bytes_compare(list->items[middle].sort, from) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low < list->count && visit(context, list->items[low]))
        low++;
}

void remote_lists_clear(RemoteLists *self) {
    group_table_clear(&self->asked);
    arena_reset(&self->arena);
}
