#include "connectors/delta/delta_table.h"

#include "connectors/delta/delta_actions.h"
#include "connectors/delta/delta_checkpoint.h"
#include "core/calendar.h"
#include "core/folder.h"
#include "core/random.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION_DIGITS = 20, VERSIONS_PER_CHECKPOINT = 10 };

#define CHECKPOINT_ENDING ".checkpoint.parquet"

static const char *in_log(Arena *arena, const DeltaTable *table, const char *name) {
    return arena_printf(arena, "%s/_delta_log/%s", table->folder, name);
}

static const char *version_path(Arena *arena, const DeltaTable *table, const char *ending) {
    return in_log(arena, table, arena_printf(arena, "%020" PRId64 "%s", table->version, ending));
}

/* -1 unless the name is a version's, with this ending. */
static int64_t version_of(const char *name, const char *ending) {
    bool fits =
        strspn(name, "0123456789") == VERSION_DIGITS && strcmp(name + VERSION_DIGITS, ending) == 0;
    return fits ? strtoll(name, NULL, 10) : -1;
}

static bool refuse_io(const char *verb, const char *path, Error *err) {
    error_set(err, "EXPORT_FAILED", NO_POS, "cannot %s \"%s\": %m", verb, path);
    return error_hint(err,
                      "Check the folder's permissions and free space. The next export goes on.");
}

static bool load_note(Arena *arena, DeltaTable *table, Error *err) {
    const char *path = version_path(arena, table, ".json");
    FILE *file = fopen(path, "re");
    if (!file)
        return refuse_io("read", path, err);
    char *line = NULL;
    ssize_t size = getline(&line, &(size_t){0}, file);
    int format = size > 0 ? delta_read_commit_info(arena, (Bytes){line, (size_t)size}, table) : 0;
    free(line);
    fclose(file);
    if (format == DELTA_NOTE_FORMAT)
        return true;
    error_set(err, "EXPORT_FOLDER_IN_USE", NO_POS,
              "version %" PRId64 " of the Delta table in \"%s\" was written by %s", table->version,
              table->folder, format ? "a newer release of Weir" : "another program");
    return error_hint(err,
                      "Export to another folder, or delete that one if nothing needs its table.");
}

bool delta_table_load(Arena *arena, const char *folder, DeltaTable *table, Error *err) {
    *table = (DeltaTable){.folder = folder, .version = -1};
    const char *log = in_log(arena, table, ""), **names = NULL;
    size_t count = 0;
    if (!folder_make(log) || !folder_list(arena, log, &names, &count))
        return refuse_io("open", log, err);
    for (size_t i = 0; i < count; i++)
        if (version_of(names[i], ".json") > table->version)
            table->version = version_of(names[i], ".json");
    return table->version < 0 || load_note(arena, table, err);
}

/* Readers pass over a name that starts with a dot. An old draft may be a link to a version. */
static FILE *open_draft(Arena *arena, const DeltaTable *table, Error *err) {
    const char *path = in_log(arena, table, ".draft");
    unlink(path);
    FILE *file = fopen(path, "wxe");
    if (!file)
        refuse_io("write", path, err);
    return file;
}

/* Closes the draft. A link fails if another writer has taken the name. */
static bool publish(Arena *arena, const DeltaTable *table, FILE *file, const char *path,
                    bool may_replace, Error *err) {
    const char *draft = in_log(arena, table, ".draft");
    bool ok = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    ok = fclose(file) == 0 && ok && (may_replace ? rename : link)(draft, path) == 0 &&
         folder_sync(in_log(arena, table, ""));
    if (!ok)
        refuse_io("write", path, err);
    unlink(draft);
    return ok;
}

static bool write_text(Arena *arena, const DeltaTable *table, const char *path, Bytes text,
                       bool may_replace, Error *err) {
    FILE *file = open_draft(arena, table, err);
    if (!file)
        return false;
    fwrite(text.data, text.size, 1, file);
    return publish(arena, table, file, path, may_replace, err);
}

static bool write_checkpoint(Arena *arena, const DeltaTable *table, Error *err) {
    FILE *file = open_draft(arena, table, err);
    uint32_t size = 0;
    if (!file)
        return false;
    if (!delta_checkpoint_write(arena, table, file, &size, err)) {
        fclose(file);
        return false;
    }
    const char *pointer =
        arena_printf(arena, "{\"version\":%" PRId64 ",\"size\":%u}\n", table->version, size);
    return publish(arena, table, file, version_path(arena, table, CHECKPOINT_ENDING), true, err) &&
           write_text(arena, table, in_log(arena, table, "_last_checkpoint"), bytes_of(pointer),
                      true, err);
}

static int compare_files(const void *a, const void *b) {
    return strcmp(((const DeltaFile *)a)->name, ((const DeltaFile *)b)->name);
}

static const DeltaFile *sorted_files(Arena *arena, const DeltaTable *table) {
    DeltaFile *files = ARENA_ARRAY(arena, DeltaFile, table->file_count);
    for (size_t i = 0; i < table->file_count; i++)
        files[i] = table->files[i];
    qsort(files, table->file_count, sizeof *files, compare_files);
    return files;
}

static bool holds(const DeltaFile *sorted, size_t count, const char *name) {
    return bsearch(&(DeltaFile){.name = name}, sorted, count, sizeof *sorted, compare_files) !=
           NULL;
}

static void write_difference(Buffer *out, Arena *arena, const DeltaTable *old,
                             const DeltaTable *new, const DeltaVersion *version) {
    const DeltaFile *before = sorted_files(arena, old), *after = sorted_files(arena, new);
    for (const DeltaFile *file = before; file < before + old->file_count; file++) {
        if (holds(after, new->file_count, file->name))
            continue;
        delta_write_remove(out, file, version->changes_rows, version->now_us / MICROS_PER_MILLI);
        /* Cleaning counts from this time. */
        utimensat(AT_FDCWD, arena_printf(arena, "%s/%s", old->folder, file->name), NULL, 0);
    }
    for (const DeltaFile *file = new->files; file < new->files + new->file_count; file++)
        if (!holds(before, old->file_count, file->name))
            delta_write_add(out, file, version->changes_rows);
}

bool delta_table_commit(Arena *arena, DeltaTable *table, const DeltaVersion *next, Error *err) {
    DeltaTable new = *table;
    new.version++;
    new.schema = delta_schema_text(arena, next->columns);
    new.has_local_times |= type_contains(next->columns, TYPE_TIMESTAMP_NTZ);
    new.files = next->files;
    new.file_count = next->file_count;
    new.mark = next->mark;
    if (!new.id) {
        Random random = random_from_system();
        char *id = ARENA_ARRAY(arena, char, UUID_TEXT_SIZE + 1);
        random_uuid(&random, id);
        new.id = id;
    }
    Buffer lines = {0};
    delta_write_commit_info(&lines, &new, next->changes_rows ? "WRITE" : "OPTIMIZE",
                            next->now_us / MICROS_PER_MILLI);
    if (new.version == 0 || new.has_local_times != table->has_local_times)
        delta_write_protocol(&lines, &new);
    if (new.version == 0 || strcmp(new.schema, table->schema) != 0)
        delta_write_metadata(&lines, &new);
    write_difference(&lines, arena, table, &new, next);
    bool ok = (folder_sync(new.folder) || refuse_io("write", new.folder, err)) &&
              write_text(arena, &new, version_path(arena, &new, ".json"), buffer_view(&lines),
                         false, err);
    buffer_free(&lines);
    if (ok)
        *table = new;
    return ok && (new.version == 0 || new.version % VERSIONS_PER_CHECKPOINT ||
                  write_checkpoint(arena, table, err));
}

bool delta_table_has_version(Arena *arena, const DeltaTable *table, int64_t version) {
    DeltaTable then = {.folder = table->folder, .version = version};
    return access(version_path(arena, &then, ".json"), F_OK) == 0 || errno != ENOENT;
}

bool delta_table_has_files(Arena *arena, const DeltaTable *table) {
    for (size_t i = 0; i < table->file_count; i++)
        if (access(arena_printf(arena, "%s/%s", table->folder, table->files[i].name), F_OK) != 0)
            return false;
    return true;
}

static bool is_older(const char *path, int64_t before_us) {
    struct stat status;
    return stat(path, &status) == 0 &&
           status.st_mtim.tv_sec * MICROS_PER_SECOND + status.st_mtim.tv_nsec / 1000 <= before_us;
}

static void clean_log(Arena *arena, const DeltaTable *table, int64_t before_us) {
    const char **names = NULL;
    size_t count = 0;
    int64_t first_kept = 0;
    if (!folder_list(arena, in_log(arena, table, ""), &names, &count))
        return;
    for (size_t i = 0; i < count; i++)
        if (version_of(names[i], CHECKPOINT_ENDING) > 0 &&
            is_older(in_log(arena, table, names[i]), before_us))
            first_kept = version_of(names[i], CHECKPOINT_ENDING);
    for (size_t i = 0; i < count; i++) {
        int64_t version = version_of(names[i], ".json");
        version = version < 0 ? version_of(names[i], CHECKPOINT_ENDING) : version;
        if (version >= 0 && version < first_kept)
            unlink(in_log(arena, table, names[i]));
    }
}

void delta_table_clean(Arena *arena, const DeltaTable *table, int64_t before_us) {
    const char **names = NULL;
    size_t count = 0;
    const DeltaFile *kept = sorted_files(arena, table);
    if (!folder_list(arena, table->folder, &names, &count))
        return;
    for (size_t i = 0; i < count; i++) {
        const char *path = arena_printf(arena, "%s/%s", table->folder, names[i]);
        if (strncmp(names[i], DELTA_FILE_PREFIX, strlen(DELTA_FILE_PREFIX)) == 0 &&
            !holds(kept, table->file_count, names[i]) && is_older(path, before_us))
            unlink(path);
    }
    clean_log(arena, table, before_us);
}
