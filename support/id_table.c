#include "support/id_table.h"

enum { FIRST_CAPACITY = 16 };

static void place(IdTable *table, IdSlot slot) {
    uint32_t mask = table->capacity - 1;
    uint32_t position = slot.hash & mask;
    while (table->slots[position].id != NO_ID) {
        position = (position + 1) & mask;
    }
    table->slots[position] = slot;
}

void id_table_reserve(Arena *arena, IdTable *table, size_t count) {
    if (2 * count <= table->capacity) {
        return;
    }
    if (count > INT32_MAX / 2) {
        job_fail(arena_job(arena), FEWOP_TOO_LARGE, "the formula is too large");
    }
    uint32_t capacity = FIRST_CAPACITY;
    while (capacity < 2 * count) {
        capacity *= 2;
    }
    IdTable old = *table;
    table->slots = arena_filled(arena, capacity, sizeof(IdSlot), 0xFF);
    table->capacity = capacity;
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].id != NO_ID) {
            place(table, old.slots[i]);
        }
    }
    arena_release(arena, old.slots, old.capacity, sizeof(IdSlot));
}

void id_table_insert(Arena *arena, IdTable *table, uint64_t hash, uint32_t id) {
    id_table_reserve(arena, table, (size_t)table->count + 1);
    place(table, (IdSlot){(uint32_t)hash, id});
    table->count++;
}
