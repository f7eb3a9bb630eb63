/* Writes examples/starter into a folder, under that folder's name. */
#include "core/folder.h"
#include "processor/cli/command.h"
#include "processor/cli/commands/bundled_files.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { NAME_MAX_BYTES = 63 };

static const char starter_name[] = "my-pipeline";

/* Fit for a pipeline, a container and a volume. */
static const char *name_for(Arena *arena, const char *folder) {
    char *path = realpath(folder, NULL);
    char *name = arena_string(arena, bytes_of(path ? strrchr(path, '/') + 1 : ""));
    free(path);
    size_t size = 0;
    for (const char *at = name; *at && size < NAME_MAX_BYTES; at++) {
        if (isalnum((unsigned char)*at) || (size && *at == '_'))
            name[size++] = *at;
        else if (size && name[size - 1] != '-')
            name[size++] = '-';
    }
    name[size - (size && name[size - 1] == '-')] = '\0';
    return strlen(name) > 1 ? name : starter_name;
}

static bool cannot_write(const char *path, Error *err) {
    error_set(err, "OUTPUT_FAILED", NO_POS, "cannot write \"%s\": %m", path);
    return error_hint(err, "Name a folder that this user may write.");
}

/* A repository's own .gitignore stays as it is. */
static bool is_optional(const BundledFile *file) {
    return strstr(file->name, "ignore") != NULL;
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool check_free(Arena *arena, const char *folder, Error *err) {
    for (const BundledFile *file = starter_files; file->name; file++) {
        if (is_optional(file) || !exists(arena_printf(arena, "%s/%s", folder, file->name)))
            continue;
        error_set(err, "PATH_ALREADY_EXISTS", NO_POS, "\"%s\" already has a file %s", folder,
                  file->name);
        return error_hint(err, "Name a new folder. Nothing was written.");
    }
    return true;
}

static bool write_file(Arena *arena, const char *path, const char *text, const char *name,
                       Error *err) {
    const char *parent = arena_string(arena, (Bytes){path, (size_t)(strrchr(path, '/') - path)});
    FILE *stream = folder_make(parent) ? fopen(path, "wxe") : NULL;
    if (!stream)
        return cannot_write(path, err);
    for (const char *at; (at = strstr(text, starter_name)); text = at + strlen(starter_name))
        fprintf(stream, "%.*s%s", (int)(at - text), text, name);
    bool is_written = fputs(text, stream) != EOF;
    return (fclose(stream) == 0 && is_written) || cannot_write(path, err);
}

ExitStatus command_init(Invocation *invocation) {
    Arena *arena = invocation->arena;
    const char *folder = invocation->arguments.operand;
    Error err;
    if (!check_free(arena, folder, &err))
        return command_fail(invocation, &err, STATUS_INVALID);
    bool ok = folder_make(folder) || cannot_write(folder, &err);
    const char *name = name_for(arena, folder);
    for (const BundledFile *file = starter_files; ok && file->name; file++) {
        const char *path = arena_printf(arena, "%s/%s", folder, file->name);
        ok = exists(path) || write_file(arena, path, file->text, name, &err);
    }
    if (!ok)
        return command_fail(invocation, &err, STATUS_FAILED);
    Buffer text = {0};
    buffer_printf(&text,
                  "Wrote the pipeline \"%s\" in %s. In that folder, try:\n\n"
                  "  weir test\n"
                  "  weir run\n"
                  "  weir sql \"SELECT * FROM revenue\"\n",
                  name, folder);
    return command_print(invocation, &text, STATUS_DONE);
}
