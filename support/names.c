#include "support/names.h"

static uint32_t find(const Names *names, uint64_t hash, const char *text, size_t length) {
    IdProbe probe = id_table_probe(&names->table, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        const char *name = names->list.items[id];
        if (strlen(name) == length && memcmp(name, text, length) == 0) {
            return id;
        }
    }
    return NO_ID;
}

uint32_t names_find(const Names *names, const char *text, size_t length) {
    return find(names, hash_bytes(text, length), text, length);
}

uint32_t names_add(Arena *arena, Names *names, const char *text, size_t length) {
    uint64_t hash = hash_bytes(text, length);
    uint32_t id = find(names, hash, text, length);
    if (id == NO_ID) {
        id = names->list.count;
        array_push(arena, &names->list, arena_string(arena, text, length));
        id_table_insert(arena, &names->table, hash, id);
    }
    return id;
}
