/* Reads a record's key into columns, where its value does not have them: a tombstone's, above all.
 */
#include "processor/runtime/sources/records/decoding.h"

#include "connectors/formats/json_scalar.h"
#include "core/utf8.h"

static void refuse(Decoding *run, uint32_t row, const char *reason) {
    decoding_note(run, row, TROUBLE_UNDECODABLE,
                  arena_printf(run->arena, "in its key: %s", reason));
}

static bool lacks_key(const Decoding *run, uint32_t row) {
    const Relation *relation = run->relation;
    for (size_t i = 0; i < relation->key_count; i++) {
        const Vector *column = run->columns[relation->keys[i]];
        if (column && column->nulls[row])
            return true;
    }
    return !relation->key_count && run->ops[row] == 'd' && run->read.is_absent[row];
}

static bool is_plain(const Decoding *run, uint32_t row) {
    const WriterSchema *writer = run->keys.writers ? run->keys.writers[row] : NULL;
    return !writer || (!writer_has_schema(writer) && !writer->fault);
}

static bool has_fields(const Decoding *run, uint32_t row) {
    Bytes key = run->keys.bodies->bytes[row];
    if (!run->keys.writers)
        return false;
    if (is_plain(run, row))
        return key.size && key.data[0] == '{';
    return run->relation->key_count == 1 || !run->keys.writers[row]->is_lone;
}

/* As JSON converters write a string. */
static bool is_quoted(const Decoding *run, uint32_t row) {
    Bytes key = run->keys.bodies->bytes[row];
    if (!run->keys.writers || !is_plain(run, row) || !key.size || key.data[0] != '"')
        return false;
    JsonScanner scanner = json_scanner(run->arena, key, 0);
    return json_read(&scanner).kind == JSON_TOKEN_STRING && scanner.at == scanner.end;
}

static bool parse_key(Decoding *run, uint32_t row, Vector *column) {
    Bytes text = run->keys.bodies->bytes[row];
    TypeId id = column->type->id;
    bool was_wrapped = text.size != run->records[row].key.size;
    JsonToken token = {JSON_TOKEN_STRING, text.data, text};
    if (was_wrapped || is_quoted(run, row) || (id != TYPE_STRING && id != TYPE_BINARY)) {
        JsonScanner scanner = json_scanner(run->arena, text, 0);
        JsonToken scalar = json_read(&scanner);
        if (scalar.kind > JSON_TOKEN_NULL && scalar.kind < JSON_TOKEN_ARRAY &&
            scanner.at == scanner.end)
            token = scalar;
    }
    if (id == TYPE_STRING || (id == TYPE_BINARY && !was_wrapped)) {
        column->bytes[row] = token.text;
        return id == TYPE_BINARY || utf8_is_valid(token.text);
    }
    JsonScalarRules rules = {.formats = {.zone = run->rows->spec.zone}};
    return !type_is_nested(column->type) && id != TYPE_VARIANT &&
           json_scalar_convert(&rules, run->arena, token, column, row);
}

/* With no column for it, a key can still be told from _metadata, or by a table of latest rows. */
static bool is_key_lost(const Decoding *run) {
    const bool *needed = run->rows->spec.needed;
    bool reads_payload = false;
    for (size_t i = 0; i < run->relation->payload->field_count; i++)
        reads_payload |= needed[i];
    return reads_payload && !needed[run->relation->schema->field_count - 1] &&
           !run->relation->is_latest_rows;
}

static void read_lone_key(Decoding *run, uint32_t row) {
    const Relation *relation = run->relation;
    Arena *arena = run->arena;
    if (relation->key_count != 1) {
        if (relation->key_count || is_key_lost(run))
            refuse(run, row,
                   arena_printf(arena, "it is one value with no name, so set %s.key to its column",
                                run->rows->topic->name));
        return;
    }
    Vector *column = run->columns[relation->keys[0]];
    column->nulls[row] = !parse_key(run, row, column);
    if (column->nulls[row])
        refuse(run, row,
               arena_printf(arena, "it cannot be read as %s, for column \"%s\"",
                            type_sql(arena, column->type),
                            relation->payload->fields[relation->keys[0]].name));
}

static bool has_text_key(const Relation *relation) {
    return relation->key_count == 1 &&
           type_child(relation->payload, relation->keys[0])->id == TYPE_STRING;
}

/* Whether the column holds the whole key, where a tombstone would take only a part of it. */
static bool is_ambiguous(const Decoding *run, uint32_t row) {
    const Relation *relation = run->relation;
    const Vector *column = run->columns[relation->keys[0]];
    Bytes key = run->keys.bodies->bytes[row];
    if (!column || !bytes_equal(column->bytes[row], key))
        return false;
    if (!has_fields(run, row))
        return is_quoted(run, row);
    JsonScanner scanner = json_scanner(run->arena, key, 0);
    if (json_read(&scanner).kind != JSON_TOKEN_OBJECT)
        return false;
    for (Bytes name; json_next_member(&scanner, &name); json_skip(&scanner))
        if (bytes_equal(name, bytes_of(relation->payload->fields[relation->keys[0]].name)))
            return true;
    return false;
}

static void read_key_fields(Decoding *run, const uint32_t *rows, uint32_t count) {
    const Relation *relation = run->relation;
    Rows keys = row_reader_read_some(run->rows->keys, run->arena, &run->keys, rows, count);
    for (size_t i = 0; i < relation->payload->field_count; i++)
        for (uint32_t j = 0; keys.columns[i] && j < count; j++)
            if (run->columns[i]->nulls[rows[j]] && !keys.columns[i]->nulls[j])
                vector_set(run->arena, run->columns[i], rows[j], keys.columns[i], j);
    /* A string may look like an object, and be the key all the same. */
    bool is_text = has_text_key(relation);
    for (uint32_t j = 0; is_text && j < count; j++)
        if (is_plain(run, rows[j]) && run->columns[relation->keys[0]]->nulls[rows[j]] &&
            run->rows->topic->envelope == ENVELOPE_UPSERT)
            read_lone_key(run, rows[j]);
    for (size_t i = 0; i < keys.problem_count; i++)
        if (!is_text || !is_plain(run, rows[keys.problems[i].row]) ||
            run->rows->topic->envelope != ENVELOPE_UPSERT)
            refuse(run, rows[keys.problems[i].row], keys.problems[i].reason);
}

void decode_keys(Decoding *run) {
    const Relation *relation = run->relation;
    uint32_t *rows = arena_raw(run->arena, run->count, sizeof *rows), count = 0;
    bool is_text = has_text_key(relation);
    for (uint32_t row = 0; row < run->count; row++) {
        if (!run->ops[row] || run->ops[row] == 't')
            continue;
        if (run->keys.bodies->nulls[row]) {
            if (relation->is_latest_rows && !relation->key_count)
                decoding_note(run, row, TROUBLE_UNDECODABLE,
                              arena_printf(run->arena,
                                           "it has no key, which a table of each key's latest row "
                                           "needs: set %s.key, or read it with STREAM",
                                           run->rows->topic->name));
        } else if (lacks_key(run, row)) {
            if (has_fields(run, row))
                rows[count++] = row;
            else
                read_lone_key(run, row);
        } else if (is_text && is_ambiguous(run, row)) {
            refuse(run, row,
                   arena_printf(run->arena,
                                "it is text that a tombstone would take for JSON, so set "
                                "%s.key.format=string",
                                run->rows->topic->name));
        }
    }
    if (count)
        read_key_fields(run, rows, count);
}
