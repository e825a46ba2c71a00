/* The statements of one segment of a planned tape: loads, definitions, branches, the range guard's
 * tests and the outputs. */
#ifndef FEWOP_CODEGEN_TEXT_BODY_H
#define FEWOP_CODEGEN_TEXT_BODY_H

#include "codegen/text/plan.h"

typedef ARRAY(Piece) PieceArray;

/* How a segment meets the code around it. Without routines, all is NULL. */
typedef struct Surroundings {
    const char *slots;     /* the array of the plan's slots */
    const char *outputs;   /* the array that the outputs go to */
    uint32_t first_output; /* ... and the element at which they start */
    /* The statements that take the cold path. Without them, the guard sets its flag. */
    const char *on_outside;
} Surroundings;

typedef struct Body {
    /* What the last body_write did, for the declarations before it. */
    PieceArray variables;
    PieceArray condition_variables;
    bool reads_inputs;
    bool reads_slots;

    Naming *naming;
    Writer *writer;
    const Plan *plan;
    Surroundings around;
    uint32_t segment;
    Piece *pieces;        /* per instruction */
    uint32_t *loaded_in;  /* per input, the last segment that loaded it */
    uint32_t next_branch; /* of the plan */
    PieceArray untested;  /* the guard's conditions that await their `if` */
    PieceArray idle;      /* variables that can be used again */
    uint32_t *expiring;   /* per instruction, a list of the values that it is the last to read */
    uint32_t *next_expiring;
    IdArray operands;
    PieceArray operand_pieces;
} Body;

Body *body_new(Naming *naming, const Plan *plan);

/* Appends the statements to the writer's text. Segments must come in order. */
void body_write(Body *body, uint32_t segment, const Surroundings *around);

/* Element `index`, counted from 0, of an array. */
Piece body_element(Writer *writer, const char *array, uint32_t index);

/* `if (condition)` around the lines of `template`. */
void body_write_if(Writer *writer, Piece condition, const char *template, const Piece *operands);

/* Declares the variables of the last body_write, in languages that list them first. */
void body_declare_variables(Body *body);

#endif
