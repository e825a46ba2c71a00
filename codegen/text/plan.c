#include "codegen/text/plan.h"

#include <math.h>

enum {
    WIDEST_STATEMENT = 80, /* in characters, roughly */
    VARIABLE_WIDTH = 4,
    SMALL_BRANCH = 8 /* instructions that a lazy SELECT can hold without an `if` */
};

typedef struct Planner {
    Plan *plan;
    const Tape *tape;
    const Naming *naming;
    const Language *language;
    Arena *arena;
    IdArray operands;
    uint32_t *region_end; /* per instruction, the end of the branch or segment around it */
} Planner;

uint32_t plan_operands(Arena *arena, const Tape *tape, uint32_t instruction, IdArray *operands) {
    Node node = tape->instructions[instruction];
    operands->count = 0;
    if (node.op != OP_CALL && node.op != OP_EFFECT) {
        array_reserve(arena, operands, COUNT_OF(node.operand));
        memcpy(operands->items, node.operand, sizeof node.operand);
        operands->count = is_call_link(node.op) ? 0 : OPERATOR_FACTS[node.op].arity;
        return NO_ID;
    }
    Node link = tape->instructions[node.operand[0]];
    for (; link.op == OP_ARGUMENT; link = tape->instructions[link.operand[0]]) {
        array_push(arena, operands, link.operand[1]);
    }
    for (uint32_t i = 0, j = operands->count; i + 1 < j--; i++) {
        uint32_t first = operands->items[i];
        operands->items[i] = operands->items[j];
        operands->items[j] = first;
    }
    if (node.op == OP_EFFECT) {
        array_push(arena, operands, node.operand[1]);
    }
    return link.operand[0];
}

static void add_use(Value *value, uint32_t user) {
    value->uses++;
    value->last_use = user > value->last_use ? user : value->last_use;
}

static void mark_term(Planner *planner, uint32_t term, bool is_addend_of_fma) {
    const Node *instructions = planner->tape->instructions;
    if (instructions[term].op == OP_NEGATE) {
        term = instructions[term].operand[0];
    }
    Operator op = instructions[term].op;
    Value *value = &planner->plan->values[term];
    value->summed |= is_addend_of_fma ? SUMMED_AS_ADDEND : SUMMED_AS_TERM;
    if (!is_addend_of_fma) {
        planner->plan->has_rounded_product |= op == OP_MULTIPLY;
        value->needs_variable |=
            planner->language->names_rounded_terms && (op == OP_MULTIPLY || op == OP_DIVIDE);
    }
}

/* A bit per operand that the spelling wants as a variable. */
static uint8_t variable_operands(const char *template) {
    uint8_t mask = 0;
    for (const char *at = template; at && (at = strstr(at, "$v")); at += 2) {
        mask |= (uint8_t)(1 << (at[2] - '1'));
    }
    return mask;
}

static void count_uses(Planner *planner) {
    const Tape *tape = planner->tape;
    Value *values = planner->plan->values;
    uint8_t wants_variable[OPERATOR_COUNT];
    for (int op = 0; op < OPERATOR_COUNT; op++) {
        wants_variable[op] = variable_operands(planner->language->spellings[op].text);
    }
    for (uint32_t i = 0; i < tape->count; i++) {
        Node node = tape->instructions[i];
        values[i] = (Value){.first_output = NO_ID, .needs_variable = node.op == OP_EFFECT};
        bool is_call = plan_operands(planner->arena, tape, i, &planner->operands) != NO_ID;
        for (uint32_t k = 0; k < planner->operands.count; k++) {
            Value *operand = &values[planner->operands.items[k]];
            add_use(operand, i);
            operand->needs_variable |= !is_call && wants_variable[node.op] >> k & 1;
        }
        if (node.op == OP_ADD || node.op == OP_SUBTRACT) {
            mark_term(planner, node.operand[0], false);
            mark_term(planner, node.operand[1], false);
        } else if (node.op != OP_FMA && operator_has(node.op, TRAIT_FUSED)) {
            mark_term(planner, node.operand[2], true);
        }
    }
    for (uint32_t i = 0; planner->plan->request.is_guarded && i < tape->window.count; i++) {
        Value *value = &values[tape->window.watched[i]];
        value->is_watched = value->needs_variable = true;
    }
}

/* Each segment ends outside all branches, unless a branch is too long to be kept. */
static void cut_segments(Planner *planner, uint32_t first, uint32_t end) {
    Plan *plan = planner->plan;
    const Tape *tape = planner->tape;
    uint32_t largest = plan->request.largest_part;
    uint32_t parts = largest && end - first > 2 * largest ? (end - first - 1) / largest + 1 : 1;
    uint32_t branch = 0;
    for (uint32_t part = 1; part < parts; part++) {
        uint32_t cut = first + (uint32_t)((uint64_t)(end - first) * part / parts);
        for (; branch < tape->branch_count && tape->branches[branch].first < cut; branch++) {
            Branch around = tape->branches[branch];
            if (around.end > cut && around.end - around.first < largest / 2) {
                cut = around.first;
            }
        }
        array_push(planner->arena, &plan->segment_ends, cut);
    }
    array_push(planner->arena, &plan->segment_ends, end);
}

static bool fits_in_select(const Planner *planner, Branch branch) {
    if (!planner->language->selects_lazily || branch.end - branch.first > SMALL_BRANCH) {
        return false;
    }
    for (uint32_t i = branch.first; i < branch.end; i++) {
        const Value *value = &planner->plan->values[i];
        if (node_arity(planner->tape->instructions[i]) &&
            (value->uses > 1 || value->needs_variable)) {
            return false;
        }
    }
    return true;
}

static void find_regions(Planner *planner) {
    Plan *plan = planner->plan;
    const Tape *tape = planner->tape;
    IdArray ends = {0};
    uint32_t segment = 0;
    uint32_t next = 0;
    for (uint32_t i = 0; i < tape->count; i++) {
        while (ends.count && array_last(&ends) <= i) {
            ends.count--;
        }
        if (!ends.count) {
            array_push(planner->arena, &ends, plan->segment_ends.items[segment++]);
        }
        for (; next < tape->branch_count && tape->branches[next].first == i; next++) {
            Branch branch = tape->branches[next];
            if (planner->language->skips_branches && branch.end > i &&
                branch.end <= array_last(&ends) && !fits_in_select(planner, branch)) {
                array_push(planner->arena, &plan->branches, branch);
                array_push(planner->arena, &ends, branch.end);
                add_use(&plan->values[branch.condition], i);
            }
        }
        planner->region_end[i] = array_last(&ends);
    }
}

/* The first late output is assigned while all inputs are intact, so it needs no variable. */
static void link_outputs(Planner *planner) {
    Plan *plan = planner->plan;
    uint32_t count = planner->tape->signature->outputs.list.count;
    const bool *is_late = plan->request.is_late;
    plan->next_output = arena_array(planner->arena, uint32_t, count);
    for (uint32_t slot = count; slot-- > 0;) {
        Value *value = &plan->values[planner->tape->outputs[slot]];
        plan->next_output[slot] = value->first_output;
        value->first_output = slot;
    }
    bool has_seen_late = false;
    for (uint32_t slot = 0; slot < count; slot++) {
        uint32_t instruction = planner->tape->outputs[slot];
        Value *value = &plan->values[instruction];
        bool is_first_late = is_late && is_late[slot] && !has_seen_late;
        has_seen_late |= is_first_late;
        value->uses++;
        value->needs_variable |=
            !is_first_late && planner->tape->instructions[instruction].op != OP_CONSTANT;
    }
}

static Home choose_home(const Planner *planner, uint32_t instruction, uint32_t segment) {
    const Plan *plan = planner->plan;
    const Value *value = &plan->values[instruction];
    Operator op = planner->tape->instructions[instruction].op;
    if (op == OP_INPUT || is_call_link(op) || (op == OP_CONSTANT && !value->needs_variable)) {
        return HOME_INLINE;
    }
    uint32_t segment_end = plan->segment_ends.items[segment];
    bool is_output = value->first_output != NO_ID;
    if (value->last_use >= segment_end || (is_output && segment < plan->preparing_segments)) {
        return HOME_SLOT;
    }
    uint32_t region_end = planner->region_end[instruction];
    bool is_in_branch = region_end < segment_end;
    if (value->last_use >= region_end || (is_in_branch && (is_output || value->is_watched))) {
        return HOME_OUTER_VARIABLE;
    }
    return value->uses == 1 && !value->needs_variable ? HOME_INLINE : HOME_VARIABLE;
}

static uint32_t own_width(const Planner *planner, Node node) {
    enum { SHORT_LITERAL = 3, LONG_LITERAL = 18, INFIX = 3, CALL = 8 };
    if (node.op == OP_INPUT) {
        return planner->naming->inputs[node.operand[0]].length;
    }
    if (node.op == OP_CONSTANT) {
        double scaled = node_constant(node) * 100;
        return scaled == rint(scaled) ? SHORT_LITERAL : LONG_LITERAL;
    }
    const Spelling *spelling = &planner->language->spellings[node.op];
    return spelling->level == LEVEL_ATOM ? CALL : INFIX * (node_arity(node) > 2 ? 2 : 1);
}

/* While an expression is too wide, its widest operand gets a variable. */
static void limit_width(Planner *planner, uint32_t instruction, uint32_t *widths) {
    Value *values = planner->plan->values;
    const Node *instructions = planner->tape->instructions;
    plan_operands(planner->arena, planner->tape, instruction, &planner->operands);
    for (int round = 0;; round++) {
        uint32_t width = own_width(planner, instructions[instruction]);
        uint32_t widest = NO_ID;
        for (uint32_t k = 0; k < planner->operands.count; k++) {
            uint32_t operand = planner->operands.items[k];
            bool is_inline = values[operand].home == HOME_INLINE;
            bool can_move = is_inline && node_arity(instructions[operand]);
            if (can_move && round >= 3) {
                values[operand].home = HOME_VARIABLE; /* a call of many arguments */
            } else if (can_move && (widest == NO_ID || widths[operand] > widths[widest])) {
                widest = operand;
            }
            width += is_inline ? widths[operand] : VARIABLE_WIDTH;
        }
        widths[instruction] = width;
        if (width <= WIDEST_STATEMENT || widest == NO_ID) {
            return;
        }
        values[widest].home = HOME_VARIABLE;
    }
}

/* An inline value is computed in its reader's statement, so its operands live until then. */
static void extend_lives(Planner *planner) {
    Value *values = planner->plan->values;
    for (uint32_t i = planner->tape->count; i-- > 0;) {
        if (values[i].first_output != NO_ID) {
            values[i].last_use = planner->tape->count;
        }
        if (values[i].home != HOME_INLINE) {
            continue;
        }
        plan_operands(planner->arena, planner->tape, i, &planner->operands);
        for (uint32_t k = 0; k < planner->operands.count; k++) {
            Value *operand = &values[planner->operands.items[k]];
            if (operand->last_use < values[i].last_use) {
                operand->last_use = values[i].last_use;
            }
        }
    }
}

/* A slot is free again after the segment that last reads it. Prepared slots never are. */
static void assign_slots(Planner *planner) {
    Plan *plan = planner->plan;
    IdArray free_slots = {0};
    uint32_t *expiring = arena_ids(planner->arena, planner->tape->count);
    uint32_t *next_expiring = arena_array(planner->arena, uint32_t, planner->tape->count);
    plan->slot_count = plan->request.is_guarded;
    uint32_t first = 0;
    for (uint32_t segment = 0; segment < plan->segment_ends.count; segment++) {
        if (segment == plan->preparing_segments) {
            plan->prepared_count = plan->slot_count;
            plan->slot_count += planner->tape->signature->outputs.list.count;
        }
        uint32_t end = plan->segment_ends.items[segment];
        for (uint32_t i = first; i < end; i++) {
            Value *value = &plan->values[i];
            if (value->home != HOME_SLOT) {
                continue;
            }
            value->slot = free_slots.count ? array_pop(&free_slots) : plan->slot_count++;
            if (segment >= plan->preparing_segments) {
                next_expiring[i] = expiring[value->last_use];
                expiring[value->last_use] = i;
            }
        }
        for (; first < end; first++) {
            for (uint32_t i = expiring[first]; i != NO_ID; i = next_expiring[i]) {
                array_push(planner->arena, &free_slots, plan->values[i].slot);
            }
        }
    }
}

Plan *plan_tape(const Naming *naming, const Tape *tape, const PlanRequest *request) {
    Arena *arena = naming->writer->arena;
    Plan *plan = arena_array(arena, Plan, 1);
    *plan =
        (Plan){.tape = tape, .request = *request, .values = arena_array(arena, Value, tape->count)};
    Planner planner = {.plan = plan,
                       .tape = tape,
                       .naming = naming,
                       .language = naming->writer->language,
                       .arena = arena,
                       .region_end = arena_array(arena, uint32_t, tape->count)};
    count_uses(&planner);
    link_outputs(&planner);
    uint32_t prepared_end = request->prepares ? tape->invariant_count : 0;
    if (prepared_end) {
        cut_segments(&planner, 0, prepared_end);
        plan->preparing_segments = plan->segment_ends.count;
    }
    cut_segments(&planner, prepared_end, tape->count);
    find_regions(&planner);

    uint32_t *widths = arena_array(arena, uint32_t, tape->count);
    for (uint32_t i = 0, segment = 0; i < tape->count; i++) {
        segment += i == plan->segment_ends.items[segment];
        plan->values[i].home = choose_home(&planner, i, segment);
        limit_width(&planner, i, widths);
    }
    if (plan->segment_ends.count > 1 || request->prepares) {
        assign_slots(&planner);
    }
    if (planner.language->reuses_variables) {
        extend_lives(&planner);
    }
    return plan;
}
