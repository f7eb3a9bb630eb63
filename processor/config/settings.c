#include "processor/config/settings.h"

#include "processor/config/cluster_settings.h"
#include "processor/config/environment.h"
#include "processor/config/expansion.h"
#include "processor/config/http_settings.h"
#include "processor/config/pipeline_settings.h"
#include "processor/config/properties.h"
#include "processor/config/secrets.h"
#include "processor/config/sql_files.h"
#include "processor/config/text_file.h"
#include "processor/config/topic_settings.h"
#include "processor/config/webhook_settings.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { PROPERTY_FILE_MAX_BYTES = 4 << 20 };

static const char *absolute_folder(Arena *arena, const char *folder, Error *err) {
    char path[PATH_MAX];
    struct stat status;
    if (!realpath(folder, path) || stat(path, &status) != 0) {
        error_set(err, "PATH_NOT_FOUND", NO_POS, "cannot open folder \"%s\": %m", folder);
        error_hint(err, "Name a pipeline's folder. A table to refresh follows an equals sign, as "
                        "in --full-refresh=TABLE.");
        return NULL;
    }
    if (!S_ISDIR(status.st_mode)) {
        error_set(err, "INVALID_PIPELINE", NO_POS, "\"%s\" is not a folder", folder);
        error_hint(err, "A pipeline is a folder: name the one that holds this file.");
        return NULL;
    }
    return arena_string(arena, bytes_of(path));
}

/* False if the file does not exist. A link to nowhere does exist, and is an error. */
static bool add_file(Loader *loader, const char *file, const char *key_prefix) {
    const char *path = loader_path(loader, file);
    struct stat status;
    Error err;
    const char *text = text_file_read(loader->arena, path, file, PROPERTY_FILE_MAX_BYTES, &err);
    if (!text && error_is(&err, "PATH_NOT_FOUND") && lstat(path, &status) != 0)
        return false;
    if (!text) {
        diagnostics_error(loader->diagnostics, &err);
        return true;
    }
    Options options = properties_parse(loader->arena, file, text, loader->diagnostics);
    for (size_t i = 0; i < options.count; i++) {
        Option option = options.items[i];
        option.key = arena_printf(loader->arena, "%s%s", key_prefix, option.key);
        loader_set(loader, option);
    }
    return true;
}

static const char *target_hint(const Loader *loader) {
    const char *names = NULL;
    glob_t found;
    if (glob(loader_path(loader, "targets/*.properties"), 0, NULL, &found) != 0)
        return "Create that file, or leave --target out.";
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        names = arena_printf(loader->arena, "%s%s%.*s",
                             names ? names : "The targets are: ", names ? ", " : "",
                             (int)(strrchr(name, '.') - name), name);
    }
    globfree(&found);
    return names;
}

static void add_target(Loader *loader, const char *target) {
    if (!loader->settings->folder) {
        loader_error(loader, NO_POS, "Name the pipeline's folder too.",
                     "target \"%s\" needs a pipeline", target);
    } else if (!topic_name_is_valid(target) || strcmp(target, "default") == 0) {
        /* A target named "default" would share its state with runs that have no target. */
        loader_error(loader, NO_POS,
                     "Use letters, digits, dots, dashes and underscores; \"default\" is reserved.",
                     "\"%s\" is not a valid name for a target", target);
    } else {
        const char *file = arena_printf(loader->arena, "targets/%s.properties", target);
        loader->settings->target = arena_string(loader->arena, bytes_of(target));
        if (!add_file(loader, file, ""))
            loader_error(loader, NO_POS, target_hint(loader),
                         "target \"%s\" does not exist: the pipeline has no %s", target, file);
    }
}

/* In order of precedence, the weakest first. */
static void gather_entries(Loader *loader) {
    const SettingsRequest *request = loader->request;
    const Settings *settings = loader->settings;
    pipeline_settings_add_defaults(loader);
    if (settings->folder) {
        add_file(loader, "pipeline.properties", "");
        add_file(loader, "topics.properties", "topics.");
    }
    if (request->target)
        add_target(loader, request->target);

    for (size_t i = 0; i < settings->sql_file_count; i++)
        expansion_note_references(loader, settings->sql_files[i].text);
    for (size_t i = 0; i < loader->entry_count; i++)
        expansion_note_references(loader, loader->entries[i].option.value);
    environment_apply(loader);

    for (size_t i = 0; i < request->overrides.count; i++) {
        const Option *override = &request->overrides.items[i];
        const char *key = arena_string(loader->arena, bytes_of(override->key));
        SourcePos pos = {.file = arena_printf(loader->arena, "--set %s", key)};
        loader_set(loader, (Option){key, override->value, pos});
    }
}

const Settings *settings_load(Arena *arena, const SettingsRequest *request,
                              Diagnostics *diagnostics) {
    Settings *settings = ARENA_NEW(arena, Settings);
    Loader loader = {
        .arena = arena, .request = request, .diagnostics = diagnostics, .settings = settings};
    size_t earlier_errors = diagnostics->error_count;
    Error err;
    loader.base_folder = absolute_folder(arena, request->folder ? request->folder : ".", &err);
    if (!loader.base_folder) {
        diagnostics_error(diagnostics, &err);
        return NULL;
    }
    if (request->folder) {
        settings->folder = loader.base_folder;
        if (!request->skips_sql)
            sql_files_load(&loader);
    }
    gather_entries(&loader);
    expansion_run(&loader);
    secrets_collect(&loader);
    pipeline_settings_load(&loader);
    webhook_settings_load(&loader);
    topic_settings_load(&loader);
    http_settings_load(&loader);
    cluster_settings_load(&loader);
    if (request->logs_json)
        *request->logs_json = settings->logs_json;

    /* After a failure the caller has no Settings to redact with. */
    for (size_t i = 0; i < diagnostics->count; i++)
        settings_redact_error(settings, &diagnostics->items[i].error);
    return diagnostics->error_count == earlier_errors ? settings : NULL;
}
