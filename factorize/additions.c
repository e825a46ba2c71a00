/* Additions first: greedy extraction of two-term divisors (after Rajski and Vasudevamurthy).
 *
 * Any two terms of one sum are a common monomial times a binomial. A binomial that recurs, in any
 * sums, becomes a variable, and each of its occurrences one term, which saves an addition each.
 * The new terms pair up again, so that long shared sums and products of sums are built step by
 * step. A binomial is known by the quotient of its terms: with terms_logarithm, one subtraction.
 *
 * A sum of n terms has n*n/2 pairs. To stay within the budget, a long sum is cut into blocks that
 * pair only inside themselves, and then only terms that differ in few factors are recorded.
 */
#include "factorize/binomials.h"
#include "factorize/methods.h"
#include "factorize/queue.h"

typedef struct Addend {
    Monomial monomial;
    uint64_t logarithm;
    double coefficient;
    uint32_t block; /* NO_ID once it has been joined */
    uint32_t place; /* in its block */
    uint32_t stamp;
} Addend;

/* An addend as its block lists it. Each unit of an exponent flips one bit of the outline. */
typedef struct Member {
    uint64_t outline;
    uint32_t addend;
} Member;

typedef struct Block {
    Variable sum;
    Member *members;
    uint32_t count;
} Block;

typedef struct Occurrence {
    uint32_t addend[2];
    uint32_t next;
} Occurrence;

typedef struct Divisor {
    uint32_t occurrences; /* the head of a list, which may hold some that have lapsed */
    uint32_t count;       /* at least the number that have not */
    uint32_t offered;     /* the count with which it is in the queue, or 0 */
    uint16_t degree;
    bool has_grown;
} Divisor;

typedef struct Extractor {
    Binomials binomials;
    Arena *arena;
    Budget *budget;
    uint64_t seed;
    uint32_t highest_degree;
    uint32_t stamp;
    uint8_t *first_bit; /* per variable, in outlines */
    ARRAY(Addend) addends;
    ARRAY(Block) blocks;
    ARRAY(Occurrence) occurrences;
    ARRAY(Divisor) divisors;
    IdTable table; /* its 32 bits of hash stand for the key: a clash only wastes a step */
    IdArray grown, chosen;
    Queue queue;
} Extractor;

enum { RECORD_WORK = 16, OUTLINE_BITS = 64 };

static uint32_t distance(uint64_t a, uint64_t b) {
    uint64_t bits = a ^ b;
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >>
           56;
}

static uint64_t outline_of(const Extractor *extractor, Monomial monomial, uint32_t old_variables) {
    uint64_t outline = 0;
    for (uint32_t i = 0; i < monomial.count; i++) {
        Factor factor = terms_factors(extractor->binomials.terms, monomial)[i];
        uint32_t bit =
            factor.node < old_variables ? extractor->first_bit[factor.node] : factor.node;
        for (uint32_t j = 0; j < factor.exponent && j < OUTLINE_BITS; j++) {
            outline ^= UINT64_C(1) << (bit + j) % OUTLINE_BITS;
        }
    }
    return outline;
}

static void record(Extractor *extractor, uint32_t first, uint32_t second, uint32_t degree) {
    const Addend *a = &extractor->addends.items[first];
    const Addend *b = &extractor->addends.items[second];
    uint64_t quotient = a->logarithm - b->logarithm;
    bool flip = quotient >> 63;
    double ratio = flip ? b->coefficient / a->coefficient : a->coefficient / b->coefficient;
    uint64_t hash = hash_mix(flip ? -quotient : quotient, rough_bits(ratio));
    IdProbe probe = id_table_probe(&extractor->table, hash);
    uint32_t id = id_probe_next(&probe);
    if (id == NO_ID) {
        id = extractor->divisors.count;
        array_push(extractor->arena, &extractor->divisors,
                   (Divisor){.occurrences = NO_ID, .degree = degree});
        id_table_insert(extractor->arena, &extractor->table, hash, id);
    }
    Divisor *divisor = &extractor->divisors.items[id];
    array_push(extractor->arena, &extractor->occurrences,
               (Occurrence){{first, second}, divisor->occurrences});
    divisor->occurrences = extractor->occurrences.count - 1;
    if (++divisor->count > 1 && !divisor->has_grown) {
        divisor->has_grown = true;
        array_push(extractor->arena, &extractor->grown, id);
    }
    extractor->budget->spent += RECORD_WORK;
}

/* Pairs a block's member with those before it. */
static void record_pairs(Extractor *extractor, const Block *block, uint32_t place) {
    Member member = block->members[place];
    if (!budget_spend(extractor->budget, place / 2)) {
        return;
    }
    for (uint32_t i = 0; i < place; i++) {
        uint32_t degree = distance(member.outline, block->members[i].outline);
        if (degree <= extractor->highest_degree) {
            record(extractor, member.addend, block->members[i].addend, degree);
        }
    }
}

static void add_addend(Extractor *extractor, uint32_t block_id, Monomial monomial,
                       uint32_t old_variables) {
    const Terms *terms = extractor->binomials.terms;
    Block *block = &extractor->blocks.items[block_id];
    block->members[block->count] =
        (Member){outline_of(extractor, monomial, old_variables), extractor->addends.count};
    array_push(extractor->arena, &extractor->addends,
               (Addend){monomial, terms_logarithm(terms, monomial),
                        terms_value(terms, monomial.coefficient), block_id, block->count++, 0});
}

static void remove_addend(Extractor *extractor, Addend *addend) {
    Block *block = &extractor->blocks.items[addend->block];
    Member last = block->members[--block->count];
    block->members[addend->place] = last;
    extractor->addends.items[last.addend].place = addend->place;
    addend->block = NO_ID;
}

/* The most frequent first; among those, the lowest degree. */
static void offer(Extractor *extractor, uint32_t id, uint32_t count) {
    enum { TIE_BITS = 24 };
    Divisor *divisor = &extractor->divisors.items[id];
    divisor->offered = count > 1 ? count : 0;
    if (count > 1) {
        uint64_t tie = extractor->seed ? hash_mix(extractor->seed, id) : ~id;
        uint64_t priority = (uint64_t)count << 32 |
                            (uint64_t)(OUTLINE_BITS - divisor->degree) << TIE_BITS |
                            tie % (1 << TIE_BITS);
        queue_push(extractor->arena, &extractor->queue, (Choice){priority, id, count});
    }
}

static void offer_grown(Extractor *extractor) {
    while (extractor->grown.count) {
        uint32_t id = array_pop(&extractor->grown);
        Divisor *divisor = &extractor->divisors.items[id];
        divisor->has_grown = false;
        if (divisor->count > divisor->offered) {
            offer(extractor, id, divisor->count);
        }
    }
}

/* Drops a divisor's lapsed occurrences, and chooses among the others some that do not overlap. */
static void choose_occurrences(Extractor *extractor, Divisor *divisor) {
    uint32_t stamp = ++extractor->stamp;
    extractor->budget->spent += 4 * (uint64_t)divisor->count;
    extractor->chosen.count = divisor->count = 0;
    for (uint32_t *link = &divisor->occurrences; *link != NO_ID;) {
        Occurrence *occurrence = &extractor->occurrences.items[*link];
        Addend *a = &extractor->addends.items[occurrence->addend[0]];
        Addend *b = &extractor->addends.items[occurrence->addend[1]];
        if (a->block == NO_ID || b->block == NO_ID) {
            *link = occurrence->next;
            continue;
        }
        if (a->stamp != stamp && b->stamp != stamp) {
            a->stamp = b->stamp = stamp;
            array_push(extractor->arena, &extractor->chosen, *link);
        }
        divisor->count++;
        link = &occurrence->next;
    }
}

static void join_chosen(Extractor *extractor, uint32_t old_variables) {
    /* All leave before any joins, so that no pair is recorded only to lapse. */
    uint32_t *chosen = extractor->chosen.items;
    for (uint32_t i = 0; i < extractor->chosen.count; i++) {
        Occurrence *occurrence = &extractor->occurrences.items[chosen[i]];
        occurrence->next = extractor->addends.items[occurrence->addend[0]].block;
        remove_addend(extractor, &extractor->addends.items[occurrence->addend[0]]);
        remove_addend(extractor, &extractor->addends.items[occurrence->addend[1]]);
    }
    for (uint32_t i = 0; i < extractor->chosen.count; i++) {
        Occurrence occurrence = extractor->occurrences.items[chosen[i]];
        Monomial joined = binomials_join(&extractor->binomials,
                                         extractor->addends.items[occurrence.addend[0]].monomial,
                                         extractor->addends.items[occurrence.addend[1]].monomial);
        add_addend(extractor, occurrence.next, joined, old_variables);
        const Block *block = &extractor->blocks.items[occurrence.next];
        record_pairs(extractor, block, block->count - 1);
    }
}

/* ---- Fitting the budget ---- */

/* Gives each variable as many bits of the outlines as its highest exponent. */
static void assign_bits(Extractor *extractor) {
    const Terms *terms = extractor->binomials.terms;
    uint8_t *bits = arena_zeroed(extractor->arena, uint8_t, terms->variables.count);
    for (uint32_t i = 0; i < terms->factors.count; i++) {
        Factor factor = terms->factors.items[i];
        uint8_t width = factor.exponent < OUTLINE_BITS ? factor.exponent : OUTLINE_BITS;
        bits[factor.node] = width > bits[factor.node] ? width : bits[factor.node];
    }
    for (uint32_t i = 0, next = 0; i < terms->variables.count; i++) {
        uint32_t width = bits[i];
        bits[i] = next % OUTLINE_BITS;
        next += width;
    }
    extractor->first_bit = bits;
}

static uint64_t count_pairs(const Terms *terms, IdArray sums, uint64_t block_size) {
    uint64_t pairs = 0;
    for (uint32_t i = 0; i < sums.count; i++) {
        uint64_t length = terms_length(terms, sums.items[i]);
        pairs += length * (length < block_size ? length : block_size) / 2;
    }
    return pairs;
}

static void make_blocks(Extractor *extractor, uint64_t most_pairs) {
    const Terms *terms = extractor->binomials.terms;
    IdArray sums = terms_order(terms, extractor->arena);
    uint32_t size = 1 << 15;
    while (size > 2 && count_pairs(terms, sums, size) > most_pairs) {
        size /= 2;
    }
    for (uint32_t i = 0; i < sums.count; i++) {
        uint32_t length = terms_length(terms, sums.items[i]);
        for (uint32_t j = 0; length > 1 && j < length; j++) {
            if (j % size == 0) {
                uint32_t room = length - j < size ? length - j : size;
                Block block = {sums.items[i], arena_array(extractor->arena, Member, room), 0};
                array_push(extractor->arena, &extractor->blocks, block);
            }
            add_addend(extractor, extractor->blocks.count - 1,
                       terms_monomials(terms, sums.items[i])[j], terms->variables.count);
        }
    }
}

/* The highest degree up to which about `most_records` pairs lie, going by a sample. */
static uint32_t affordable_degree(const Extractor *extractor, uint64_t most_records) {
    enum { STRIDE = 16 };
    uint64_t pairs[OUTLINE_BITS + 1] = {0};
    for (uint32_t i = STRIDE / 2; i < extractor->addends.count; i += STRIDE) {
        const Addend *addend = &extractor->addends.items[i];
        const Member *members = extractor->blocks.items[addend->block].members;
        for (uint32_t j = 0; j < addend->place; j++) {
            pairs[distance(members[j].outline, members[addend->place].outline)] += STRIDE;
        }
    }
    uint32_t degree = 2;
    uint64_t total = pairs[0] + pairs[1] + pairs[2];
    while (degree < OUTLINE_BITS && (total += pairs[degree + 1]) <= most_records) {
        degree++;
    }
    return degree;
}

static void write_sums(Extractor *extractor) {
    MonomialArray sum = {0};
    for (uint32_t i = 0; i < extractor->blocks.count; i++) {
        Block block = extractor->blocks.items[i];
        for (uint32_t j = 0; j < block.count; j++) {
            Monomial monomial = extractor->addends.items[block.members[j].addend].monomial;
            array_push(extractor->arena, &sum, monomial);
        }
        if (i + 1 == extractor->blocks.count || extractor->blocks.items[i + 1].sum != block.sum) {
            terms_define(extractor->binomials.terms, block.sum, sum.items, sum.count);
            sum.count = 0;
        }
    }
}

void share_additions(Terms *terms, Budget *budget, uint64_t seed) {
    Arena *arena = arena_new(terms->job);
    Extractor extractor = {.binomials = {.terms = terms, .arena = arena},
                           .arena = arena,
                           .budget = budget,
                           .seed = seed};
    uint32_t old_variables = terms->variables.count;
    assign_bits(&extractor);
    make_blocks(&extractor, budget_left(budget) / 3);
    extractor.highest_degree = affordable_degree(&extractor, budget_left(budget) / RECORD_WORK / 4);
    for (uint32_t i = 0; i < extractor.addends.count; i++) {
        Addend addend = extractor.addends.items[i];
        record_pairs(&extractor, &extractor.blocks.items[addend.block], addend.place);
    }
    offer_grown(&extractor);
    /* Past its budget it records no more pairs, and finishes with those that it has. */
    while (extractor.queue.count && !terms->job->cancelled) {
        budget_spend(budget, RECORD_WORK);
        Choice choice = queue_pop(&extractor.queue);
        Divisor *divisor = &extractor.divisors.items[choice.first];
        if (divisor->offered != choice.second) {
            continue;
        }
        choose_occurrences(&extractor, divisor);
        if (extractor.chosen.count < choice.second) {
            offer(&extractor, choice.first, extractor.chosen.count);
            continue;
        }
        *divisor = (Divisor){.occurrences = NO_ID, .degree = divisor->degree};
        join_chosen(&extractor, old_variables);
        offer_grown(&extractor);
    }
    write_sums(&extractor);
    arena_free(arena);
}
