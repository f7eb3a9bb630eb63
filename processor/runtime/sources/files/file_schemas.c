#include "processor/runtime/sources/files/file_schemas.h"

#include "processor/runtime/sources/files/file_format.h"
#include "processor/runtime/sources/files/file_inference.h"
#include "processor/runtime/sources/files/file_listing.h"
#include "processor/sql/type_parser.h"
#include "state/keys.h"

static Key finding_key(const char *name) {
    return key_with_name(key_of(SPACE_SCHEMAS), name);
}

/* Its text is NULL if nothing is known yet. */
static FileFinding *find(FileSchemas *self, const char *name, bool is_of_stream, Error *err) {
    for (size_t i = 0; i < self->known_count; i++)
        if (strcmp(self->known[i].name, name) == 0 && self->known[i].is_of_stream == is_of_stream)
            return &self->known[i];
    FileFinding finding = {arena_string(&self->arena, bytes_of(name)), NULL, is_of_stream};
    if (is_of_stream && self->store && !self->ignores_saved) {
        Snapshot *snapshot = snapshot_open(self->store, err);
        Bytes text = {0};
        bool ok = snapshot && snapshot_get(snapshot, finding_key(name), &text, err);
        finding.text = text.data ? arena_string(&self->arena, text) : NULL;
        snapshot_close(snapshot);
        if (!ok)
            return NULL;
    }
    ARENA_PUSH(&self->arena, self->known, self->known_count, finding);
    return &self->known[self->known_count - 1];
}

static const char *example(FilesHost *host, Arena *arena, const FilesInput *input, Error *err) {
    FileSchemas *self = (FileSchemas *)host;
    const char *name = arena_printf(arena, "example of %s", file_cursor_path(input, input->path));
    FileFinding *finding = find(self, name, input->is_stream, err);
    Arena scratch = {0};
    FileInfo *files = NULL;
    size_t count = 0;
    if (finding && !finding->text &&
        files_to_look_at(self->fs, &scratch, input, &files, &count, err))
        finding->text = arena_string(&self->arena, bytes_of(files[0].path));
    arena_free(&scratch);
    return finding && finding->text ? arena_string(arena, bytes_of(finding->text)) : NULL;
}

static const Type *parsed(Arena *arena, const FileFinding *finding, Error *err) {
    const Type *type =
        sql_parse_type(arena, arena_copy(arena, bytes_of(finding->text)), NO_POS, err);
    if (!type)
        error_prefix(err, "the files' columns cannot be used: ");
    return type;
}

static const Type *columns(FilesHost *host, Arena *arena, const FilesInput *input, Error *err) {
    FileSchemas *self = (FileSchemas *)host;
    const char *name = input->inference.name;
    FileFinding *finding = find(self, name, input->is_stream, err);
    if (!finding)
        return NULL;
    if (finding->text)
        return parsed(arena, finding, err);
    const Type *type = files_infer(self->fs, arena, input, err);
    self->has_failed |= !type && !error_is(err, "PATH_NOT_FOUND");
    finding->text = type ? type_sql(&self->arena, type) : NULL;
    return type ? parsed(arena, finding, err) : NULL;
}

static void notice(FilesHost *host, const FilesInput *input, SourcePos pos) {
    FileSchemas *self = (FileSchemas *)host;
    Arena scratch = {0};
    FileInfo *files = NULL;
    size_t count = 0;
    Error err;
    if (self->unlisted && !file_listing(self->fs, &scratch, input, &files, &count, &err)) {
        err.pos = pos;
        (input->folder || self->is_offline ? diagnostics_warning
                                           : diagnostics_error)(self->unlisted, &err);
    }
    arena_free(&scratch);
}

void file_schemas_init(FileSchemas *schemas, const FileSystem *fs, Store *store) {
    *schemas = (FileSchemas){{example, columns, notice}, fs, .store = store};
}

void file_schemas_free(FileSchemas *schemas) {
    arena_free(&schemas->arena);
    schemas->known = NULL;
    schemas->known_count = 0;
}

void file_schemas_evolve(FileSchemas *schemas, const FilesInput *input, const Type *observed) {
    Error err;
    Arena *arena = &schemas->arena;
    FileFinding *finding = find(schemas, input->inference.name, true, &err);
    const Type *known = finding && finding->text ? parsed(arena, finding, &err) : NULL;
    ASSERT(known); /* the running plan was built on it */
    schemas->has_evolved = true;
    finding->text = type_sql(arena, file_format(input->format)
                                        ->evolve(input, arena, known, observed,
                                                 input->new_fields == NEW_FIELDS_ADD_AND_WIDEN));
}

void file_schemas_save(const FileSchemas *schemas, Changes *changes) {
    for (size_t i = 0; i < schemas->known_count; i++)
        if (schemas->known[i].is_of_stream && schemas->known[i].text)
            changes_put(changes, finding_key(schemas->known[i].name),
                        bytes_of(schemas->known[i].text));
}
