/* Taking apart and putting together the polynomials of a normal-form graph. */
#ifndef FEWOP_NORMALIZE_POLYNOMIAL_H
#define FEWOP_NORMALIZE_POLYNOMIAL_H

#include "ir/graph.h"

typedef ARRAY(Term) TermArray;

/* A product under construction. */
typedef struct Monomial {
    Graph *graph;
    Arena *arena;
    fewop_type type;
    Number coefficient;
    ARRAY(Factor) factors;
} Monomial;

static inline NodeId polynomial_of_term(Graph *graph, Term term) {
    return term.coefficient == NUMBER_ONE ? term.node : graph_sum(graph, &term, 1);
}

/* A polynomial as a coefficient and a node, which is the NUMBER 1 for a constant. */
Term polynomial_as_term(Graph *graph, NodeId polynomial);

/* A polynomial as 1 or -1 times the same with its first coefficient positive, so that a - b and
 * b - a share one node. */
Term polynomial_split_sign(Graph *graph, NodeId polynomial);

/* A polynomial as one rounded value: a constant, or a signed atom. */
Term polynomial_close(Graph *graph, NodeId polynomial);

/* The reverse: what an operator computes on, where no marker is needed. */
NodeId polynomial_open(Graph *graph, NodeId polynomial);

/* A number that folding has made too long to carry on with, rounded; any other as it is. */
Number number_kept_short(Job *job, Number number);

void monomial_start(Monomial *monomial, Number coefficient);

/* Multiplies by term^exponent. The term's node is an atom, a PRODUCT or the NUMBER 1. */
void monomial_multiply(Monomial *monomial, Term term, int32_t exponent);

Term monomial_finish(Monomial *monomial);

#endif
