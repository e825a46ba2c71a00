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
    uint64_t outline; /* each unit of an exponent flips one bit */
    double coefficient;
    uint32_t block; /* NO_ID once it has been joined */
    uint32_t place; /* in its block */
    uint32_t stamp;
} Addend;

/* An addend as its block lists it, for quick scanning. */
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
    uint32_t next; /* of the same divisor; until it is recorded, the divisor's hash */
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
    uint8_t *first_bit; /* in outlines, for each of the old variables */
    uint32_t old_variables;
    ARRAY(Addend) addends;
    ARRAY(Block) blocks;
    ARRAY(Occurrence) occurrences;
    ARRAY(Divisor) divisors;
    IdTable table; /* its 32 bits of hash stand for the key: a clash only wastes a step */
    IdArray grown, chosen, sieve;
    Queue queue;
} Extractor;

enum { PAIR_WORK = 2, RECORD_WORK = 8, OUTLINE_BITS = 64 };

static uint32_t distance(uint64_t a, uint64_t b) {
    uint64_t bits = a ^ b;
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F)) * UINT64_C(0x0101010101010101) >>
           56;
}

static uint64_t outline_of(const Extractor *extractor, Monomial monomial) {
    uint64_t outline = 0;
    for (uint32_t i = 0; i < monomial.count; i++) {
        Factor factor = terms_factors(extractor->binomials.terms, monomial)[i];
        uint32_t bit = factor.node < extractor->old_variables ? extractor->first_bit[factor.node]
                                                              : factor.node;
        for (uint32_t j = 0; j < factor.exponent && j < OUTLINE_BITS; j++) {
            outline ^= UINT64_C(1) << (bit + j) % OUTLINE_BITS;
        }
    }
    return outline;
}

static uint32_t hash_of_quotient(const Addend *a, const Addend *b) {
    uint64_t quotient = a->logarithm - b->logarithm;
    const Addend *pair[] = {a, b};
    bool flip = quotient >> 63;
    double ratio = pair[flip]->coefficient / pair[!flip]->coefficient;
    return hash_mix(hash_mix(0, flip ? -quotient : quotient), rough_bits(ratio));
}

static void record(Extractor *extractor, Occurrence occurrence) {
    uint32_t hash = occurrence.next;
    IdProbe probe = id_table_probe(&extractor->table, hash);
    uint32_t id = id_probe_next(&probe);
    if (id == NO_ID) {
        const Addend *addends = extractor->addends.items;
        uint32_t degree =
            distance(addends[occurrence.addend[0]].outline, addends[occurrence.addend[1]].outline);
        id = extractor->divisors.count;
        array_push(extractor->arena, &extractor->divisors,
                   (Divisor){.occurrences = NO_ID, .degree = degree});
        id_table_insert(extractor->arena, &extractor->table, hash, id);
    }
    Divisor *divisor = &extractor->divisors.items[id];
    occurrence.next = divisor->occurrences;
    divisor->occurrences = extractor->occurrences.count;
    extractor->occurrences.items[extractor->occurrences.count++] = occurrence;
    if (++divisor->count > 1 && !divisor->has_grown) {
        divisor->has_grown = true;
        array_push(extractor->arena, &extractor->grown, id);
    }
}

/* Lists the pairs of an addend with those before it in its block, after the occurrences. */
static void list_pairs(Extractor *extractor, uint32_t id) {
    const Addend *addends = extractor->addends.items;
    const Addend *addend = &addends[id];
    const Member *members = extractor->blocks.items[addend->block].members;
    array_reserve(extractor->arena, &extractor->occurrences, addend->place + 1);
    Occurrence *pairs = extractor->occurrences.items + extractor->occurrences.count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < addend->place; i++) {
        pairs[count].addend[1] = members[i].addend;
        count += distance(addend->outline, members[i].outline) <= extractor->highest_degree;
    }
    for (uint32_t i = 0; i < count; i++) {
        pairs[i].addend[0] = id;
        pairs[i].next = hash_of_quotient(addend, &addends[pairs[i].addend[1]]);
    }
    extractor->occurrences.count += count;
    extractor->budget->spent += addend->place / 2 + PAIR_WORK * (uint64_t)count;
}

/* Records the pairs that the addends from `first` on have brought. Most quotients occur once and
 * never will again, so a sieve of two bits for each hash drops them before they cost a lookup. Only
 * two joined addends can have the quotient of an earlier pair. */
static void record_pairs(Extractor *extractor, uint32_t first) {
    uint32_t start = extractor->occurrences.count;
    for (uint32_t id = first; id < extractor->addends.count && budget_spend(extractor->budget, 1);
         id++) {
        list_pairs(extractor, id);
    }
    const Occurrence *pairs = extractor->occurrences.items;
    uint32_t end = extractor->occurrences.count;
    uint32_t words = (end - start) / 2 + 1;
    array_reserve(extractor->arena, &extractor->sieve, words);
    uint32_t *sieve = memset(extractor->sieve.items, 0, words * sizeof *sieve);
    for (uint32_t i = start; i < end; i++) {
        uint32_t *word = &sieve[(uint64_t)pairs[i].next * words >> 32];
        uint32_t once = 1U << pairs[i].next % 16 * 2;
        *word |= once | (*word & once) << 1;
    }
    extractor->occurrences.count = start;
    for (uint32_t i = start; i < end && !extractor->budget->job->cancelled; i++) {
        uint32_t word = sieve[(uint64_t)pairs[i].next * words >> 32];
        if (word >> pairs[i].next % 16 * 2 & 2 || (first > 0 && pairs[i].addend[1] >= first)) {
            record(extractor, pairs[i]);
            budget_spend(extractor->budget, RECORD_WORK);
        }
    }
}

static void add_addend(Extractor *extractor, uint32_t block_id, Monomial monomial) {
    const Terms *terms = extractor->binomials.terms;
    Block *block = &extractor->blocks.items[block_id];
    uint64_t outline = outline_of(extractor, monomial);
    block->members[block->count] = (Member){outline, extractor->addends.count};
    array_push(extractor->arena, &extractor->addends,
               (Addend){monomial, terms_logarithm(terms, monomial), outline,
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

static void join_chosen(Extractor *extractor) {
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
        add_addend(extractor, occurrence.next, joined);
    }
    record_pairs(extractor, extractor->addends.count - extractor->chosen.count);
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
    extractor->old_variables = terms->variables.count;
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
                       terms_monomials(terms, sums.items[i])[j]);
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
    Extractor extractor = {.binomials = {.terms = terms, .arena = arena, .expects_matches = true},
                           .arena = arena,
                           .budget = budget,
                           .seed = seed};
    assign_bits(&extractor);
    uint64_t most_records = budget_left(budget) / (PAIR_WORK + RECORD_WORK) / 2;
    /* The longer the monomials, the smaller the share of pairs that differ in few factors. */
    uint64_t length = terms->factors.count / (terms->monomials.count + 1);
    make_blocks(&extractor, most_records * (length < 3 ? 2 : 6));
    extractor.highest_degree = affordable_degree(&extractor, most_records);
    record_pairs(&extractor, 0);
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
        join_chosen(&extractor);
        offer_grown(&extractor);
    }
    write_sums(&extractor);
    arena_free(arena);
}
