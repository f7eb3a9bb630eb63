#include "processor/runtime/control/skips.h"

#include "processor/runtime/inspect/wording.h"
#include "state/key_hash.h"
#include "state/stored_control.h"

#include <stdio.h>
#include <stdlib.h>

enum { PREFIX_SIZE = sizeof "row-123456-" - 1, HASH_DIGITS = 16 };

static void write_prefix(const Flow *flow, char prefix[PREFIX_SIZE + 1]) {
    snprintf(prefix, PREFIX_SIZE + 1, "row-%06lx-", key_hash(bytes_of(flow->def->name)) & 0xffffff);
}

const char *skip_name_of_row(Arena *arena, const Flow *flow, size_t step, Bytes row) {
    char prefix[PREFIX_SIZE + 1];
    write_prefix(flow, prefix);
    return arena_printf(arena, "%s%016lx", prefix, key_hash(row) + step);
}

static bool is_place(const char *name) {
    return strchr(name, ':') != NULL;
}

static bool reads_topic(const Input *input, Bytes topic) {
    const Relation *relation = input->relation;
    if (!input_reads_kafka(input))
        return false;
    for (size_t i = 0; i < relation->kafka.topic_count; i++)
        if (bytes_equal(bytes_of(relation->kafka.topics[i]), topic))
            return true;
    return relation->kafka.pattern != NULL;
}

bool skip_fits_flow(const Flow *flow, const char *name) {
    char prefix[PREFIX_SIZE + 1];
    write_prefix(flow, prefix);
    if (!is_place(name))
        return strncmp(name, prefix, PREFIX_SIZE) == 0;
    for (size_t i = 0; i < flow->input_count; i++)
        if (reads_topic(&flow->inputs[i], (Bytes){name, strcspn(name, ":")}))
            return true;
    return false;
}

static Skip *find_skip(const Flow *flow, const char *name) {
    for (size_t i = 0; i < flow->skip_count; i++)
        if (strcmp(flow->skips[i].name, name) == 0)
            return &flow->skips[i];
    return NULL;
}

static void add_skip(Arena *arena, Flow *flow, const char *written) {
    size_t size = is_place(written) ? strlen(written) : PREFIX_SIZE + HASH_DIGITS;
    uint32_t allowed = written[size] ? (uint32_t)strtoul(written + size + 1, NULL, 10) : 1;
    const char *name = arena_string(arena, (Bytes){written, size});
    Skip *skip = find_skip(flow, name);
    if (!skip) {
        skip = &flow->skips[flow->skip_count++];
        skip->name = name;
    }
    skip->allowed = allowed > skip->allowed ? allowed : skip->allowed;
}

bool skips_open(Dataflow *dataflow, Flow *flow, Snapshot *snapshot, Error *err) {
    Arena *arena = dataflow->arena;
    FlowOperation all = flow->def->operation;
    Option saved = {.key = "--skip"};
    if (!stored_skips_load(arena, snapshot, flow->def->name, &saved.value, err) ||
        !flow_operation_add_skips(arena, &all, &saved, err))
        return false;
    flow->skips = ARENA_ARRAY(arena, Skip, all.skip_count);
    for (size_t i = 0; i < all.skip_count; i++)
        if (skip_fits_flow(flow, all.skips[i]))
            add_skip(arena, flow, all.skips[i]);
    for (size_t i = 0; i < flow->input_count && flow->skip_count; i++)
        flow->inputs[i].needed = leaf_whole_row(arena, flow->inputs[i].leaf);
    return true;
}

bool skips_load_uses(Flow *flow, Snapshot *snapshot, Error *err) {
    for (size_t i = 0; i < flow->skip_count; i++) {
        Skip *skip = &flow->skips[i];
        if (!stored_skip_uses_load(snapshot, flow->inputs[0].id, skip->name, &skip->saved, err))
            return false;
        atomic_store(&skip->used, skip->saved);
    }
    return true;
}

void skips_save_uses(Update *update, Flow *flow) {
    for (size_t i = 0; i < flow->skip_count; i++) {
        Skip *skip = &flow->skips[i];
        if (skip->used == skip->saved)
            continue;
        skip->saved = skip->used;
        stored_skip_uses_save(&update->changes, flow->inputs[0].id, skip->name, skip->saved);
    }
}

uint64_t skips_fingerprint(const Flow *flow) {
    uint64_t sum = 0;
    for (size_t i = 0; i < flow->skip_count && flow_is_view(flow); i++)
        sum += is_place(flow->skips[i].name) ? 0 : key_hash(bytes_of(flow->skips[i].name));
    return sum;
}

const char *skip_take(Arena *arena, Flow *flow, const char *name, bool counts_rows) {
    Skip *skip = find_skip(flow, name);
    if (!skip)
        return name;
    if (!counts_rows || is_place(name) || atomic_fetch_add(&skip->used, 1) < skip->allowed)
        return NULL;
    return arena_printf(arena, "%s-%u", name, skip->allowed + 1);
}

void skip_offer(const Update *update, const Flow *flow, const char *name, Error *err) {
    Arena arena = {0};
    const Settings *settings = update->settings;
    const char *way = settings->cluster.is_on
                          ? arena_printf(&arena, "add %s to the setting pipelines.skip", name)
                          : arena_printf(&arena, "weir reset%s%s --flow %s --skip %s",
                                         settings->target ? " --target " : "",
                                         settings->target ? settings->target : "",
                                         command_word(&arena, settings, flow->def->name), name);
    const char *offer = arena_printf(&arena, "To pass this one row, and keep it: %s", way);
    /* The command must come whole. */
    bool has_room = strlen(err->hint) + 1 + strlen(offer) < sizeof err->hint;
    error_hint(err, "%s", has_room ? arena_printf(&arena, "%s %s", err->hint, offer) : offer);
    arena_free(&arena);
}
