#include "factorize/factorize.h"

#include "factorize/methods.h"

Graph *factorize(const Graph *normal, const Settings *settings) {
    Terms *terms = terms_of_graph(normal, settings);
    Budget budget = {.job = normal->job, .next_report = BUDGET_REPORT_INTERVAL};
    uint64_t size = (uint64_t)terms->factors.count + terms->monomials.count;
    if (settings->effort > 0) {
        budget_start(&budget, "sharing additions", 100000 + 100 * size);
        share_additions(terms, &budget, 0);
        terms = flatten(terms, FLATTEN_UNSHARED);
        choose_scales(terms);
    }
    budget_start(&budget, "sharing multiplications", 100000 + 100 * size);
    share_multiplications(terms, &budget, SHARING_WORTH, 0);
    terms = flatten(terms, FLATTEN_UNSHARED);
    Graph *factored = terms_to_graph(terms);
    terms_free(terms);
    return factored;
}
