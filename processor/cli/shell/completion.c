#include "processor/cli/shell/completion.h"

#include "processor/plan/builtins/builtins.h"
#include "processor/runtime/cluster/log/restore.h"
#include "processor/runtime/cluster/mirror.h"
#include "processor/runtime/inspect/wording.h"
#include "processor/runtime/query/stored_tables.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char keywords[] =
    "all and anti as asc between by case cast cross cube desc describe distinct else end except "
    "exists explain extended false filter from full function functions group having ilike in inner "
    "intersect interval "
    "is join lateral left like limit not null offset on or order outer over partition qualify "
    "right rlike rollup select semi show table tables then true union using values view when "
    "where with";

typedef struct {
    Arena *arena;
    Completions found;
    Bytes typed;
} Search;

static void offer(Search *search, const char *word) {
    if (strncasecmp(word, search->typed.data, search->typed.size) == 0)
        ARENA_PUSH(search->arena, search->found.words, search->found.count, word);
}

/* Keywords follow the case of what was typed. */
static void offer_language(Search *search) {
    char *words = arena_string(search->arena, bytes_of(keywords)), *rest = NULL;
    for (char *at = words; *at && isupper((unsigned char)search->typed.data[0]); at++)
        *at = (char)toupper((unsigned char)*at);
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        offer(search, word);
    Builtins builtins = builtins_list(search->arena);
    for (size_t i = 0; i < builtins.count; i++)
        if (builtin_is_called_by_name(&builtins.items[i]))
            offer(search, arena_printf(search->arena, "%s(", builtins.items[i].name));
}

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static bool is_named(Arena *arena, const char *statement, const Table *table) {
    const char *dot = strrchr(table->stored.name, '.');
    const char *last = dot ? dot + 1 : table->stored.name;
    const char *name = arena_string(arena, (Bytes){last, strcspn(last, "(")});
    for (const char *at = statement; *name && (at = strcasestr(at, name)); at++)
        if ((at == statement || !is_in_name(at[-1])) && !is_in_name(at[strlen(name)]))
            return true;
    return false;
}

static void offer_columns(Search *search, const StoredTables *tables, const char *statement) {
    bool names_any = false;
    for (size_t i = 0; i < tables->count; i++)
        names_any |= is_named(search->arena, statement, &tables->items[i]);
    for (size_t i = 0; i < tables->count; i++) {
        const Table *table = &tables->items[i];
        bool is_wanted = names_any ? is_named(search->arena, statement, table)
                                   : strchr(table->stored.name, '.') != NULL;
        for (size_t j = 0; is_wanted && j < table->schema->field_count; j++)
            offer(search, table->schema->fields[j].name);
    }
}

static void offer_relations(Search *search, const Settings *settings, const StoredTables *tables) {
    for (size_t i = 0; i < tables->count; i++) {
        const char *name = tables->items[i].stored.name;
        if (!strchr(name, '.'))
            continue;
        offer(search, short_name(settings, name));
        if (memchr(search->typed.data, '.', search->typed.size)) {
            offer(search, name);
            offer(search, strchr(name, '.') + 1);
        }
    }
    for (size_t i = 0; i < settings->topic_count; i++)
        offer(search, arena_printf(search->arena, "topics.%s", settings->topics[i].name));
}

/* They are read anew each time, so a table that a running pipeline has just made is there. */
static StoredTables load_tables(Arena *arena, const Settings *settings) {
    StoredTables tables = {0};
    Error ignored;
    /* A key press must not wait for Kafka, so a cluster's are those of the last query. */
    const char *folder = settings->cluster.is_on
                             ? shard_folder(arena, mirror_folder(arena, settings), 0)
                             : settings->state_dir;
    Store *store = settings->folder ? store_open_to_read(folder, &ignored) : NULL;
    if (store && !stored_tables_load(&tables, arena, &store, 1, &ignored))
        tables.count = 0;
    store_close(store);
    return tables;
}

static int compare_words(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static Completions tidy(Search *search) {
    Completions *found = &search->found;
    found->typed_size = search->typed.size;
    if (found->count == 0)
        return *found;
    qsort((void *)found->words, found->count, sizeof *found->words, compare_words);
    size_t count = 1;
    for (size_t i = 1; i < found->count; i++)
        if (strcasecmp(found->words[i], found->words[count - 1]) != 0)
            found->words[count++] = found->words[i];
    found->count = count;
    const char *first = found->words[0], *last = found->words[count - 1];
    size_t size = 0;
    while (first[size] && tolower((unsigned char)first[size]) == tolower((unsigned char)last[size]))
        size++;
    while (size && (first[size] & 0xC0) == 0x80) /* the middle of a character */
        size--;
    found->common_size = size;
    return *found;
}

Completions completions_find(Arena *arena, const Settings *settings, const char *statement,
                             size_t cursor) {
    size_t start = cursor;
    while (start && (is_in_name(statement[start - 1]) || statement[start - 1] == '.'))
        start--;
    Search search = {arena, .typed = {statement + start, cursor - start}};
    StoredTables tables = load_tables(arena, settings);
    offer_relations(&search, settings, &tables);
    const char *dot = memrchr(search.typed.data, '.', search.typed.size);
    if (dot && search.found.count)
        return tidy(&search);
    if (dot)
        search.typed = (Bytes){dot + 1, (size_t)(statement + cursor - dot - 1)};
    else if (search.typed.size)
        offer_language(&search);
    offer_columns(&search, &tables, statement);
    return tidy(&search);
}
