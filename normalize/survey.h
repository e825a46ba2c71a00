/* What normalize must know of each node of a written graph before it moves anything. */
#ifndef FEWOP_NORMALIZE_SURVEY_H
#define FEWOP_NORMALIZE_SURVEY_H

#include "ir/graph.h"
#include "ir/settings.h"

/* From this size on, a constant that is added and taken away again is there to round. */
#define SURVEY_ROUNDING_CONSTANT 0x1p22

/* How a node joins the sum or product around it. */
typedef enum Shape {
    SHAPE_ATOM,     /* as one value */
    SHAPE_SUM,      /* a sum takes its terms */
    SHAPE_PRODUCT,  /* a sum or a product takes its factors */
    SHAPE_QUOTIENT, /* in parentheses: a sum takes its factors, a product keeps its scaling */
} Shape;

typedef struct NodeSurvey {
    /* A constant's value, roughly; for a product, that of its constant factors; otherwise 1. */
    double scale;
    uint32_t uses;
    uint8_t shape;
    bool is_constant;
    bool is_closed;   /* one rounded value to its users, whatever its shape */
    bool is_exact;    /* computed as written, like everything below it */
    bool is_bounded;  /* on its way into a function with a bounded domain */
    bool needs_value; /* some user takes it whole */
} NodeSurvey;

NodeSurvey *survey_graph(const Graph *written, Arena *arena, const Settings *settings);

/* Sets is_exact and is_bounded, given the fields before them but the shape. */
void survey_protect(const Graph *written, Arena *arena, const Settings *settings,
                    NodeSurvey *survey);

/* Whether a node of any shape but SHAPE_ATOM takes the parts of its operand `index`. */
bool survey_absorbs(const Graph *written, const NodeSurvey *survey, NodeId user, uint32_t index);

#endif
