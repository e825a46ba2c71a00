/* The cost model, after EOLE (Zory and Coelho). With w an operation's latency and d its depth in
 * cycles below the result: work W is the sum of w, the critical path C is the largest d, and the
 * weighted depth G is the sum of w*d over W. Latencies are those of the operator table. */
#ifndef FEWOP_IR_COST_H
#define FEWOP_IR_COST_H

#include "ir/graph.h"
#include "ir/settings.h"

/* The live nodes of a machine-form graph. */
fewop_cost cost_measure(const Graph *machine);

/* A written graph as it stands in the text: only named values are shared. */
fewop_cost cost_measure_written(const Graph *written);

/* What settings->goal minimizes, for a machine-form graph before or after the fma stage: cycles
 * for `speed` and `latency`, operations for `ops`. The other measures break ties in the fraction.
 */
double cost_score(const Graph *machine, const Settings *settings);

#endif
