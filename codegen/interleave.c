/* List scheduling, on top of an order that keeps few values alive.
 *
 * That order runs one chain of dependent steps at a time, and a processor looks only a few dozen
 * waiting instructions ahead. This pass plays the order on a model of the processor. Whenever the
 * next step would wait, it takes a later one that would not, as long as the values that are made
 * ahead of their turn fit the registers allowed. Nothing moves across a call or a branch's bound.
 * Each choice looks at a bounded number of steps, so the cost is linear.
 */
#include "codegen/order.h"

enum {
    TICKS = 4, /* to a cycle: one instruction starts in each */
    MOST_CANDIDATES = 8,
    FARTHEST_WORD = 16 /* of the ready set, past the first step that has not run */
};

static const uint8_t TICKS_BUSY[UNIT_COUNT] = {
    [UNIT_ADD] = 2, [UNIT_MULTIPLY] = 2, [UNIT_DIVIDE] = 16, [UNIT_OTHER] = 1, [UNIT_STORE] = 2};

/* A step, at its position in the given order. */
typedef struct Task {
    uint32_t ready_time;
    uint32_t first_user; /* in `users`; the next task's ends the list */
    uint32_t users_left;
    uint8_t operands_left;
    uint8_t unit;
    bool has_run;
    bool is_ahead; /* it ran before its turn, which has not come, and its value is alive */
} Task;

typedef struct Model {
    const Step *steps;
    const uint32_t *given;
    uint32_t *position; /* per step */
    Task *tasks;
    uint32_t *users;
    uint64_t *ready; /* a bit per position */
    uint32_t *result;
    uint32_t result_count;
    uint32_t now;
    uint32_t unit_free[UNIT_COUNT];
    uint32_t ahead;
    uint32_t most_ahead;
} Model;

static void mark_ready(Model *model, uint32_t position) {
    model->ready[position / 64] |= UINT64_C(1) << position % 64;
}

static void link_tasks(Arena *arena, Model *model, uint32_t count) {
    Task *tasks = model->tasks;
    for (uint32_t position = 0; position < count; position++) {
        const Step *step = &model->steps[model->given[position]];
        model->position[model->given[position]] = position;
        tasks[position].unit = step->unit;
        tasks[position].operands_left = step->arity;
        for (uint32_t i = 0; i < step->arity; i++) {
            tasks[model->position[step->operand[i]]].users_left++;
        }
    }
    uint32_t total = 0;
    for (uint32_t position = 0; position <= count; position++) {
        total += tasks[position].users_left;
        tasks[position].first_user = total;
    }
    model->users = arena_array(arena, uint32_t, total);
    for (uint32_t position = 0; position < count; position++) {
        const Step *step = &model->steps[model->given[position]];
        for (uint32_t i = 0; i < step->arity; i++) {
            model->users[--tasks[model->position[step->operand[i]]].first_user] = position;
        }
    }
}

static uint32_t start_time(const Model *model, const Task *task) {
    uint32_t free = model->unit_free[task->unit];
    return task->ready_time > free ? task->ready_time : free;
}

static void end_being_ahead(Model *model, Task *task) {
    model->ahead -= task->is_ahead;
    task->is_ahead = false;
}

static void run(Model *model, uint32_t position, bool is_early) {
    Task *task = &model->tasks[position];
    const Step *step = &model->steps[model->given[position]];
    model->result[model->result_count++] = model->given[position];
    model->ready[position / 64] &= ~(UINT64_C(1) << position % 64);
    task->has_run = true;
    uint32_t start = start_time(model, task);
    if (task->unit != UNIT_NONE) {
        start = start > model->now ? start : model->now;
        model->now = start + 1;
        model->unit_free[task->unit] = start + TICKS_BUSY[task->unit];
        task->is_ahead = is_early && task->users_left;
        model->ahead += task->is_ahead;
    }
    for (uint32_t i = 0; i < step->arity; i++) {
        Task *operand = &model->tasks[model->position[step->operand[i]]];
        if (--operand->users_left == 0) {
            end_being_ahead(model, operand);
        }
    }
    uint32_t done = start + step->latency * TICKS;
    for (uint32_t i = task->first_user; i < task[1].first_user; i++) {
        Task *user = &model->tasks[model->users[i]];
        user->ready_time = done > user->ready_time ? done : user->ready_time;
        if (--user->operands_left == 0) {
            mark_ready(model, model->users[i]);
        }
    }
}

static bool fits_registers(const Model *model, uint32_t position) {
    const Step *step = &model->steps[model->given[position]];
    if (model->ahead < model->most_ahead || step->unit == UNIT_NONE || step->unit == UNIT_STORE) {
        return true;
    }
    for (uint32_t i = 0; i < step->arity; i++) {
        const Task *operand = &model->tasks[model->position[step->operand[i]]];
        if (operand->users_left == 1 && model->steps[step->operand[i]].unit != UNIT_NONE) {
            return true;
        }
    }
    return false;
}

/* The first step from `next` on that can start now, or else the one that can start soonest. */
static uint32_t choose(const Model *model, uint32_t next, uint32_t end) {
    uint32_t best = next;
    uint32_t soonest = start_time(model, &model->tasks[next]);
    uint32_t seen = 0;
    for (uint32_t word = next / 64; word * 64 < end && word <= next / 64 + FARTHEST_WORD; word++) {
        for (uint64_t bits = model->ready[word]; bits; bits &= bits - 1) {
            uint32_t position = word * 64 + (uint32_t)__builtin_ctzll(bits);
            if (soonest <= model->now || position >= end || seen++ == MOST_CANDIDATES) {
                return best;
            }
            uint32_t start = start_time(model, &model->tasks[position]);
            if (start < soonest && fits_registers(model, position)) {
                best = position;
                soonest = start;
            }
        }
    }
    return best;
}

static void run_stretch(Model *model, uint32_t first, uint32_t end) {
    for (uint32_t position = first; position < end; position++) {
        const Step *step = &model->steps[model->given[position]];
        if (step->arity == 0 && step->unit == UNIT_NONE) {
            run(model, position, false);
        } else if (step->arity == 0) {
            mark_ready(model, position);
        }
    }
    for (uint32_t next = first; next < end; next++) {
        while (!model->tasks[next].has_run) {
            uint32_t chosen = choose(model, next, end);
            run(model, chosen, chosen != next);
        }
        end_being_ahead(model, &model->tasks[next]);
    }
}

void order_interleave(Arena *arena, const Step *steps, uint32_t count, uint32_t registers,
                      Order *order) {
    Arena *scratch = arena_new(arena_job(arena));
    Model model = {.steps = steps,
                   .given = arena_duplicate(scratch, order->steps, order->count, sizeof(uint32_t)),
                   .position = arena_array(scratch, uint32_t, count),
                   .tasks = arena_zeroed(scratch, Task, order->count + 1),
                   .ready = arena_zeroed(scratch, uint64_t, order->count / 64 + 1),
                   .result = order->steps,
                   .most_ahead = registers};
    link_tasks(scratch, &model, order->count);
    bool *is_bound = arena_zeroed(scratch, bool, order->count + 1);
    is_bound[order->invariant_count] = is_bound[order->count] = true;
    for (uint32_t i = 0; i < order->branch_count; i++) {
        is_bound[order->branches[i].first] = is_bound[order->branches[i].end] = true;
    }
    for (uint32_t first = 0, end = 1; end <= order->count; end++) {
        const Step *step = &steps[model.given[end - 1]];
        if (step->unit == UNIT_CALL || step->is_last) {
            run_stretch(&model, first, end - 1);
            first = end - 1;
        } else if (!is_bound[end]) {
            continue;
        }
        run_stretch(&model, first, end);
        first = end;
    }
    arena_free(scratch);
}
