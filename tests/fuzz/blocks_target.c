/* Stored blocks, as if their checksums had passed. The first byte seeds a sound segment, and each
 * further three give a place in it and a byte to put there. All are also read as a layout,
 * and as each record of a cluster's topics. */
#include "core/wire.h"
#include "processor/runtime/cluster/members/claim.h"
#include "state/block.h"
#include "state/replica.h"
#include "state/segment.h"
#include "state/table_layout.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/random_vectors.h"

enum { ROWS = 5, PATCH_BYTES = 3, MOST_ROWS = 1 << 20 };

static Bytes sound_segment(Arena *arena, Random *random, SegmentSchema schema) {
    const Vector *rows = random_vector(arena, random, schema.schema, ROWS);
    Batch batch = {.row_count = ROWS,
                   .column_count = schema.schema->field_count,
                   .columns = (const Vector *const *)rows->children};
    SegmentWriter *writer = segment_writer_new(arena, schema);
    Error err;
    ASSERT(segment_writer_append(writer, &batch, &err));
    Buffer sealed = segment_writer_seal(writer, 1);
    Bytes stored = exact_copy(arena, buffer_view(&sealed));
    buffer_free(&sealed);
    return stored;
}

/* Equal values take no bytes, so a tiny segment may rightly stand for gigabytes of rows. */
static bool claims_many_rows(Bytes stored) {
    WireReader reader = {.rest = stored};
    wire_unsigned(&reader);
    uint64_t rows = wire_unsigned(&reader);
    return rows > MOST_ROWS && rows <= SEGMENT_MAX_BYTES;
}

static void read_patched_segment(Arena *arena, Bytes patches) {
    Random random = random_seeded(take_choices(&patches));
    Field fields[] = {{"a", random_type(arena, &random, random_below(&random, TYPE_STRUCT + 1), 2)},
                      {"b", random_type(arena, &random, TYPE_STRUCT, 2)}};
    SegmentSchema schema = {type_struct(arena, fields, COUNT_OF(fields)), (uint32_t[]){1, 2}};
    Bytes stored = sound_segment(arena, &random, schema);
    const uint8_t *patch = (const uint8_t *)patches.data;
    for (size_t i = 0; i + PATCH_BYTES <= patches.size; i += PATCH_BYTES)
        ((uint8_t *)stored.data)[(patch[i] * 256U + patch[i + 1]) % stored.size] = patch[i + 2];
    if (claims_many_rows(stored))
        return;
    Segment segment;
    Error err;
    segment_bounds(arena, stored, &(SegmentBound *){0});
    bool is_read = segment_decode(arena, stored, schema, (bool[]){true, true}, &segment, &err);
    ASSERT(is_read || patches.size >= PATCH_BYTES);
    for (uint32_t row = 0; is_read && row < segment.batch.row_count && row < ROWS; row++)
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            exact_text(arena, segment.batch.columns[i], row);
}

static void read_cluster_records(Arena *arena, Bytes input) {
    charter_read(arena, &(WireReader){.rest = input}); /* which starts with a ledger */
    claim_read(&(WireReader){.rest = input});
    Changes changes = {0};
    (void)!changes_decode(input, &changes);
    changes_free(&changes);
    Buffer plain = {0};
    (void)!block_unpack(input, MOST_ROWS, &plain);
    buffer_free(&plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Bytes input = {(const char *)data, size};
    read_patched_segment(&arena, input);
    read_cluster_records(&arena, input);
    TableLayout layout = {0};
    if (layout_decode(&arena, input, &layout))
        layout_find(&layout, layout_first(&layout));
    arena_free(&arena);
    return 0;
}
