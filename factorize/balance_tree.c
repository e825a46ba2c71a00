/* Trees for sums and products, earliest operands first.
 *
 * Joining the two earliest operands, as in Huffman's code, gives the earliest result, and puts the
 * heaviest work nearest the root, which lowers the weighted depth. A sum also knows of fusion: a
 * product joins a running sum in one instruction, so all products in one chain take the fewest
 * instructions, and each further chain costs one more and shortens the path.
 *
 * Cost: n log n per list and number of chains tried. Source: Zory and Coelho; Baer and Bovet. */
#include "factorize/balance_tree.h"

#include "support/sort.h"

#define BEFORE_ALL_ROWS (-((int64_t)1 << 40))

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t latency(Operator op) {
    return OPERATOR_FACTS[op].latency;
}

int64_t trees_ready(Trees *trees, NodeId id) {
    const Graph *machine = trees->machine;
    while (trees->ready.count <= id) {
        Node node = graph_node(machine, trees->ready.count);
        bool varies =
            node.op == OP_EFFECT ||
            (node.op == OP_INPUT && !signature_is_parameter(machine->signature, node.operand[0]));
        int64_t start = varies ? 0 : BEFORE_ALL_ROWS;
        for (uint32_t i = 0; i < node_arity(node); i++) {
            start = later(start, trees->ready.items[node.operand[i]]);
        }
        array_push(trees->arena, &trees->ready, start + latency(node.op));
    }
    return trees->ready.items[id];
}

Operand trees_operand(Trees *trees, Signed value) {
    return (Operand){trees_ready(trees, value.node), 0, value.node, NO_NODE, value.negative};
}

static NodeId add_sorted(Trees *trees, Operator op, NodeId a, NodeId b) {
    return graph_binary(trees->machine, op, a < b ? a : b, a < b ? b : a);
}

NodeId trees_multiply(Trees *trees, NodeId a, NodeId b) {
    return add_sorted(trees, OP_MULTIPLY, a, b);
}

Signed trees_complete(Trees *trees, Operand term) {
    bool is_made = term.times == NO_NODE;
    return (Signed){is_made ? term.node : trees_multiply(trees, term.node, term.times),
                    term.negative};
}

/* ---- A heap of operands, earliest first, and in written order among equals ---- */

static bool comes_first(const Operand *a, const Operand *b) {
    return a->ready != b->ready ? a->ready < b->ready : a->order < b->order;
}

DEFINE_SORT(sort_operands, Operand, comes_first(a, b))

static void heap_push(Trees *trees, Operand operand) {
    array_reserve(trees->arena, &trees->heap, 1);
    Operand *items = trees->heap.items;
    uint32_t place = trees->heap.count++;
    for (; place > 0 && comes_first(&operand, &items[(place - 1) / 2]); place = (place - 1) / 2) {
        items[place] = items[(place - 1) / 2];
    }
    items[place] = operand;
}

static Operand heap_pop(Trees *trees) {
    Operand *items = trees->heap.items;
    Operand first = items[0];
    Operand last = array_pop(&trees->heap);
    uint32_t place = 0;
    for (uint32_t child = 1; child < trees->heap.count; child = 2 * place + 1) {
        child += child + 1 < trees->heap.count && comes_first(&items[child + 1], &items[child]);
        if (!comes_first(&items[child], &last)) {
            break;
        }
        items[place] = items[child];
        place = child;
    }
    items[place] = last;
    return first;
}

/* ---- Products ---- */

static Operand made(Trees *trees, Operand term) {
    Operand operand = trees_operand(trees, trees_complete(trees, term));
    operand.order = term.order;
    return operand;
}

Operand trees_product(Trees *trees, const Operand *factors, uint32_t count) {
    trees->heap.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Operand factor = factors[i];
        factor.order = i;
        heap_push(trees, factor);
    }
    Operand product = heap_pop(trees);
    while (trees->heap.count) {
        Operand next = heap_pop(trees);
        product.ready = next.ready;
        product.times = next.node;
        product.negative = product.negative != next.negative;
        if (trees->heap.count) {
            heap_push(trees, made(trees, product));
            product = heap_pop(trees);
        }
    }
    return product;
}

/* ---- Sums ---- */

static Signed add_signed(Trees *trees, Signed a, Signed b) {
    if (a.negative == b.negative) {
        return (Signed){add_sorted(trees, OP_ADD, a.node, b.node), a.negative};
    }
    NodeId plus = a.negative ? b.node : a.node;
    NodeId minus = a.negative ? a.node : b.node;
    return (Signed){graph_binary(trees->machine, OP_SUBTRACT, plus, minus), false};
}

/* Fills the heap with the terms that are no products, and the `chains` earliest that are. */
static void start_chains(Trees *trees, const Operand *terms, uint32_t count, uint32_t chains) {
    trees->heap.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Operand term = terms[i];
        term.order = i;
        if (term.times == NO_NODE) {
            heap_push(trees, term);
        }
    }
    for (uint32_t i = 0; i < chains; i++) {
        Operand product = trees->products.items[i];
        product.ready += latency(OP_MULTIPLY);
        heap_push(trees, product);
    }
}

/* Joins the earliest running sum with whichever has waited longer, the next product or the next
 * sum. Without `make`, only the time is worked out. */
static Operand join_terms(Trees *trees, uint32_t next_product, bool make) {
    Operand sum = heap_pop(trees);
    while (trees->heap.count || next_product < trees->products.count) {
        uint32_t waiting = trees->products.count - next_product;
        bool fuses = waiting > 0;
        if (fuses && trees->heap.count) {
            int64_t lead = trees->heap.items[0].ready - trees->products.items[next_product].ready;
            fuses = lead > 0 || (lead == 0 && waiting > 1);
        }
        Operand next = fuses ? trees->products.items[next_product++] : heap_pop(trees);
        sum.ready = later(sum.ready, next.ready) + latency(fuses ? OP_FMA : OP_ADD);
        if (make) {
            Signed left = trees_complete(trees, sum);
            Signed total = add_signed(trees, left, trees_complete(trees, next));
            sum = (Operand){sum.ready, sum.order, total.node, NO_NODE, total.negative};
            trees_ready(trees, total.node);
            trees->ready.items[total.node] = sum.ready;
        }
        heap_push(trees, sum);
        sum = heap_pop(trees);
    }
    return sum;
}

static uint32_t choose_chains(Trees *trees, const Operand *terms, uint32_t count) {
    /* What an instruction is worth in cycles of one sum's depth: the work that fusion saves, or
     * much more when other work runs beside the sum. */
    enum { WORK_CYCLES = 1, INSTRUCTION_CYCLES = 12, FEWEST_WORTH_SPLITTING = 4 };
    uint32_t products = trees->products.count;
    if (!trees->settings->fma) {
        return products;
    }
    /* Products of parameters are added up ahead of the rows, so they need a chain of their own. */
    bool has_start = products < count;
    if (has_start && products && trees->products.items[0].ready < 0) {
        start_chains(trees, terms, count, 0);
        has_start = trees->heap.items[0].ready < 0;
    }
    uint32_t best = has_start ? 0 : 1;
    bool for_latency = trees->settings->goal == FEWOP_GOAL_LATENCY;
    if (trees->settings->goal == FEWOP_GOAL_OPS ||
        products < (for_latency ? 2 : FEWEST_WORTH_SPLITTING)) {
        return best;
    }
    int64_t least = INT64_MAX;
    for (uint32_t chains = best; chains <= products; chains += 1 + chains / 3) {
        start_chains(trees, terms, count, chains);
        int64_t cost = join_terms(trees, chains, false).ready;
        cost += (int64_t)chains * (for_latency ? WORK_CYCLES : INSTRUCTION_CYCLES);
        if (cost < least) {
            least = cost;
            best = chains;
        } else if (!for_latency) {
            break;
        }
    }
    return best;
}

Signed trees_sum(Trees *trees, const Operand *terms, uint32_t count) {
    trees->products.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Operand term = terms[i];
        term.order = i;
        if (term.times != NO_NODE) {
            array_push(trees->arena, &trees->products, term);
        }
    }
    sort_operands(trees->arena, trees->products.items, trees->products.count);
    uint32_t chains = choose_chains(trees, terms, count);
    start_chains(trees, terms, count, chains);
    return trees_complete(trees, join_terms(trees, chains, true));
}
