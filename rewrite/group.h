/* A run of assignments of one type, with nothing between them, as one formula.
 *
 * Its inputs are what the statements read: variables, elements, and whole expressions of a narrower
 * type, which keep their text. A read after a store that might change it is a new input. Its
 * outputs are the statements' values. The statements stay where they are, in their order.
 */
#ifndef FEWOP_REWRITE_GROUP_H
#define FEWOP_REWRITE_GROUP_H

#include "codegen/text/naming.h"
#include "ir/graph.h"
#include "rewrite/effect.h"

typedef struct GroupInput {
    Piece text;
    Span span;
    uint32_t first_statement; /* the first and the last that read it */
    uint32_t last_statement;
    uint32_t depth; /* how many of the group's loops it must stay in */
} GroupInput;

/* What a piece of text stood for when it was last read or assigned. */
typedef struct Known {
    NodeId node;
    uint32_t step;      /* the first that might have changed it since */
    uint32_t statement; /* that assigned it, or NO_ID */
} Known;

typedef struct Group {
    SourceFile *file;
    Language *language;     /* of the writers */
    Writer *const *writers; /* by fewop_type */
    fewop_type type;
    Graph *written;
    const Assignment *statements;
    uint32_t count;
    ARRAY(bool) is_read_back; /* per statement: whether a later one reads its target */
    ARRAY(GroupInput) inputs;
    Names texts;
    ARRAY(Known) known; /* by text */
    IdArray loops;      /* that work may move out of, the outermost first */
} Group;

/* Inputs and outputs of one statement, before its place in a group is settled. */
typedef struct Reading Reading;

/* NULL, perhaps with a note, for a statement that must stay as it is. Lives in `arena`. */
Reading *group_read(SourceFile *file, Arena *arena, const Assignment *assignment);
fewop_type reading_type(const Reading *reading);

/* Adds the assignment after the group's last, and frees the reading's graph. */
void group_add(Group *group, Reading *reading);

/* Replaces the statements by the machine-form graph. False, with nothing changed, if that cannot be
 * done, or if `only_to_hoist` and no work leaves a loop. */
bool group_emit(const Group *group, Naming *naming, const Graph *machine, bool only_to_hoist);

#endif
