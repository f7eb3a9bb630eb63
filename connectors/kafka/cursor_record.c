#include "connectors/kafka/cursor_record.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

enum { CHAIN_DIGITS = 16 };

void cursor_record_write(Buffer *out, const SinkCursor *cursor, Bytes covers) {
    ASSERT(cursor->next_block <= INT64_MAX);
    json_t *id = json_stringn(cursor->store_id, strnlen(cursor->store_id, STORE_ID_SIZE - 1));
    char *quoted_id = json_dumps(id, JSON_ENCODE_ANY);
    ASSERT(quoted_id);
    buffer_printf(out,
                  "{\"format\":%d,\"store_id\":%s,\"next_block\":%" PRIu64
                  ",\"chain\":\"%016" PRIx64 "\"",
                  CURSOR_FORMAT, quoted_id, cursor->next_block, cursor->chain);
    if (covers.size) {
        buffer_puts(out, ",\"covers\":");
        buffer_append(out, covers);
    }
    buffer_put(out, '}');
    free(quoted_id);
    json_decref(id);
}

static bool unpack(json_t *record, SinkCursor *cursor) {
    const char *store_id = NULL;
    const char *chain = NULL;
    json_int_t next_block = 0;
    if (json_unpack(record, "{s:s, s:I, s:s}", "store_id", &store_id, "next_block", &next_block,
                    "chain", &chain) != 0)
        return false;
    if (strlen(store_id) >= STORE_ID_SIZE || next_block < 0 || strlen(chain) != CHAIN_DIGITS ||
        strspn(chain, "0123456789abcdef") != CHAIN_DIGITS)
        return false;
    *cursor = (SinkCursor){
        .exists = true, .next_block = (uint64_t)next_block, .chain = strtoull(chain, NULL, 16)};
    bytes_write(cursor->store_id, bytes_of(store_id));
    return true;
}

bool cursor_record_read(Bytes value, const TopicWriterSpec *spec, SinkCursor *cursor, Error *err) {
    *cursor = (SinkCursor){0};
    if (!value.data)
        return true;
    json_t *record = json_loadb(value.data, value.size, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(record, "format"));
    bool ok = format == CURSOR_FORMAT && unpack(record, cursor);
    json_t *covers = ok && spec->found_covers ? json_object_get(record, "covers") : NULL;
    char *text = covers ? json_dumps(covers, JSON_COMPACT) : NULL;
    if (text)
        buffer_puts(spec->found_covers, text);
    free(text);
    json_decref(record);
    if (ok)
        return true;
    if (format > CURSOR_FORMAT) {
        error_set(err, "KAFKA_CURSOR_TOO_NEW", NO_POS,
                  "the cursor of \"%s\" in topic \"%s\" has format %" JSON_INTEGER_FORMAT
                  ", and this Weir reads format %d",
                  spec->topic, spec->commits_topic, format, CURSOR_FORMAT);
        return error_hint(
            err, "Run the newer Weir that wrote it, or see \"Going back\" in docs/upgrading.md.");
    }
    error_set(err, "KAFKA_CURSOR_DAMAGED", NO_POS,
              "the latest record with key \"%s\" in topic \"%s\" is not a cursor", spec->topic,
              spec->commits_topic);
    return error_hint(err, "Only Weir may write to this topic. Produce the last good record with "
                           "that key again.");
}
