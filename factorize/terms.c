#include "factorize/terms.h"

#include "support/sort.h"

#include <math.h>

DEFINE_SORT(sort_factors, Factor, a->node < b->node)

static Terms *new_table(const Graph *normal, const Settings *settings) {
    enum { SPARE = 8 };
    Arena *arena = arena_new(normal->job);
    Terms *terms = arena_array(arena, Terms, 1);
    *terms = (Terms){.job = normal->job, .arena = arena, .normal = normal, .settings = settings};
    array_reserve(arena, &terms->variables, normal->nodes.count + SPARE);
    array_reserve(arena, &terms->monomials, normal->terms.count + SPARE);
    array_reserve(arena, &terms->factors, normal->factors.count + normal->terms.count + SPARE);
    terms->variables.count = normal->nodes.count;
    memset(terms->variables.items, 0, normal->nodes.count * sizeof(Polynomial));
    return terms;
}

Terms *terms_new_like(const Terms *terms) {
    Terms *empty = new_table(terms->normal, terms->settings);
    empty->widest = terms->widest;
    return empty;
}

Terms *terms_copy(const Terms *terms) {
    Arena *arena = arena_new(terms->job);
    Terms *copy = arena_copy(arena, terms, 1);
    copy->arena = arena;
    copy->variables.items = arena_copy(arena, terms->variables.items, terms->variables.count);
    copy->variables.capacity = terms->variables.count;
    copy->monomials.items = arena_copy(arena, terms->monomials.items, terms->monomials.count);
    copy->monomials.capacity = terms->monomials.count;
    copy->factors.items = arena_copy(arena, terms->factors.items, terms->factors.count);
    copy->factors.capacity = terms->factors.count;
    return copy;
}

void terms_free(Terms *terms) {
    if (terms) {
        arena_free(terms->arena);
    }
}

Monomial terms_monomial(Terms *terms, Number coefficient, Factor *factors, uint32_t count) {
    sort_factors(terms->arena, factors, count);
    array_reserve(terms->arena, &terms->factors, count);
    Monomial monomial = {coefficient, terms->factors.count, 0};
    Factor *kept = terms->factors.items + monomial.first;
    for (uint32_t i = 0; i < count; i++) {
        if (monomial.count && kept[monomial.count - 1].node == factors[i].node) {
            kept[monomial.count - 1].exponent += factors[i].exponent;
        } else if (factors[i].exponent) {
            kept[monomial.count++] = factors[i];
        }
    }
    terms->factors.count += monomial.count;
    return monomial;
}

void terms_define(Terms *terms, Variable variable, const Monomial *monomials, uint32_t count) {
    Polynomial *polynomial = &terms->variables.items[variable];
    if (count > polynomial->count) {
        array_reserve(terms->arena, &terms->monomials, count);
        polynomial->first = terms->monomials.count;
        terms->monomials.count += count;
    }
    polynomial->count = count;
    if (count) {
        memcpy(terms_monomials(terms, variable), monomials, count * sizeof *monomials);
    }
}

Variable terms_add(Terms *terms, const Monomial *monomials, uint32_t count) {
    array_push(terms->arena, &terms->variables, (Polynomial){0, 0});
    terms_define(terms, terms->variables.count - 1, monomials, count);
    return terms->variables.count - 1;
}

uint64_t terms_operations(const Terms *terms) {
    uint64_t operations = 0;
    for (Variable variable = 0; variable < terms->variables.count; variable++) {
        for (uint32_t i = 0; i < terms_length(terms, variable); i++) {
            Monomial monomial = terms_monomials(terms, variable)[i];
            operations += i > 0;
            for (uint32_t j = 0; j < monomial.count; j++) {
                uint32_t exponent = terms_factors(terms, monomial)[j].exponent;
                operations += j > 0 || !number_is_unit(monomial.coefficient);
                operations +=
                    exponent > 1 ? 30 - __builtin_clz(exponent) + __builtin_popcount(exponent) : 0;
            }
        }
    }
    return operations;
}

uint64_t terms_logarithm(const Terms *terms, Monomial monomial) {
    uint64_t logarithm = 0;
    const Factor *factors = terms_factors(terms, monomial);
    for (uint32_t i = 0; i < monomial.count; i++) {
        logarithm += factors[i].exponent * variable_logarithm(factors[i].node);
    }
    return logarithm;
}

Residue terms_residue(const Terms *terms, Monomial monomial) {
    Residue value = number_residue(terms->job, monomial.coefficient);
    const Factor *factors = terms_factors(terms, monomial);
    for (uint32_t i = 0; i < monomial.count; i++) {
        value = residue_multiply(
            value, residue_power(residue_random(factors[i].node), factors[i].exponent));
    }
    return value;
}

Residue terms_residue_of_sum(const Terms *terms, const Monomial *monomials, uint32_t count) {
    Residue total = 0;
    for (uint32_t i = 0; i < count; i++) {
        total = residue_add(total, terms_residue(terms, monomials[i]));
    }
    return total;
}

/* ---- Coefficients ---- */

bool terms_allow_size(const Terms *terms, double size) {
    return size <= terms->widest && size * terms->widest >= 1;
}

bool terms_allow(const Terms *terms, Number coefficient) {
    enum { MOST_BITS = 512 };
    return number_is_unit(coefficient) ||
           (terms_allow_size(terms, fabs(terms_value(terms, coefficient))) &&
            number_bits(terms->job, coefficient) <= MOST_BITS);
}

/* Wang's method: Euclid's algorithm, stopped half way. */
bool terms_reconstruct(const Terms *terms, Residue value, Number *number) {
    const int64_t longest = INT64_C(1) << 20;
    int64_t rest[] = {RESIDUE_PRIME, (int64_t)residue_multiply(value, 1)};
    int64_t multiple[] = {0, 1};
    int last = 1;
    for (; rest[last] > longest; last = !last) {
        int64_t quotient = rest[!last] / rest[last];
        rest[!last] -= quotient * rest[last];
        multiple[!last] -= quotient * multiple[last];
        if (multiple[!last] > longest || multiple[!last] < -longest) {
            return false;
        }
    }
    *number = number_fraction(terms->job, rest[last], multiple[last]);
    return terms_allow(terms, *number);
}

bool is_round_value(double value) {
    enum { SPARE_BITS = 16 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits % (1 << SPARE_BITS) == 0;
}

/* New coefficients may go a little beyond the written ones, but not near the type's limits. */
static double find_widest(const Terms *terms) {
    const double slack = 0x1p12;
    const double limit = terms->settings->type == FEWOP_TYPE_F32 ? 0x1p48 : 0x1p200;
    double widest = 1;
    for (uint32_t i = 0; i < terms->monomials.count; i++) {
        Number coefficient = terms->monomials.items[i].coefficient;
        double size = number_is_unit(coefficient) ? 1 : fabs(terms_value(terms, coefficient));
        size = size < 1 ? 1 / size : size;
        widest = size > widest ? size : widest;
    }
    return widest * slack < limit ? widest * slack : limit;
}

/* ---- From and to graphs ---- */

const Factor *term_factors(const Graph *normal, Term term, Factor *only, uint32_t *count) {
    Node node = graph_node(normal, term.node);
    *only = (Factor){term.node, 1};
    *count = node.op == OP_PRODUCT ? node_arity(node) : node.op != OP_NUMBER;
    return node.op == OP_PRODUCT ? node_factors(normal, node) : only;
}

static void read_term(Terms *terms, Term term) {
    Factor only;
    uint32_t count;
    const Factor *factors = term_factors(terms->normal, term, &only, &count);
    array_push(terms->arena, &terms->monomials,
               (Monomial){term.coefficient, terms->factors.count, count});
    array_reserve(terms->arena, &terms->factors, count);
    memcpy(terms->factors.items + terms->factors.count, factors, count * sizeof *factors);
    terms->factors.count += count;
}

/* Defines node `id` if it is a polynomial that has not been read yet. */
static void read_polynomial(Terms *terms, NodeId id) {
    Node node = graph_node(terms->normal, id);
    if ((node.op != OP_SUM && node.op != OP_PRODUCT) || terms_length(terms, id)) {
        return;
    }
    Term alone = {NUMBER_ONE, id};
    const Term *list = node.op == OP_SUM ? node_terms(terms->normal, node) : &alone;
    uint32_t count = node.op == OP_SUM ? node_arity(node) : 1;
    terms->variables.items[id] = (Polynomial){terms->monomials.count, count};
    for (uint32_t i = 0; i < count; i++) {
        read_term(terms, list[i]);
    }
}

Terms *terms_of_graph(const Graph *normal, const Settings *settings) {
    Terms *terms = new_table(normal, settings);
    uint32_t *uses = graph_count_uses(normal, terms->arena);
    for (NodeId id = 0; id < normal->nodes.count; id++) {
        Node node = graph_node(normal, id);
        for (uint32_t i = 0; uses[id] && i < OPERATOR_FACTS[node.op].arity; i++) {
            read_polynomial(terms, node.operand[i]);
        }
    }
    for (uint32_t i = 0; i < normal->outputs.count; i++) {
        read_polynomial(terms, normal->outputs.items[i]);
    }
    arena_release(terms->arena, uses, normal->nodes.count, sizeof *uses);
    terms->widest = find_widest(terms);
    return terms;
}

Graph *terms_to_graph(const Terms *terms) {
    Graph *graph = graph_new_like(terms->normal);
    Arena *scratch = arena_new(terms->job);
    IdArray order = terms_order(terms, scratch);
    NodeId *map = arena_array(scratch, NodeId, terms->variables.count);
    ARRAY(Term) sum = {0};
    FactorArray product = {0};
    for (uint32_t i = 0; i < order.count; i++) {
        Variable variable = order.items[i];
        uint32_t length = terms_length(terms, variable);
        array_reserve(scratch, &sum, length);
        for (uint32_t j = 0; j < length; j++) {
            Monomial monomial = terms_monomials(terms, variable)[j];
            array_reserve(scratch, &product, monomial.count);
            for (uint32_t k = 0; k < monomial.count; k++) {
                Factor factor = terms_factors(terms, monomial)[k];
                product.items[k] = (Factor){map[factor.node], factor.exponent};
            }
            NodeId node = graph_product(graph, product.items, monomial.count);
            sum.items[j] = (Term){monomial.coefficient, node};
        }
        map[variable] = length ? graph_sum(graph, sum.items, length)
                               : graph_copy_node(graph, terms->normal, variable, map);
    }
    graph_copy_roots(graph, terms->normal, map);
    arena_free(scratch);
    return graph;
}

/* ---- Walking ---- */

/* An atom's operands, or the roots if `atom` is NO_ID. The last effect is the last root. */
static uint32_t count_fixed(const Graph *normal, Variable atom) {
    return atom == NO_ID ? normal->outputs.count + (normal->last_effect != NO_NODE)
                         : OPERATOR_FACTS[graph_op(normal, atom)].arity;
}

static Variable fixed_operand(const Graph *normal, Variable atom, uint32_t index) {
    if (atom != NO_ID) {
        return graph_node(normal, atom).operand[index];
    }
    return index < normal->outputs.count ? normal->outputs.items[index] : normal->last_effect;
}

typedef struct Visit {
    Variable variable;
    uint32_t monomial;
    uint32_t operand;
} Visit;

static Variable next_operand(const Terms *terms, Visit *visit) {
    uint32_t length = visit->variable == NO_ID ? 0 : terms_length(terms, visit->variable);
    if (!length) {
        bool has_more = visit->operand < count_fixed(terms->normal, visit->variable);
        return has_more ? fixed_operand(terms->normal, visit->variable, visit->operand++) : NO_ID;
    }
    for (; visit->monomial < length; visit->monomial++, visit->operand = 0) {
        Monomial monomial = terms_monomials(terms, visit->variable)[visit->monomial];
        if (visit->operand < monomial.count) {
            return terms_factors(terms, monomial)[visit->operand++].node;
        }
    }
    return NO_ID;
}

IdArray terms_order(const Terms *terms, Arena *arena) {
    IdArray order = {arena_array(arena, Variable, terms->variables.count), 0,
                     terms->variables.count};
    bool *seen = arena_zeroed(arena, bool, terms->variables.count);
    ARRAY(Visit) stack = {0};
    array_push(arena, &stack, (Visit){NO_ID, 0, 0});
    while (stack.count) {
        Variable operand = next_operand(terms, &array_last(&stack));
        if (operand == NO_ID) {
            Variable finished = array_pop(&stack).variable;
            if (finished != NO_ID) {
                order.items[order.count++] = finished;
            }
        } else if (!seen[operand]) {
            seen[operand] = true;
            array_push(arena, &stack, (Visit){operand, 0, 0});
        }
    }
    return order;
}

bool *terms_find_invariants(const Terms *terms, IdArray order, Arena *arena) {
    if (!terms->normal->signature->is_parameter) {
        return NULL;
    }
    const bool *of_node = graph_find_invariants(terms->normal, arena);
    bool *invariant = arena_zeroed(arena, bool, terms->variables.count);
    for (uint32_t i = 0; i < order.count; i++) {
        Variable variable = order.items[i];
        invariant[variable] = terms_length(terms, variable) || of_node[variable];
        Visit visit = {variable, 0, 0};
        for (Variable operand; (operand = next_operand(terms, &visit)) != NO_ID;) {
            invariant[variable] &= invariant[operand];
        }
    }
    return invariant;
}

static void count_fixed_uses(const Graph *normal, Variable atom, uint32_t *uses) {
    for (uint32_t i = 0; i < count_fixed(normal, atom); i++) {
        uses[fixed_operand(normal, atom, i)] += 2;
    }
}

uint32_t *terms_count_uses(const Terms *terms, IdArray order, Arena *arena) {
    uint32_t *uses = arena_zeroed(arena, uint32_t, terms->variables.count);
    count_fixed_uses(terms->normal, NO_ID, uses);
    for (uint32_t i = 0; i < order.count; i++) {
        Variable variable = order.items[i];
        if (!terms_length(terms, variable)) {
            count_fixed_uses(terms->normal, variable, uses);
        }
        for (uint32_t j = 0; j < terms_length(terms, variable); j++) {
            Monomial monomial = terms_monomials(terms, variable)[j];
            for (uint32_t k = 0; k < monomial.count; k++) {
                Factor factor = terms_factors(terms, monomial)[k];
                uses[factor.node] += factor.exponent > 1 ? 2 : 1;
            }
        }
    }
    return uses;
}
