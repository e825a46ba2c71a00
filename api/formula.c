/* Reading a formula, and giving it the slots that the options ask for. */
#include "api/pipeline.h"
#include "ir/derivative.h"
#include "parse/parse.h"

static uint32_t find_name(const Names *names, const char *name) {
    return names_find(names, name, strlen(name));
}

/* The list may name inputs that the formula lacks, so that several formulas can share one layout.
 */
static Graph *reorder_inputs(Graph *written, const fewop_options *options) {
    Job *job = written->job;
    Names chosen = {0};
    parse_name_list(job, options->from, "inputs", options->inputs, &chosen);
    Graph *reordered = graph_new_like(written);
    const uint32_t *uses = graph_count_uses(written, written->arena);
    NodeId *map = arena_ids(written->arena, written->nodes.count);
    for (NodeId id = 0; id < written->nodes.count; id++) {
        Node node = graph_node(written, id);
        if (!uses[id]) {
            continue;
        }
        if (node.op != OP_INPUT) {
            map[id] = graph_copy_node(reordered, written, id, map);
            continue;
        }
        const char *name = written->signature->inputs.list.items[node.operand[0]];
        uint32_t slot = find_name(&chosen, name);
        if (slot == NO_ID) {
            job_fail(job, FEWOP_BAD_INPUT,
                     "the formula reads '%s', which is not among the chosen inputs", name);
        }
        map[id] = graph_input(reordered, slot);
    }
    graph_copy_roots(reordered, written, map);
    reordered->signature->inputs = chosen;
    graph_free(written);
    return reordered;
}

static IdArray find_slots(const Graph *written, const fewop_options *options, const char *option,
                          const char *list) {
    Job *job = written->job;
    Names names = {0};
    IdArray slots = {0};
    parse_name_list(job, options->from, option, list, &names);
    for (uint32_t i = 0; i < names.list.count; i++) {
        uint32_t slot = find_name(&written->signature->inputs, names.list.items[i]);
        if (slot == NO_ID) {
            job_fail(job, FEWOP_BAD_INPUT, "%s: '%s' is not an input of the formula", option,
                     names.list.items[i]);
        }
        array_push(job->arena, &slots, slot);
    }
    return slots;
}

static void mark_parameters(Graph *written, const fewop_options *options) {
    Signature *signature = written->signature;
    IdArray slots = find_slots(written, options, "parameters", options->parameters);
    bool *is_parameter = arena_zeroed(written->job->arena, bool, signature->inputs.list.count);
    for (uint32_t i = 0; i < slots.count; i++) {
        is_parameter[slots.items[i]] = true;
    }
    signature->is_parameter = slots.count ? is_parameter : NULL;
}

Graph *formula_read(Job *job, const char *text, size_t length, const fewop_options *options,
                    const HostFunction *functions, size_t function_count) {
    if (!text && length) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the text is NULL");
    }
    ParseOptions parse_options = {.dialect = options->from,
                                  .outputs = options->outputs,
                                  .functions = functions,
                                  .function_count = function_count,
                                  .constants = options->constants,
                                  .constant_count = options->constant_count};
    Graph *written = parse_formula(job, text ? text : "", length, &parse_options);
    if (options->inputs) {
        written = reorder_inputs(written, options);
    }
    if (options->parameters) {
        mark_parameters(written, options);
    }
    if (options->jacobian) {
        IdArray slots = find_slots(written, options, "jacobian", options->jacobian);
        derivative_add_jacobian(written, slots.items, slots.count);
    }
    return written;
}
