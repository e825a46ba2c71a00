/* From a graph to steps. */
#ifndef FEWOP_CODEGEN_X86_LOWER_H
#define FEWOP_CODEGEN_X86_LOWER_H

#include "codegen/x86/builder.h"

/* With at most so many outputs, scalar code stores them last, so that they may overlap the inputs.
 */
enum { FEW_OUTPUTS = 8 };

void lower_scalar(Builder *builder, const Program *program);
void lower_packed(Builder *builder, const Graph *graph, const bool *is_invariant);

/* Any operator with TRAIT_VALUE, at the builder's width. */
Value lower_operator(Builder *builder, Operator op, const Value *operands);

/* A pure call with NO_ID for `condition` and `earlier`, else an effect. */
Value lower_host_call(Builder *builder, const HostFunction *host, const Value *arguments,
                      Value condition, Value earlier);

/* Library functions as steps of their own, on a tier with FMA. */
bool function_is_expanded(Operator op);
Value function_expand(Builder *builder, Operator op, const Value *operands);

/* The test of the window, for watched vectors and inputs. Start from {0} with the exponent. */
typedef struct Guard {
    int exponent;
    bool skips_largest; /* for vectors, where overflow is found otherwise */
    Value largest[WIDTH_COUNT];
    Value smallest[WIDTH_COUNT];
    bool is_used[WIDTH_COUNT];
} Guard;

/* `lanes` has a bit for each lane that is watched. */
void guard_watch_vector(Builder *builder, Guard *guard, Value vector, uint32_t lanes);
void guard_watch_inputs(Builder *builder, Guard *guard, const bool *is_watched, uint32_t count);
void guard_finish(Builder *builder, Guard *guard);

#endif
