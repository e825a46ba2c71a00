/* A kernel in, the bytes of api/saved.h out. */
#include "api/kernel.h"
#include "api/saved.h"

static void write_count(Buffer *out, uint64_t count) {
    for (; count >= 0x80; count >>= 7) {
        buffer_byte(out, (char)(count | 0x80));
    }
    buffer_byte(out, (char)count);
}

static void write_word(Buffer *out, uint64_t word) {
    for (int i = 0; i < SAVED_WORD; i++) {
        buffer_byte(out, (char)(word >> 8 * i));
    }
}

static void write_real(Buffer *out, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    write_word(out, bits);
}

static void write_string(Buffer *out, const char *text) {
    write_count(out, strlen(text));
    buffer_text(out, text);
}

static void write_settings(Buffer *out, const fewop_kernel *kernel) {
    const Settings *settings = &kernel->settings;
    write_count(out, settings->type);
    write_count(out, settings->math);
    write_count(out, settings->goal);
    write_count(out, settings->effort);
    write_count(out, kernel->may_fuse);
    write_count(out, settings->fma);
}

static void write_cost(Buffer *out, const fewop_cost *cost) {
    write_count(out, cost->operations);
    write_count(out, cost->instructions);
    write_count(out, cost->fmas);
    write_real(out, cost->work);
    write_real(out, cost->critical_path);
    write_real(out, cost->weighted_depth);
}

static void write_signature(Buffer *out, const Signature *signature) {
    write_count(out, signature->inputs.list.count);
    for (uint32_t i = 0; i < signature->inputs.list.count; i++) {
        write_string(out, signature->inputs.list.items[i]);
        write_count(out, signature_is_parameter(signature, i));
    }
    write_count(out, signature->outputs.list.count);
    for (uint32_t i = 0; i < signature->outputs.list.count; i++) {
        write_string(out, signature->outputs.list.items[i]);
    }
    write_count(out, signature->functions.count);
    for (uint32_t i = 0; i < signature->functions.count; i++) {
        const HostFunction *function = &signature->functions.items[i];
        write_string(out, function->name);
        write_count(out, function->pure);
        write_count(out, function->arity + 1);
        for (uint32_t k = 0; k <= function->arity; k++) {
            buffer_byte(out, saved_type_letter(function, k));
        }
    }
}

static void mark_operators(const Graph *graph, uint32_t *is_used) {
    for (NodeId id = 0; graph && id < graph->nodes.count; id++) {
        is_used[graph_op(graph, id)] = true;
    }
}

/* Operators go by name, so that the table of them can change. Fills `codes` with their indices. */
static void write_operators(Buffer *out, const Program *program, uint32_t *codes) {
    mark_operators(program->optimized, codes);
    mark_operators(program->fallback, codes);
    uint32_t count = 0;
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        codes[op] = codes[op] ? count++ : NO_ID;
    }
    write_count(out, count);
    for (Operator op = 0; op < OPERATOR_COUNT; op++) {
        if (codes[op] != NO_ID) {
            write_string(out, OPERATOR_FACTS[op].name);
        }
    }
}

static void write_graph(Buffer *out, const Graph *graph, const uint32_t *codes) {
    write_count(out, graph->nodes.count);
    for (NodeId id = 0; id < graph->nodes.count; id++) {
        Node node = graph_node(graph, id);
        write_count(out, codes[node.op]);
        if (node.op == OP_CONSTANT) {
            write_real(out, node_constant(node));
        } else if (node.op == OP_INPUT || node.op == OP_FUNCTION) {
            write_count(out, node.operand[0]);
        }
        for (uint32_t i = 0; i < node_arity(node); i++) {
            write_count(out, id - node.operand[i]);
        }
    }
    for (uint32_t i = 0; i < graph->outputs.count; i++) {
        write_count(out, graph->outputs.items[i]);
    }
    write_count(out, graph->last_effect == NO_NODE ? 0 : graph->last_effect + 1);
}

static void write_program(Buffer *out, const Program *program) {
    uint32_t codes[OPERATOR_COUNT] = {0};
    write_operators(out, program, codes);
    write_graph(out, program->optimized, codes);
    write_count(out, program->fallback != NULL);
    if (program->fallback) {
        const Window *window = &program->window;
        write_count(out, window->exponent > 0 ? window->exponent : 0);
        write_count(out, window->shows_in_outputs);
        write_count(out, window->count);
        for (uint32_t i = 0; i < window->count; i++) {
            write_count(out, window->watched[i]);
        }
        write_graph(out, program->fallback, codes);
    }
}

typedef struct Saving {
    const fewop_kernel *kernel;
    fewop_text *saved;
} Saving;

static void save(Job *job, void *context) {
    const Saving *call = context;
    const fewop_kernel *kernel = call->kernel;
    Buffer out = {.arena = job->arena};
    buffer_text(&out, SAVED_MAGIC);
    write_count(&out, SAVED_VERSION);
    write_settings(&out, kernel);
    write_cost(&out, &kernel->statistics.before);
    write_signature(&out, &kernel->signature);
    write_program(&out, &kernel->program);
    write_word(&out, saved_checksum(out.items, out.count));
    *call->saved = buffer_export(&out);
}

fewop_status fewop_save(const fewop_kernel *kernel, fewop_text *saved, fewop_error *error) {
    if (saved) {
        *saved = (fewop_text){0};
    }
    if (!kernel || !saved) {
        return argument_error(error, "the kernel, or the place for its bytes, is NULL");
    }
    return job_run(save, &(Saving){kernel, saved}, error);
}
