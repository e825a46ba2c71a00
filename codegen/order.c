/* Orders steps for few live values, in linear time.
 *
 * A depth-first walk from the roots takes the operand that needs the most registers first (Sethi
 * and Ullman, 1970), which is optimal for trees. Calls count as needing all registers, so they run
 * while little is alive. In a graph with sharing, a step that is the last user of a value runs as
 * soon as it can, since it makes nothing worse.
 */
#include "codegen/order.h"

enum { NEED_OF_CALL = 64 };

typedef struct Progress {
    uint32_t need;
    uint32_t users_left;
    uint32_t users; /* those left, combined by exclusive or: the last one's id, when it is alone */
    bool is_placed;
} Progress;

typedef struct Walk {
    const Step *steps;
    Progress *progress;
    uint32_t *stack;
    uint32_t *freeing; /* steps that may have become their operand's last user */
    Order order;
} Walk;

static bool is_repeated_operand(const Step *step, uint32_t index) {
    for (uint32_t i = 0; i < index; i++) {
        if (step->operand[i] == step->operand[index]) {
            return true;
        }
    }
    return false;
}

static void count_users(Walk *walk, uint32_t count, const IdArray *roots) {
    Progress *progress = walk->progress;
    for (uint32_t i = 0; i < roots->count; i++) {
        progress[roots->items[i]].users_left += 2; /* so that it never has a last user */
    }
    for (uint32_t id = count; id-- > 0;) {
        const Step *step = &walk->steps[id];
        for (uint32_t i = 0; progress[id].users_left && i < step->arity; i++) {
            if (!is_repeated_operand(step, i)) {
                progress[step->operand[i]].users_left++;
                progress[step->operand[i]].users ^= id;
            }
        }
    }
}

static void measure_needs(Walk *walk, uint32_t count) {
    for (uint32_t id = 0; id < count; id++) {
        const Step *step = &walk->steps[id];
        uint32_t most = 0;
        uint32_t second = 0;
        for (uint32_t i = 0; i < step->arity; i++) {
            uint32_t need = walk->progress[step->operand[i]].need;
            uint32_t lesser = need < most ? need : most;
            second = lesser > second ? lesser : second;
            most = need > most ? need : most;
        }
        uint32_t need = most > second ? most : most + 1;
        if (step->unit == UNIT_CALL && need < NEED_OF_CALL) {
            need = NEED_OF_CALL;
        }
        walk->progress[id].need = step->arity ? need : 0;
    }
}

/* NO_ID when all are placed, but for leaves. */
static uint32_t neediest_operand(const Walk *walk, const Step *step) {
    uint32_t best = NO_ID;
    uint32_t most = 1;
    for (uint32_t i = 0; i < step->arity; i++) {
        const Progress *operand = &walk->progress[step->operand[i]];
        if (!operand->is_placed && operand->need >= most) {
            best = step->operand[i];
            most = operand->need;
        }
    }
    return best;
}

static void append(Walk *walk, uint32_t id) {
    if (!walk->progress[id].is_placed) {
        walk->progress[id].is_placed = true;
        walk->order.steps[walk->order.count++] = id;
    }
}

static bool may_run_early(const Walk *walk, uint32_t id, bool is_invariant) {
    const Step *step = &walk->steps[id];
    return !walk->progress[id].is_placed && step->is_invariant == is_invariant && !step->is_last &&
           step->unit != UNIT_CALL && neediest_operand(walk, step) == NO_ID;
}

/* Places a step whose operands are ready, and the steps that then free a register. */
static void place(Walk *walk, uint32_t first) {
    uint32_t pending = 0;
    for (uint32_t id = first; id != NO_ID;) {
        const Step *step = &walk->steps[id];
        for (uint32_t i = 0; i < step->arity; i++) {
            Progress *operand = &walk->progress[step->operand[i]];
            append(walk, step->operand[i]);
            if (!is_repeated_operand(step, i)) {
                operand->users ^= id;
                if (--operand->users_left == 1 && operand->need) {
                    walk->freeing[pending++] = operand->users;
                }
            }
        }
        append(walk, id);
        if (walk->progress[id].users_left == 1) {
            walk->freeing[pending++] = walk->progress[id].users;
        }
        id = NO_ID;
        while (pending && id == NO_ID) {
            uint32_t user = walk->freeing[--pending];
            id = may_run_early(walk, user, step->is_invariant) ? user : NO_ID;
        }
    }
}

static void visit(Walk *walk, uint32_t root) {
    uint32_t depth = 0;
    walk->stack[depth++] = root;
    while (depth) {
        uint32_t id = walk->stack[depth - 1];
        uint32_t operand = neediest_operand(walk, &walk->steps[id]);
        if (operand != NO_ID) {
            walk->stack[depth++] = operand;
            continue;
        }
        depth--;
        if (!walk->progress[id].is_placed) {
            place(walk, id);
        }
    }
}

Order order_by_need(Arena *arena, const Step *steps, uint32_t count, const IdArray *roots) {
    Walk walk = {.steps = steps,
                 .progress = arena_zeroed(arena, Progress, count),
                 .stack = arena_array(arena, uint32_t, count),
                 .freeing = arena_array(arena, uint32_t, count),
                 .order.steps = arena_array(arena, uint32_t, count)};
    count_users(&walk, count, roots);
    measure_needs(&walk, count);
    for (uint32_t id = count; id-- > 0;) {
        if (steps[id].is_invariant && walk.progress[id].users_left) {
            visit(&walk, id);
        }
    }
    walk.order.invariant_count = walk.order.count;
    for (uint32_t i = 0; i < roots->count; i++) {
        const Step *root = &steps[roots->items[i]];
        for (uint32_t k = 0; root->is_last && k < root->arity; k++) {
            visit(&walk, root->operand[k]);
        }
        if (!root->is_last) {
            visit(&walk, roots->items[i]);
        }
    }
    for (uint32_t i = 0; i < roots->count; i++) {
        append(&walk, roots->items[i]);
    }
    arena_release(arena, walk.progress, count, sizeof *walk.progress);
    arena_release(arena, walk.stack, count, sizeof *walk.stack);
    arena_release(arena, walk.freeing, count, sizeof *walk.freeing);
    return walk.order;
}
