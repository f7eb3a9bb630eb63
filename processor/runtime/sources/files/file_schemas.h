/* processor/runtime/sources/files/file_schemas.h: what has been inferred of files. A stream's
 * findings are saved, so they outlast its files. A batch's last for one update. For one thread. */
#pragma once

#include "core/diagnostics.h"
#include "processor/plan/sources/files/files_input.h"
#include "state/changes.h"
#include "state/store.h"

typedef struct {
    const char *name;
    const char *text; /* columns as DDL, or the path of an example */
    bool is_of_stream;
} FileFinding;

typedef struct {
    FilesHost host; /* must be first */
    const FileSystem *fs;
    Store *store;          /* optional */
    bool ignores_saved;    /* infer anew, as a full refresh does */
    bool has_evolved;      /* since the caller last cleared this */
    bool has_failed;       /* analysis failed because of the files, and not of the SQL */
    Diagnostics *unlisted; /* optional: gets the paths that cannot be listed */
    bool is_offline;       /* so a path that is not mapped is only a warning there */
    Arena arena;
    FileFinding *known;
    size_t known_count;
} FileSchemas;

void file_schemas_init(FileSchemas *schemas, const FileSystem *fs, Store *store);
/* Forgets what is in memory. */
void file_schemas_free(FileSchemas *schemas);
/* Takes in what a stream has observed in newer files. The next plan has the result. */
void file_schemas_evolve(FileSchemas *schemas, const FilesInput *input, const Type *observed);
/* Call it once a plan has been built on them, so that no schema is saved that breaks the SQL. */
void file_schemas_save(const FileSchemas *schemas, Changes *changes);
