#include "processor/runtime/cluster/members/claim.h"

const char *phase_name(Phase phase) {
    static const char *const names[] = {"waiting", "restoring", "running", "standing by", "gone"};
    return names[phase];
}

const char *shard_range_text(Arena *arena, ShardRange shards) {
    return shards.count == 1
               ? arena_printf(arena, "shard %u", shards.first)
               : arena_printf(arena, "shards %u-%u", shards.first, shards.first + shards.count - 1);
}

static void range_write(Buffer *out, ShardRange shards) {
    wire_put_unsigned(out, shards.first);
    wire_put_unsigned(out, shards.count);
}

static ShardRange range_read(WireReader *reader) {
    ShardRange shards = {.first = (uint16_t)wire_unsigned(reader)};
    shards.count = (uint16_t)wire_unsigned(reader);
    return shards;
}

void claim_write(Buffer *out, const Claim *claim) {
    wire_put_bytes(out, bytes_of(claim->instance));
    wire_put_bytes(out, bytes_of(claim->host));
    wire_put_unsigned(out, claim->process);
    wire_put_signed(out, claim->started_us);
    wire_put_unsigned(out, claim->definition);
    wire_put_unsigned(out, claim->last_term);
    wire_put_unsigned(out, claim->nonce);
    wire_put_unsigned(out, claim->phase);
    wire_put_unsigned(out, claim->restored_percent);
    range_write(out, claim->shards);
    wire_put_bytes(out, claim->request);
    wire_put_bytes(out, claim->failure);
}

Claim claim_read(WireReader *reader) {
    Claim claim = {0};
    wire_text(reader, claim.instance, sizeof claim.instance);
    wire_text(reader, claim.host, sizeof claim.host);
    claim.process = wire_unsigned(reader);
    claim.started_us = wire_signed(reader);
    claim.definition = wire_unsigned(reader);
    claim.last_term = wire_unsigned(reader);
    claim.nonce = wire_unsigned(reader);
    uint64_t phase = wire_unsigned(reader);
    claim.phase = phase < PHASE_GONE ? (Phase)phase : PHASE_GONE;
    claim.restored_percent = (uint32_t)wire_unsigned(reader);
    claim.shards = range_read(reader);
    claim.request = wire_bytes(reader);
    claim.failure = wire_bytes(reader);
    return claim;
}

void charter_write(Buffer *out, const Charter *charter) {
    ledger_write(out, &charter->ledger);
    for (uint32_t i = 0; i < charter->ledger.member_count; i++) {
        const Member *member = &charter->members[i];
        wire_put_bytes(out, bytes_of(member->instance));
        wire_put_unsigned(out, member->nonce);
        range_write(out, member->shards);
        wire_put_signed(out, member->mailbox_offset);
    }
    wire_put_unsigned(out, charter->requester);
    wire_put_bytes(out, charter->request);
}

Charter charter_read(Arena *arena, WireReader *reader) {
    Charter charter;
    ledger_read(arena, reader, &charter.ledger);
    charter.members = ARENA_ARRAY(arena, Member, charter.ledger.member_count);
    for (uint32_t i = 0; i < charter.ledger.member_count; i++) {
        Member *member = &charter.members[i];
        wire_text(reader, member->instance, sizeof member->instance);
        member->nonce = wire_unsigned(reader);
        member->shards = range_read(reader);
        member->mailbox_offset = wire_signed(reader);
    }
    charter.requester = wire_unsigned(reader);
    charter.request = arena_copy(arena, wire_bytes(reader));
    return charter;
}

Bytes request_write(Arena *arena, const UpdateOptions *options) {
    if (!options->refresh_all && !options->refresh_name_count && !options->sinks &&
        !options->allow_data_loss)
        return (Bytes){0};
    Buffer out = {0};
    wire_put_unsigned(&out, options->refresh_all);
    wire_put_unsigned(&out, options->sinks);
    wire_put_unsigned(&out, options->allow_data_loss);
    for (size_t i = 0; i < options->refresh_name_count; i++)
        wire_put_bytes(&out, bytes_of(options->refresh_names[i]));
    Bytes request = arena_copy(arena, buffer_view(&out));
    buffer_free(&out);
    return request;
}

UpdateOptions request_read(Arena *arena, Bytes request) {
    UpdateOptions options = {.mode = MODE_CONTINUOUS, .is_handover = request.size == 0};
    WireReader reader = {.rest = request};
    options.refresh_all = wire_unsigned(&reader);
    options.sinks = (SinkChoice)wire_unsigned(&reader);
    options.allow_data_loss = wire_unsigned(&reader);
    const char **names = NULL;
    while (reader.rest.size)
        ARENA_PUSH(arena, names, options.refresh_name_count,
                   arena_string(arena, wire_bytes(&reader)));
    options.refresh_names = names;
    return options;
}

bool claim_asks(const Claim *claim, uint64_t definition, const Ledger *ledger) {
    return claim->request.size && claim->phase != PHASE_GONE && claim->definition == definition &&
           claim->process != ledger->served_request;
}

static bool wins_tie(const Claim *claim, const Claim *other) {
    return claim->last_term != other->last_term ? claim->last_term > other->last_term
                                                : claim->started_us > other->started_us;
}

uint64_t claims_choose_definition(const Claim *claims, size_t count) {
    const Claim *best = NULL;
    size_t best_votes = 0;
    for (const Claim *claim = claims; claim != claims + count; claim++) {
        size_t votes = 0;
        for (const Claim *other = claims; other != claims + count; other++)
            votes += other->phase != PHASE_GONE && other->definition == claim->definition;
        if (claim->phase != PHASE_GONE &&
            (!best || votes > best_votes || (votes == best_votes && wins_tie(claim, best)))) {
            best = claim;
            best_votes = votes;
        }
    }
    return best ? best->definition : 0;
}

uint32_t claims_cover(Arena *arena, const Claim *claims, size_t count, uint64_t definition,
                      uint32_t shard_count, Member **members) {
    const Claim **owners = ARENA_ARRAY(arena, const Claim *, shard_count);
    for (const Claim *claim = claims; claim != claims + count; claim++) {
        uint32_t first = claim->shards.first, end = first + claim->shards.count;
        bool fits =
            claim->phase == PHASE_WAITING && claim->definition == definition && end <= shard_count;
        for (uint32_t i = first; fits && i < end; i++)
            fits = !owners[i];
        for (uint32_t i = first; fits && i < end; i++)
            owners[i] = claim;
    }
    uint32_t member_count = 0;
    *members = NULL;
    for (uint32_t i = 0; i < shard_count; i += owners[i]->shards.count) {
        if (!owners[i])
            return 0;
        Member member = {.nonce = owners[i]->nonce, .shards = owners[i]->shards};
        memcpy(member.instance, owners[i]->instance, sizeof member.instance);
        ARENA_PUSH(arena, *members, member_count, member);
    }
    return member_count;
}
