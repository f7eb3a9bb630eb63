#include "state/keyed/list_node.h"

#include "core/wire.h"

/* A node ends in its count << 8 | its level. In an inner node, the total comes before that. */
enum { LEVEL_BITS = 8, START_BYTES = sizeof(uint32_t) };

static size_t trailer_size(uint8_t level) {
    return sizeof(uint32_t) + (level ? sizeof(uint64_t) : 0);
}

static size_t node_size(const ListNode *node) {
    return node->item_bytes + node->count * START_BYTES + trailer_size(node->level);
}

static void store32(char *to, size_t number) {
    memcpy(to, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static void write_trailer(char *data, const ListNode *node) {
    char *trailer = data + node->item_bytes + node->count * START_BYTES;
    if (node->level)
        trailer = bytes_write(trailer, (Bytes){(const char *)&node->total, sizeof node->total});
    store32(trailer, node->count << LEVEL_BITS | node->level);
}

ListNode list_node_view(Bytes value) {
    if (!value.size)
        return (ListNode){.data = value.data};
    uint32_t last = bytes_load32(value.data + value.size - sizeof last);
    ListNode node = {.data = value.data, .count = last >> LEVEL_BITS, .level = (uint8_t)last};
    node.item_bytes = value.size - node_size(&node);
    node.total = node.count;
    if (node.level)
        memcpy(&node.total, value.data + value.size - trailer_size(node.level), sizeof node.total);
    return node;
}

static size_t item_start(const ListNode *node, uint32_t index) {
    return index < node->count ? bytes_load32(node->data + node->item_bytes + index * START_BYTES)
                               : node->item_bytes;
}

KeyedItem list_node_item(const ListNode *node, uint32_t index) {
    size_t start = item_start(node, index);
    WireReader reader = {.rest = {node->data + start, item_start(node, index + 1) - start}};
    Bytes sort = wire_bytes(&reader);
    return (KeyedItem){sort, reader.rest};
}

uint32_t list_node_search(const ListNode *node, Bytes sort, bool *equal) {
    uint32_t low = 0, high = node->count;
    *equal = false;
    /* The last item is tried first, since most items are added past it. */
    for (uint32_t middle = high - 1; low < high; middle = (low + high) / 2) {
        int order = bytes_compare(list_node_item(node, middle).sort, sort);
        if (order == 0) {
            *equal = true;
            return middle;
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t item_size(KeyedItem item) {
    char length[WIRE_VARINT_MAX];
    return (size_t)(wire_write_unsigned(length, item.sort.size) - length) + item.sort.size +
           item.value.size;
}

size_t list_node_size_for(KeyedItem item) {
    return node_size(&(ListNode){.item_bytes = item_size(item), .count = 1});
}

void list_node_reset(KeyedMap *map, KeyedEntry *entry, uint8_t level) {
    ListNode node = {.level = level};
    write_trailer(keyed_map_edit(map, entry, node_size(&node)), &node);
}

static void move(char *data, size_t to, size_t from, size_t size) {
    if (size && to != from)
        memmove(data + to, data + from, size);
}

/* The items must not lie in the node. */
static void splice(KeyedMap *map, KeyedEntry *entry, uint32_t first, uint32_t end,
                   const KeyedItem *item) {
    ListNode old = list_node_view(keyed_entry_value(entry)), node = old;
    size_t start = item_start(&old, first), old_stop = item_start(&old, end);
    size_t stop = start + (item ? item_size(*item) : 0);
    uint32_t after = first + (item != NULL), later_count = old.count - end;
    node.count = after + later_count;
    node.item_bytes = old.item_bytes - old_stop + stop;
    size_t size = node_size(&node), old_size = node_size(&old);
    char *data = keyed_map_edit_from(map, entry, start, size > old_size ? size : old_size);

    /* Two stretches move: the later items with the earlier starts, and the later starts. */
    size_t middle_size = old.item_bytes - old_stop + first * START_BYTES;
    if (stop <= old_stop)
        move(data, stop, old_stop, middle_size);
    char *starts = data + node.item_bytes;
    move(data, node.item_bytes + after * START_BYTES, old.item_bytes + end * START_BYTES,
         later_count * START_BYTES);
    if (stop > old_stop)
        move(data, stop, old_stop, middle_size);
    for (uint32_t i = after; i < node.count; i++)
        store32(starts + i * START_BYTES, bytes_load32(starts + i * START_BYTES) - old_stop + stop);
    if (item) {
        store32(starts + first * START_BYTES, start);
        char *sort = wire_write_unsigned(data + start, item->sort.size);
        bytes_write(bytes_write(sort, item->sort), item->value);
    }
    write_trailer(data, &node);
    if (size < old_size)
        keyed_map_edit_from(map, entry, start, size);
}

static bool lies_in(Bytes part, Bytes whole) {
    return (uintptr_t)part.data - (uintptr_t)whole.data < whole.size;
}

void list_node_splice(KeyedMap *map, KeyedEntry *entry, uint32_t first, uint32_t end,
                      const KeyedItem *item) {
    Bytes value = keyed_entry_value(entry);
    if (!item || (!lies_in(item->sort, value) && !lies_in(item->value, value))) {
        splice(map, entry, first, end, item);
        return;
    }
    Buffer copy = {0};
    buffer_append(&copy, item->sort);
    buffer_append(&copy, item->value);
    KeyedItem moved = {{copy.data, item->sort.size},
                       {copy.data + item->sort.size, item->value.size}};
    splice(map, entry, first, end, &moved);
    buffer_free(&copy);
}

void list_node_copy(KeyedMap *map, KeyedEntry *entry, const ListNode *from, uint32_t first) {
    size_t start = item_start(from, first);
    ListNode node = *from;
    node.count -= first;
    node.item_bytes -= start;
    char *data = keyed_map_edit(map, entry, node_size(&node));
    char *starts = bytes_write(data, (Bytes){from->data + start, node.item_bytes});
    for (uint32_t i = 0; i < node.count; i++)
        store32(starts + i * START_BYTES, item_start(from, first + i) - start);
    write_trailer(data, &node);
}

void list_node_set_total(KeyedMap *map, KeyedEntry *inner, uint64_t total) {
    Bytes value = keyed_entry_value(inner);
    ListNode node = list_node_view(value);
    node.total = total;
    write_trailer(
        keyed_map_edit_from(map, inner, value.size - trailer_size(node.level), value.size), &node);
}
