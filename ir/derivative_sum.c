#include "ir/derivative_sum.h"

static Fork new_fork(Guard parent, NodeId condition) {
    return (Fork){parent, condition, {condition, NO_NODE}, {DERIVATIVE_ZERO, DERIVATIVE_ZERO}};
}

Summation summation_new(Graph *graph, Arena *arena) {
    Summation sum = {.graph = graph, .arena = arena};
    array_push(arena, &sum.forks, new_fork(GUARD_ALWAYS, NO_NODE));
    return sum;
}

static Fork *fork_of(const Summation *sum, Guard guard) {
    return &sum->forks.items[guard / 2];
}

static Derivative *share_of(const Summation *sum, Guard guard) {
    return &fork_of(sum, guard)->pending[guard % 2];
}

static NodeId condition_of(const Summation *sum, Guard guard) {
    return fork_of(sum, guard)->holds[guard % 2];
}

Guard summation_guard(Summation *sum, Guard parent, NodeId condition, bool opposite) {
    if (fork_of(sum, parent)->condition == condition && parent % 2 == opposite) {
        return parent;
    }
    uint64_t hash = hash_mix(parent, condition);
    IdProbe probe = id_table_probe(&sum->table, hash);
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        if (sum->forks.items[id].parent == parent && sum->forks.items[id].condition == condition) {
            return 2 * id + opposite;
        }
    }
    Fork fork = new_fork(parent, condition);
    fork.holds[1] = graph_unary(sum->graph, OP_NOT, condition);
    for (int side = 0; side < 2 && parent != GUARD_ALWAYS; side++) {
        fork.holds[side] =
            graph_binary(sum->graph, OP_AND, condition_of(sum, parent), fork.holds[side]);
    }
    id_table_insert(sum->arena, &sum->table, hash, sum->forks.count);
    array_push(sum->arena, &sum->forks, fork);
    return 2 * (sum->forks.count - 1) + opposite;
}

/* Both under one guard. */
static Derivative add_alike(Graph *graph, Derivative a, Derivative b) {
    if (a.value == NO_NODE) {
        return b;
    }
    Operator op = a.negative == b.negative ? OP_ADD : OP_SUBTRACT;
    a.value = graph_binary(graph, op, a.value, b.value);
    return a;
}

void summation_add(Summation *sum, Derivative term) {
    Derivative *share = share_of(sum, term.guard);
    if (share->value == NO_NODE) {
        array_push(sum->arena, &sum->pending, term.guard);
    }
    *share = add_alike(sum->graph, *share, term);
}

static Derivative take_share(const Summation *sum, Guard guard) {
    Derivative share = *share_of(sum, guard);
    *share_of(sum, guard) = DERIVATIVE_ZERO;
    return share;
}

static NodeId negated(Graph *graph, NodeId value) {
    return graph_unary(graph, OP_NEGATE, derivative_closed(graph, value));
}

/* Where both sides of a fork have a share, one SELECT makes them a share of its parent. */
static void join_sides(Summation *sum, Guard guard) {
    const Fork *fork = fork_of(sum, guard);
    if (fork->pending[0].value == NO_NODE || fork->pending[1].value == NO_NODE) {
        return;
    }
    Derivative holds = take_share(sum, guard & ~1U);
    Derivative fails = take_share(sum, guard | 1U);
    NodeId other =
        holds.negative == fails.negative ? fails.value : negated(sum->graph, fails.value);
    NodeId chosen = holds.value == other
                        ? other
                        : graph_ternary(sum->graph, OP_SELECT, fork->condition, holds.value, other);
    summation_add(sum, (Derivative){chosen, fork->parent, holds.negative});
}

static Derivative apply_guard(const Summation *sum, Derivative term) {
    if (term.guard == GUARD_ALWAYS) {
        return term;
    }
    const Fork *fork = fork_of(sum, term.guard);
    NodeId zero = graph_number(sum->graph, NUMBER_ZERO);
    bool is_bare_opposite = fork->parent == GUARD_ALWAYS && term.guard % 2;
    term.value =
        is_bare_opposite
            ? graph_ternary(sum->graph, OP_SELECT, fork->condition, zero, term.value)
            : graph_ternary(sum->graph, OP_SELECT, condition_of(sum, term.guard), term.value, zero);
    term.guard = GUARD_ALWAYS;
    return term;
}

/* The guard that holds where either does. */
static Guard either(Summation *sum, Guard a, Guard b) {
    if (a == GUARD_ALWAYS || fork_of(sum, b)->parent == a) {
        return a;
    }
    if (b == GUARD_ALWAYS || fork_of(sum, a)->parent == b) {
        return b;
    }
    NodeId condition = graph_binary(sum->graph, OP_OR, condition_of(sum, a), condition_of(sum, b));
    return summation_guard(sum, GUARD_ALWAYS, condition, false);
}

Derivative summation_take(Summation *sum) {
    for (uint32_t i = 0; i < sum->pending.count; i++) {
        join_sides(sum, sum->pending.items[i]);
    }
    Derivative total = DERIVATIVE_ZERO;
    bool is_zero_outside = false; /* whether the total's guard has been applied */
    for (uint32_t i = 0; i < sum->pending.count; i++) {
        Derivative share = take_share(sum, sum->pending.items[i]);
        if (share.value == NO_NODE) {
            continue;
        }
        if (total.value == NO_NODE) {
            total = share;
            continue;
        }
        Guard guard = either(sum, total.guard, share.guard);
        total = is_zero_outside ? total : apply_guard(sum, total);
        total = add_alike(sum->graph, total, apply_guard(sum, share));
        total.guard = guard;
        is_zero_outside = true;
    }
    sum->pending.count = 0;
    return total;
}

NodeId summation_settle(Summation *sum, Derivative derivative) {
    if (derivative.value == NO_NODE) {
        return graph_number(sum->graph, NUMBER_ZERO);
    }
    if (derivative.negative) {
        derivative.value = negated(sum->graph, derivative.value);
    }
    return apply_guard(sum, derivative).value;
}
