/* A hash table of ids whose keys live elsewhere. {0} is empty. To look one up:
 *
 *     IdProbe probe = id_table_probe(&table, hash);
 *     for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
 *         if (is_what_we_seek(id)) return id;
 *     }
 *     id_table_insert(arena, &table, hash, new_id);
 */
#ifndef FEWOP_SUPPORT_ID_TABLE_H
#define FEWOP_SUPPORT_ID_TABLE_H

#include "support/arena.h"
#include "support/hash.h"

typedef struct IdSlot {
    uint32_t hash;
    uint32_t id;
} IdSlot;

typedef struct IdTable {
    IdSlot *slots;
    uint32_t count;
    uint32_t capacity; /* a power of two, at least twice the count */
} IdTable;

typedef struct IdProbe {
    const IdTable *table;
    uint32_t hash;
    uint32_t position;
} IdProbe;

static inline IdProbe id_table_probe(const IdTable *table, uint64_t hash) {
    return (IdProbe){table, (uint32_t)hash, (uint32_t)hash};
}

/* The next id that was inserted with the probe's hash, or NO_ID. */
static inline uint32_t id_probe_next(IdProbe *probe) {
    if (!probe->table->capacity) {
        return NO_ID;
    }
    while (true) {
        IdSlot slot = probe->table->slots[probe->position++ & (probe->table->capacity - 1)];
        if (slot.id == NO_ID || slot.hash == probe->hash) {
            return slot.id;
        }
    }
}

void id_table_reserve(Arena *arena, IdTable *table, size_t count);
void id_table_insert(Arena *arena, IdTable *table, uint64_t hash, uint32_t id);

/* The same after a probe that found nothing, whose last slot is the free one. */
static inline void id_table_insert_probed(Arena *arena, IdTable *table, IdProbe probe,
                                          uint32_t id) {
    if (2 * table->count >= table->capacity) {
        id_table_insert(arena, table, probe.hash, id);
        return;
    }
    table->slots[(probe.position - 1) & (table->capacity - 1)] = (IdSlot){probe.hash, id};
    table->count++;
}

#endif
