/* The ledger's stored form. Declared in processor/runtime/cluster/log/ledger.h. */
#include "processor/runtime/cluster/log/ledger.h"

void log_place_write(Buffer *out, const LogPlace *place) {
    wire_put_unsigned(out, place->start_number);
    wire_put_unsigned(out, place->number);
    wire_put_signed(out, place->start);
    wire_put_signed(out, place->end);
    wire_put_unsigned(out, place->byte_count);
}

LogPlace log_place_read(WireReader *reader) {
    LogPlace place;
    place.start_number = wire_unsigned(reader);
    place.number = wire_unsigned(reader);
    place.start = wire_signed(reader);
    place.end = wire_signed(reader);
    place.byte_count = wire_unsigned(reader);
    return place;
}

void sent_marks_write(Buffer *out, const SentMark *marks, size_t count) {
    wire_put_unsigned(out, count);
    for (size_t i = 0; i < count; i++) {
        wire_put_unsigned(out, marks[i].shard);
        wire_put_unsigned(out, marks[i].outbox);
        wire_put_unsigned(out, marks[i].next_block);
    }
}

void ledger_note_sent(Arena *arena, Ledger *ledger, SentMark mark) {
    for (size_t i = 0; i < ledger->sent_count; i++) {
        SentMark *known = &ledger->sent[i];
        if (known->shard == mark.shard && known->outbox == mark.outbox) {
            *known = mark.next_block > known->next_block ? mark : *known;
            return;
        }
    }
    ARENA_PUSH(arena, ledger->sent, ledger->sent_count, mark);
}

void sent_marks_read(Arena *arena, WireReader *reader, Ledger *ledger) {
    for (uint64_t count = wire_unsigned(reader); count && !reader->failed; count--) {
        SentMark mark;
        mark.shard = wire_unsigned(reader);
        mark.outbox = wire_unsigned(reader);
        mark.next_block = wire_unsigned(reader);
        ledger_note_sent(arena, ledger, mark);
    }
}

void ledger_write(Buffer *out, const Ledger *ledger) {
    wire_put_bytes(out, bytes_of(ledger->cluster));
    wire_put_bytes(out, bytes_of(ledger->changelog_id));
    wire_put_unsigned(out, ledger->term);
    wire_put_unsigned(out, ledger->member_count);
    wire_put_signed(out, ledger->sent_from);
    wire_put_unsigned(out, ledger->definition);
    wire_put_unsigned(out, ledger->served_request);
    wire_put_unsigned(out, ledger->is_adopting);
    wire_put_unsigned(out, ledger->was_adopted);
    wire_put_unsigned(out, ledger->shard_count);
    for (uint32_t i = 0; i < ledger->shard_count; i++)
        log_place_write(out, &ledger->places[i]);
    sent_marks_write(out, ledger->sent, ledger->sent_count);
}

void ledger_read(Arena *arena, WireReader *reader, Ledger *ledger) {
    *ledger = (Ledger){0};
    wire_text(reader, ledger->cluster, sizeof ledger->cluster);
    wire_text(reader, ledger->changelog_id, sizeof ledger->changelog_id);
    ledger->term = wire_unsigned(reader);
    uint64_t member_count = wire_unsigned(reader);
    ledger->sent_from = wire_signed(reader);
    ledger->definition = wire_unsigned(reader);
    ledger->served_request = wire_unsigned(reader);
    ledger->is_adopting = wire_unsigned(reader);
    ledger->was_adopted = wire_unsigned(reader);
    uint64_t shard_count = wire_unsigned(reader);
    reader->failed |= strlen(ledger->cluster) != UUID_TEXT_SIZE ||
                      shard_count > SETTINGS_MAX_SHARDS || member_count > shard_count;
    if (reader->failed)
        return;
    ledger->member_count = (uint32_t)member_count;
    ledger->shard_count = (uint32_t)shard_count;
    ledger->places = ARENA_ARRAY(arena, LogPlace, shard_count);
    for (uint32_t i = 0; i < shard_count; i++)
        ledger->places[i] = log_place_read(reader);
    sent_marks_read(arena, reader, ledger);
}
