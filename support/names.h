/* A set of names, numbered in the order in which they were added. {0} is empty. */
#ifndef FEWOP_SUPPORT_NAMES_H
#define FEWOP_SUPPORT_NAMES_H

#include "support/array.h"
#include "support/id_table.h"

typedef struct Names {
    ARRAY(const char *) list; /* copies, each ended by a zero byte */
    IdTable table;
} Names;

/* The name's number, or NO_ID. */
uint32_t names_find(const Names *names, const char *text, size_t length);

/* The name's number, a new one if need be. */
uint32_t names_add(Arena *arena, Names *names, const char *text, size_t length);

#endif
