/* The portfolio. No method wins everywhere, and a poor start can anneal into the best result, so
 * all starts run and then race: each round anneals those that are left and drops the worse half.
 * The judge is the cost of the balanced graph. A candidate is only ever replaced by a better one,
 * so the search can stop at any time.
 *
 * All budgets are here. They are linear in the size of the formula, up to a ceiling.
 */
#include "factorize/portfolio.h"

#include "factorize/anneal.h"
#include "factorize/balance.h"
#include "factorize/methods.h"
#include "ir/cost.h"
#include "support/sort.h"

/* Units of work for each unit of size, and the least and the most in all. */
typedef struct Allowance {
    uint64_t each, least, most;
} Allowance;

enum { EFFORTS = 4, MILLION = 1000000 };

/* By the number of monomials and factors. */
static const Allowance GREEDY = {400, MILLION, 300 * MILLION};
static const Allowance PRODUCTS = {100, MILLION / 2, 30 * MILLION};
static const Allowance POWERS = {200, MILLION, 10 * MILLION};
static const Allowance PAIRING[EFFORTS] = {{0, 0, 0},
                                           {200, MILLION, 20 * MILLION},
                                           {1000, 2 * MILLION, 30 * MILLION},
                                           {8000, 20 * MILLION, 200 * MILLION}};
static const Allowance SIFTING[EFFORTS] = {
    {0, 0, 0}, {0, 0, 0}, {400, MILLION / 4, 120 * MILLION}, {4000, 10 * MILLION, 400 * MILLION}};

/* By the number of operations. */
static const Allowance ANNEALING[EFFORTS] = {
    {0, 0, 0}, {0, 0, 0}, {4000, 0, 60 * MILLION}, {1200000, 20 * MILLION, 1500 * MILLION}};

static uint64_t allow(Allowance allowance, uint64_t size) {
    uint64_t units = allowance.each * size;
    return units < allowance.least  ? allowance.least
           : units > allowance.most ? allowance.most
                                    : units;
}

/* Frees `terms`, and returns the result. A seed of 0 breaks no tie at random. */
static Terms *follow_recipe(Terms *terms, Budget *budget, Recipe recipe, uint64_t seed) {
    int effort = terms->settings->effort;
    uint32_t variables = terms->variables.count;
    if (recipe == RECIPE_ADDITIONS) {
        budget_start(budget, "sharing additions", allow(PAIRING[effort], terms_size(terms)));
        share_additions(terms, budget, seed);
    } else if (recipe == RECIPE_HORNER || recipe == RECIPE_SIFTED_HORNER) {
        IdArray order = order_by_occurrence(terms, terms->arena);
        if (recipe == RECIPE_SIFTED_HORNER) {
            budget_start(budget, "ordering variables", allow(SIFTING[effort], terms_size(terms)));
            if (seed % 2 == 0) {
                order_by_cofactors(terms, budget, order);
            }
            sift_order(terms, budget, order, seed);
        }
        apply_horner(terms, order);
    } else if (recipe == RECIPE_ESTRIN) {
        apply_estrin(terms);
    }
    if (terms->variables.count > variables) {
        terms = flatten(terms, FLATTEN_UNSHARED);
        choose_scales(terms);
    }
    bool keeps_flat = recipe == RECIPE_FLAT || recipe == RECIPE_ESTRIN;
    budget_start(budget, "sharing multiplications", allow(GREEDY, terms_size(terms)));
    share_multiplications(terms, budget, keeps_flat ? FACTORING_NEVER : SHARING_WORTH, seed);
    return flatten(terms, FLATTEN_UNSHARED);
}

bool find_products(Terms *terms, Budget *budget) {
    budget_start(budget, "finding products", allow(PRODUCTS, terms_size(terms)));
    return split_products(terms, budget);
}

static bool find_powers(Terms *terms, Budget *budget) {
    budget_start(budget, "finding powers", allow(POWERS, terms_size(terms)));
    return peel_powers(terms, budget);
}

Terms *search_once(Terms *plain, Budget *budget, Recipe recipe) {
    if (recipe == RECIPE_ADDITIONS && find_powers(plain, budget)) {
        plain = flatten(plain, FLATTEN_UNSHARED);
    }
    if (plain->normal->signature->is_parameter) {
        separate_parameters(plain);
    }
    return follow_recipe(plain, budget, recipe, 0);
}

typedef struct Candidate {
    Terms *terms;
    double score;
    uint64_t operations;
    double heat; /* of its next annealing, relative to the usual */
} Candidate;

DEFINE_SORT(sort_candidates, Candidate, a->score < b->score)

typedef struct Race {
    const Settings *settings;
    Arena *arena;
    Budget *budget;
    uint64_t random;
    double best_score;
    bool is_last; /* no longer race follows */
    ARRAY(Candidate) candidates;
} Race;

static Candidate judge(Race *race, Terms *terms, double heat) {
    Graph *factored = terms_to_graph(terms);
    Graph *machine = balance(factored, race->settings);
    Candidate candidate = {terms, cost_score(machine, race->settings), terms_operations(terms),
                           heat};
    if (terms->job->progress && (!race->candidates.count || candidate.score < race->best_score)) {
        race->best_score = candidate.score;
        race->budget->progress.best_operations = cost_measure(machine).operations;
    }
    graph_free(machine);
    graph_free(factored);
    budget_spend(race->budget, 50 * terms_size(terms));
    return candidate;
}

static void enter(Race *race, Terms *terms) {
    const double heats[] = {1, 1.1, 0.7, 1.25};
    Candidate candidate = judge(race, terms, heats[race->candidates.count % COUNT_OF(heats)]);
    array_push(race->arena, &race->candidates, candidate);
}

static void start(Race *race, const Terms *base, Recipe recipe, uint64_t seed) {
    if (!base->job->cancelled || !race->candidates.count) {
        enter(race, follow_recipe(terms_copy(base), race->budget, recipe, seed));
    }
}

/* Enters the starts from one form of the formula, and frees it. */
static void start_all(Race *race, Terms *base) {
    int effort = race->settings->effort;
    start(race, base, effort > 1 ? RECIPE_SIFTED_HORNER : RECIPE_HORNER, 0);
    start(race, base, RECIPE_ADDITIONS, 0);
    if (race->settings->goal == FEWOP_GOAL_LATENCY) {
        start(race, base, RECIPE_FLAT, 0);
        start(race, base, RECIPE_ESTRIN, 0);
    }
    if (effort > 2) {
        start(race, base, RECIPE_AS_IS, 0);
        for (uint64_t seed = 1; seed <= 2; seed++) {
            start(race, base, RECIPE_SIFTED_HORNER, seed);
            start(race, base, RECIPE_ADDITIONS, seed);
        }
    }
    terms_free(base);
}

/* Enters each layout of the formula's resultants. True if nothing else could compete. */
static bool start_from_minors(Race *race, const Terms *plain) {
    bool is_decisive = false;
    for (Layout layout = 0; layout < LAYOUT_COUNT && !plain->job->cancelled; layout++) {
        Terms *terms = expand_resultants(plain, layout);
        if (!terms) {
            break;
        }
        is_decisive |= terms->monomials.count < plain->monomials.count / 2;
        enter(race, follow_recipe(terms, race->budget, RECIPE_ADDITIONS, 0));
    }
    return is_decisive;
}

static void start_from_powers(Race *race, const Terms *plain) {
    Terms *peeled = terms_copy(plain);
    if (find_powers(peeled, race->budget)) {
        find_products(peeled, race->budget);
        start_all(race, flatten(peeled, FLATTEN_UNSHARED));
    } else {
        terms_free(peeled);
    }
}

/* Keeps at most `count` of the best, and none that is hopeless. */
static void keep_best(Race *race, uint32_t count, double hopeless) {
    Candidate *list = race->candidates.items;
    sort_candidates(race->arena, list, race->candidates.count);
    while (race->candidates.count > count ||
           array_last(&race->candidates).score > hopeless * list->score) {
        terms_free(array_pop(&race->candidates).terms);
    }
}

/* Heat undoes structure that takes time to find again. */
static double heat_for(uint64_t units, uint32_t operations) {
    const double least = 12, most = 30, units_per_degree = 500;
    double heat = least + (double)units / (operations + 1) / units_per_degree;
    return heat < most ? heat : most;
}

/* Anneals a candidate, afresh from its sums if `renews`. It keeps the result if that is better. */
static void train(Race *race, Candidate *candidate, uint64_t units, bool renews) {
    const double cooling = 0.6;
    Terms *start = terms_copy(candidate->terms);
    if (renews) {
        start = flatten(flatten(start, FLATTEN_SHARED_PRODUCTS_TOO), FLATTEN_UNSHARED);
        start = follow_recipe(start, race->budget, RECIPE_ADDITIONS, random_next(&race->random));
    }
    Circuit *circuit = circuit_of_terms(start);
    budget_start(race->budget, "annealing", units);
    anneal(circuit, race->budget, candidate->heat * heat_for(units, circuit->operations),
           random_next(&race->random));
    Candidate trained = judge(race, circuit_to_terms(circuit), candidate->heat);
    circuit_free(circuit);
    terms_free(start);
    if (trained.score < candidate->score) {
        terms_free(candidate->terms);
        *candidate = trained;
    } else {
        terms_free(trained.terms);
        candidate->heat *= cooling;
    }
}

/* What to spend on annealing. At the default effort, a small formula is wanted soon, and one that
 * the starts have hardly improved has little more to give. */
static uint64_t annealing_units(const Settings *settings, uint64_t before, uint64_t operations) {
    enum {
        SMALL = 160,
        MIDDLING = 400,
        BONUS = 28000,
        LEAST_IF_ASKED = MILLION / 2,
        LEAST_PER_OPERATION = 1200
    };
    uint64_t gain = before > operations ? before - operations : 0;
    uint64_t size = settings->effort == 2 && 4 * gain < operations ? 4 * gain : operations;
    uint64_t units = allow(ANNEALING[settings->effort], size);
    units += units ? BONUS * (size < MIDDLING ? size : MIDDLING) : 0;
    if (settings->effort == 2 && size < SMALL) {
        units = units * size / SMALL * size / SMALL;
        if (settings->goal != FEWOP_GOAL_SPEED && units < LEAST_IF_ASKED) {
            units = LEAST_IF_ASKED;
        }
    }
    return units > LEAST_PER_OPERATION * operations ? units : 0;
}

static void run_race(Race *race, uint64_t operations_before) {
    Job *job = race->budget->job;
    bool is_long = race->settings->effort > 2;
    uint32_t rounds = is_long ? 5 : 2;
    keep_best(race, is_long ? 8 : 4, is_long ? 6 : 4);
    uint64_t units =
        annealing_units(race->settings, operations_before, race->candidates.items->operations);
    if (race->is_last) {
        race->budget->expected = race->budget->spent + units;
    }
    for (uint32_t round = 0; units && round < rounds; round++) {
        uint32_t count = race->candidates.count;
        for (uint32_t i = 0; i < count && !job->cancelled; i++) {
            train(race, &race->candidates.items[i], units / rounds / count, round % 2 && is_long);
        }
        keep_best(race, is_long ? (count + 1) / 2 : 1, 2);
    }
    keep_best(race, 1, 2);
}

/* `incumbent` may be NULL. */
static Terms *search(Terms *plain, Terms *incumbent, Budget *budget, bool is_last) {
    const Settings *settings = plain->settings;
    Race race = {
        .settings = settings, .arena = arena_new(plain->job), .budget = budget, .is_last = is_last};
    uint64_t before = terms_operations(plain);
    if (incumbent) {
        enter(&race, incumbent);
    }
    if (start_from_minors(&race, plain)) {
        terms_free(plain);
    } else {
        if (plain->normal->signature->is_parameter) {
            Terms *separated = terms_copy(plain);
            separate_parameters(separated);
            start_all(&race, flatten(separated, FLATTEN_UNSHARED));
        }
        start_from_powers(&race, plain);
        start_all(&race, plain);
    }
    run_race(&race, before);
    Terms *best = race.candidates.items->terms;
    arena_free(race.arena);
    return best;
}

Terms *search_portfolio(Terms *plain, Budget *budget) {
    const Settings *settings = plain->settings;
    /* A guess, until the starts have shown how many operations there are to anneal. */
    budget->expected = budget->spent + 4 * allow(PAIRING[settings->effort], terms_size(plain)) +
                       allow(ANNEALING[settings->effort], plain->monomials.count);
    Terms *incumbent = NULL;
    /* The long search begins with the default one. So it is never worse, even if cut short. */
    if (settings->effort > 2) {
        Settings brief = *settings;
        brief.effort = 2;
        incumbent = terms_copy(plain);
        incumbent->settings = &brief;
        incumbent = search(incumbent, NULL, budget, false);
        incumbent->settings = settings;
    }
    return search(plain, incumbent, budget, true);
}
