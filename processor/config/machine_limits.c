#include "processor/config/machine_limits.h"

#include "processor/config/text_file.h"

#include <sched.h>
#include <stdlib.h>

enum { CGROUP_FILE_MAX_BYTES = 1 << 20 };

static const char *read_or_empty(Arena *arena, const char *path) {
    Error ignored;
    const char *text = text_file_read(arena, path, path, CGROUP_FILE_MAX_BYTES, &ignored);
    return text ? text : "";
}

static const char cgroup_mount[] = "/sys/fs/cgroup";

static const char *own_group(Arena *arena) {
    const char *line = strstr(read_or_empty(arena, "/proc/self/cgroup"), "0::/");
    const char *group = line ? line + strlen("0::") : "";
    return arena_string(arena, (Bytes){group, strcspn(group, "\n")});
}

/* A limit is "max", an amount, or an amount and the period that divides it. */
static uint64_t least_limit(const char *mount, const char *group, const char *file) {
    Arena arena = {0};
    uint64_t least = UINT64_MAX;
    char *path = arena_printf(&arena, "%s/", group);
    for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/')) {
        *slash = '\0';
        const char *text =
            read_or_empty(&arena, arena_printf(&arena, "%s%s/%s", mount, path, file));
        char *rest;
        uint64_t amount = strtoull(text, &rest, 10);
        uint64_t period = strtoull(rest, NULL, 10);
        uint64_t limit = period ? (amount + period - 1) / period : amount;
        if (limit && limit < least)
            least = limit;
    }
    arena_free(&arena);
    return least;
}

uint32_t cpu_limit_of_group(const char *mount, const char *group) {
    uint64_t cores = least_limit(mount, group, "cpu.max");
    return cores < UINT32_MAX ? (uint32_t)cores : UINT32_MAX;
}

uint32_t cpu_limit_cores(void) {
    cpu_set_t allowed;
    /* This fails only on a machine with more cores than the set can hold. */
    uint32_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? (uint32_t)CPU_COUNT(&allowed)
                         : CPU_SETSIZE;
    Arena arena = {0};
    uint32_t limit = cpu_limit_of_group(cgroup_mount, own_group(&arena));
    arena_free(&arena);
    return limit < cores ? limit : cores;
}

uint64_t memory_limit_bytes(void) {
    Arena arena = {0};
    uint64_t bytes = least_limit(cgroup_mount, own_group(&arena), "memory.max");
    arena_free(&arena);
    return bytes;
}
