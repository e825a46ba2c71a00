/* Greedy sharing of multiplications.
 *
 * Two steps save multiplications. A pair of factors that n monomials have in common, anywhere, can
 * be multiplied once. A factor that n monomials of one sum have in common can be taken out of
 * them, which is a step of Horner's rule with the variable chosen branch by branch. Each saves
 * n - 1, so they compete in one queue. Coefficients take part as variables.
 *
 * A step never raises the count of an old choice, so the queue is lazy: a choice is counted again
 * when it comes up, and put back if it has fallen behind. The time is near-linear for monomials of
 * bounded degree, and the budget bounds the rest.
 */
#include "factorize/methods.h"
#include "factorize/queue.h"

/* A monomial being rewritten. Its factors are in no order. */
typedef struct Product {
    Factor *factors;
    uint32_t count;
    Variable sum;
    bool negative;
} Product;

typedef struct Symbol {
    IdArray readers; /* products that have had it as a factor */
    IdArray members; /* products that have been its terms */
    uint32_t tally;
} Symbol;

typedef struct Sharer {
    Terms *terms;
    Arena *arena;
    Budget *budget;
    uint32_t factoring_worth;
    uint32_t longest; /* products of more factors are left alone */
    uint64_t seed;
    ARRAY(Product) products;
    ARRAY(Symbol) symbols;
    IdTable coefficients;
    Queue queue;
    IdArray found, tallied;
} Sharer;

/* Marks a choice's first variable as a sum to take the second out of. */
#define IN_SUM (UINT32_C(1) << 31)

static Variable new_symbol(Sharer *sharer, const Monomial *definition, uint32_t count) {
    array_push(sharer->arena, &sharer->symbols, (Symbol){0});
    return terms_add(sharer->terms, definition, count);
}

static Variable coefficient_symbol(Sharer *sharer, Number size) {
    uint64_t hash = hash_mix(0, size);
    IdProbe probe = id_table_probe(&sharer->coefficients, hash);
    for (Variable variable; (variable = id_probe_next(&probe)) != NO_ID;) {
        if (terms_monomials(sharer->terms, variable)->coefficient == size) {
            return variable;
        }
    }
    Variable variable = new_symbol(sharer, &(Monomial){size, 0, 0}, 1);
    id_table_insert(sharer->arena, &sharer->coefficients, hash, variable);
    return variable;
}

static void add_product(Sharer *sharer, Product product) {
    uint32_t id = sharer->products.count;
    array_push(sharer->arena, &sharer->products, product);
    array_push(sharer->arena, &sharer->symbols.items[product.sum].members, id);
    for (uint32_t i = 0; product.count <= sharer->longest && i < product.count; i++) {
        array_push(sharer->arena, &sharer->symbols.items[product.factors[i].node].readers, id);
    }
}

static void read_monomial(Sharer *sharer, Variable sum, Monomial monomial) {
    Job *job = sharer->terms->job;
    Product product = {arena_array(sharer->arena, Factor, monomial.count + 1), monomial.count, sum,
                       number_sign(job, monomial.coefficient) < 0};
    memcpy(product.factors, terms_factors(sharer->terms, monomial),
           monomial.count * sizeof(Factor));
    if (!number_is_unit(monomial.coefficient)) {
        Variable size = coefficient_symbol(sharer, number_abs(job, monomial.coefficient));
        product.factors[product.count++] = (Factor){size, 1};
    }
    add_product(sharer, product);
}

static uint32_t exponent_in(const Product *product, Variable variable) {
    for (uint32_t i = 0; i < product->count; i++) {
        if (product->factors[i].node == variable) {
            return product->factors[i].exponent;
        }
    }
    return 0;
}

static void divide(Product *product, Variable variable, uint32_t exponent) {
    for (uint32_t i = 0; i < product->count; i++) {
        if (product->factors[i].node == variable) {
            product->factors[i].exponent -= exponent;
            if (!product->factors[i].exponent) {
                product->factors[i] = product->factors[--product->count];
            }
            return;
        }
    }
}

/* Whether the product has a multiplication to save. */
static bool takes_part(const Sharer *sharer, const Product *product) {
    return product->count <= sharer->longest &&
           (product->count > 1 || (product->count == 1 && product->factors->exponent > 1));
}

/* ---- Counting ---- */

static uint64_t priority_of(const Sharer *sharer, uint32_t first, uint32_t second, uint32_t count) {
    uint64_t worth = first & IN_SUM ? sharer->factoring_worth : SHARING_WORTH;
    uint32_t tie =
        sharer->seed ? (uint32_t)hash_mix(sharer->seed, (uint64_t)first << 32 | second) : ~second;
    return (count - 1) * worth << 32 | tie;
}

static void offer(Sharer *sharer, uint32_t first, uint32_t second, uint32_t count) {
    if (count > 1) {
        Choice choice = {priority_of(sharer, first, second, count), first, second};
        queue_push(sharer->arena, &sharer->queue, choice);
    }
}

/* Offers each choice that has `first`, a factor or a sum, and for a factor an older partner. */
static void offer_partners(Sharer *sharer, uint32_t first) {
    Symbol *symbols = sharer->symbols.items;
    IdArray list = first & IN_SUM ? symbols[first - IN_SUM].members : symbols[first].readers;
    if (list.count < 2) {
        return;
    }
    for (uint32_t i = 0; i < list.count; i++) {
        const Product *product = &sharer->products.items[list.items[i]];
        uint32_t count = takes_part(sharer, product) ? product->count : 0;
        for (uint32_t j = 0; j < count; j++) {
            Factor factor = product->factors[j];
            bool is_partner = factor.node < first || (factor.node == first && factor.exponent > 1);
            if (is_partner && symbols[factor.node].tally++ == 0) {
                array_push(sharer->arena, &sharer->tallied, factor.node);
            }
        }
        sharer->budget->spent += count;
    }
    while (sharer->tallied.count) {
        Variable second = array_pop(&sharer->tallied);
        offer(sharer, first, second, symbols[second].tally);
        symbols[second].tally = 0;
    }
}

/* Lists the products that a choice applies to now, from the shorter of its two lists. Those that
 * have left that list are dropped from it on the way. */
static void find_products(Sharer *sharer, Choice choice) {
    bool in_sum = choice.first & IN_SUM;
    Variable first = choice.first & ~IN_SUM;
    Symbol *symbols = sharer->symbols.items;
    IdArray *list = in_sum ? &symbols[first].members : &symbols[first].readers;
    bool by_second = symbols[choice.second].readers.count < list->count;
    list = by_second ? &symbols[choice.second].readers : list;
    sharer->budget->spent += 4 * (uint64_t)list->count;
    sharer->found.count = 0;
    array_reserve(sharer->arena, &sharer->found, list->count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const Product *product = &sharer->products.items[list->items[i]];
        bool has_first = in_sum ? product->sum == first : exponent_in(product, first) > 0;
        uint32_t exponent = exponent_in(product, choice.second);
        if (has_first && exponent > (choice.first == choice.second) &&
            takes_part(sharer, product)) {
            sharer->found.items[sharer->found.count++] = list->items[i];
        }
        if (by_second ? exponent > 0 : has_first) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

/* ---- The two steps ---- */

static void share_pair(Sharer *sharer, Variable first, Variable second) {
    Factor pair[] = {{first, 1}, {second, 1}};
    Monomial definition = terms_monomial(sharer->terms, NUMBER_ONE, pair, 2);
    Variable shared = new_symbol(sharer, &definition, 1);
    for (uint32_t i = 0; i < sharer->found.count; i++) {
        Product *product = &sharer->products.items[sharer->found.items[i]];
        uint32_t count = product->count;
        uint32_t times = exponent_in(product, first);
        uint32_t other = first == second ? times / 2 : exponent_in(product, second);
        times = other < times ? other : times;
        divide(product, first, times);
        divide(product, second, times);
        if (product->count == count) {
            Factor *longer = arena_array(sharer->arena, Factor, count + 1);
            product->factors = memcpy(longer, product->factors, count * sizeof *longer);
        }
        product->factors[product->count++] = (Factor){shared, times};
        array_push(sharer->arena, &sharer->symbols.items[shared].readers, sharer->found.items[i]);
    }
    offer_partners(sharer, shared);
    if (sharer->factoring_worth == FACTORING_NEVER) {
        return;
    }
    Symbol *symbols = sharer->symbols.items;
    for (uint32_t i = 0; i < sharer->found.count; i++) {
        symbols[sharer->products.items[sharer->found.items[i]].sum].tally++;
    }
    for (uint32_t i = 0; i < sharer->found.count; i++) {
        Variable sum = sharer->products.items[sharer->found.items[i]].sum;
        offer(sharer, sum | IN_SUM, shared, symbols[sum].tally);
        symbols[sum].tally = 0;
    }
}

/* Takes all that the found products have in common out of them. */
static void factor_out(Sharer *sharer, Variable sum) {
    Variable inner = new_symbol(sharer, NULL, 0);
    Product *products = sharer->products.items;
    IdArray found = sharer->found;
    const Product *model = &products[found.items[0]];
    Product outer = {arena_array(sharer->arena, Factor, model->count + 1), 0, sum, model->negative};
    for (uint32_t i = 0; i < model->count; i++) {
        Factor common = model->factors[i];
        for (uint32_t j = 1; j < found.count && common.exponent; j++) {
            uint32_t exponent = exponent_in(&products[found.items[j]], common.node);
            common.exponent = exponent < common.exponent ? exponent : common.exponent;
        }
        if (common.exponent) {
            outer.factors[outer.count++] = common;
        }
    }
    for (uint32_t i = 0; i < found.count; i++) {
        Product *product = &products[found.items[i]];
        for (uint32_t j = 0; j < outer.count; j++) {
            divide(product, outer.factors[j].node, outer.factors[j].exponent);
        }
        product->sum = inner;
        product->negative ^= outer.negative;
        array_push(sharer->arena, &sharer->symbols.items[inner].members, found.items[i]);
    }
    outer.factors[outer.count++] = (Factor){inner, 1};
    add_product(sharer, outer);
    offer_partners(sharer, inner | IN_SUM);
}

static void write_sums(Sharer *sharer) {
    MonomialArray sum = {0};
    for (Variable variable = 0; variable < sharer->symbols.count; variable++) {
        IdArray members = sharer->symbols.items[variable].members;
        sum.count = 0;
        for (uint32_t i = 0; i < members.count; i++) {
            Product *product = &sharer->products.items[members.items[i]];
            if (product->sum == variable) {
                Number sign = product->negative ? NUMBER_MINUS_ONE : NUMBER_ONE;
                array_push(sharer->arena, &sum,
                           terms_monomial(sharer->terms, sign, product->factors, product->count));
            }
        }
        if (sum.count) {
            terms_define(sharer->terms, variable, sum.items, sum.count);
        }
    }
}

/* Counting a product's pairs is quadratic in its length. */
static uint32_t longest_affordable(const Terms *terms, const Budget *budget) {
    enum { SHORT = 16, LONG = 512 };
    uint64_t pairs = 0;
    for (uint32_t i = 0; i < terms->monomials.count; i++) {
        uint64_t count = terms->monomials.items[i].count;
        pairs += count <= LONG ? count * count : 0;
    }
    return pairs < budget_left(budget) ? LONG : SHORT;
}

void share_multiplications(Terms *terms, Budget *budget, uint32_t factoring_worth, uint64_t seed) {
    Arena *arena = arena_new(terms->job);
    Sharer sharer = {.terms = terms,
                     .arena = arena,
                     .budget = budget,
                     .factoring_worth = factoring_worth,
                     .longest = longest_affordable(terms, budget),
                     .seed = seed};
    IdArray order = terms_order(terms, arena);
    sharer.products.capacity = terms->monomials.count;
    sharer.products.items = arena_array(arena, Product, terms->monomials.count);
    sharer.symbols.count = sharer.symbols.capacity = terms->variables.count;
    sharer.symbols.items = arena_zeroed(arena, Symbol, terms->variables.count);
    for (uint32_t i = 0; i < order.count; i++) {
        for (uint32_t j = 0; j < terms_length(terms, order.items[i]); j++) {
            read_monomial(&sharer, order.items[i], terms_monomials(terms, order.items[i])[j]);
        }
    }
    for (Variable variable = 0; variable < sharer.symbols.count; variable++) {
        offer_partners(&sharer, variable);
        if (factoring_worth != FACTORING_NEVER) {
            offer_partners(&sharer, variable | IN_SUM);
        }
    }
    while (sharer.queue.count && budget_spend(budget, 16)) {
        Choice choice = queue_pop(&sharer.queue);
        find_products(&sharer, choice);
        uint32_t count = sharer.found.count;
        if (count < 2 ||
            priority_of(&sharer, choice.first, choice.second, count) < choice.priority) {
            offer(&sharer, choice.first, choice.second, count);
        } else if (choice.first & IN_SUM) {
            factor_out(&sharer, choice.first - IN_SUM);
        } else {
            share_pair(&sharer, choice.first, choice.second);
        }
    }
    write_sums(&sharer);
    arena_free(arena);
}
