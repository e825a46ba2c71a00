/* A flat sum under construction. It takes its terms in written order. */
#ifndef FEWOP_NORMALIZE_SUM_H
#define FEWOP_NORMALIZE_SUM_H

#include "normalize/normalize.h"
#include "normalize/polynomial.h"

/* The like terms of one monomial. */
typedef struct LikeTerms {
    Term total;
    double smallest; /* of the written coefficients' sizes */
    double largest;
    bool all_small_integers;
} LikeTerms;

typedef struct Sum {
    Graph *graph;
    Arena *arena;
    const Settings *settings;
    FactorTest *factors_whole;

    ARRAY(LikeTerms) collected;
    TermArray terms;
    TermArray spare;
    IdArray place;             /* per node of the graph, its index in `collected`, or NO_ID */
    ARRAY(bool) is_polynomial; /* per node of the graph, as far as it was needed */
} Sum;

void sum_add(Sum *sum, Term term);

/* The polynomial, with what must keep its order closed into atoms. Leaves the sum empty. */
NodeId sum_finish(Sum *sum);

#endif
