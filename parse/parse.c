#include "parse/parse.h"

#include "parse/lowering.h"

static SymbolId intern_host_name(Lowering *lowering, const char *name) {
    if (!name || !*name) {
        job_fail(lowering->job, FEWOP_BAD_ARGUMENT, "a constant or callback has no name");
    }
    for (; *name; name++) {
        buffer_byte(&lowering->spelling,
                    has_trait(lowering, DIALECT_IGNORES_CASE) ? lower_case(*name) : *name);
    }
    return spelling_finish(lowering);
}

static void add_host_names(Lowering *lowering, const ParseOptions *options) {
    for (size_t i = 0; i < options->function_count; i++) {
        SymbolId name = intern_host_name(lowering, options->functions[i].name);
        meaning_of(lowering, name)->host = &options->functions[i];
        lowering->has_effects |= !options->functions[i].pure;
    }
    for (size_t i = 0; i < options->constant_count; i++) {
        VariableId id =
            variable_global(lowering, intern_host_name(lowering, options->constants[i].name));
        variable_at(lowering, id)->hides_constant = true;
        variable_at(lowering, id)->state.value =
            real_value(graph_constant(lowering->graph, options->constants[i].value));
    }
}

Graph *parse_formula(Job *job, const char *text, size_t length, const ParseOptions *options) {
    const Dialect *dialect = dialect_find(job, options->dialect);
    Names chosen = {0};
    if (options->outputs) {
        parse_name_list(job, options->dialect, "outputs", options->outputs, &chosen);
    }
    job->text = text;
    job->length = length;
    Arena *arena = arena_new(job);
    Tree tree;
    Lowering lowering;
    tree_parse(&tree, arena, dialect, text, length);
    lowering_start(&lowering, &tree, graph_new(job, arena_zeroed(job->arena, Signature, 1)));
    add_host_names(&lowering, options);
    results_lower(&lowering, options->outputs ? &chosen : NULL);
    arena_free(arena);
    return lowering.graph;
}

/* Returns the comma or zero after the name. */
static const char *read_listed_name(const Dialect *dialect, const char *at, Buffer *name) {
    bool is_quoted = false;
    for (int depth = 0; *at && (*at != ',' || depth > 0 || is_quoted); at++) {
        bool is_quote = *at == '`' && !(dialect->name_rest & CLASS_BACKTICK);
        if (is_quote && is_quoted && at[1] == '`') {
            buffer_byte(name, *at++);
        } else if (is_quote) {
            is_quoted = !is_quoted;
        } else if (is_quoted || !is_one_of(*at, " \t\r\n")) {
            depth += is_quoted ? 0 : is_one_of(*at, "([{") - is_one_of(*at, ")]}");
            buffer_byte(name, dialect_has(dialect, DIALECT_IGNORES_CASE) ? lower_case(*at) : *at);
        }
    }
    return at;
}

void parse_name_list(Job *job, const char *dialect_name, const char *option, const char *list,
                     Names *names) {
    const Dialect *dialect = dialect_find(job, dialect_name);
    Buffer name = {.arena = job->arena};
    if (dialect->prepare == source_prepare_mathematica) {
        Source source;
        source_open(&source, job->arena, list, strlen(list), dialect->prepare);
        list = source.text.items;
    }
    for (const char *at = list; at[strspn(at, " \t")]; at += *at == ',') {
        name.count = 0;
        at = read_listed_name(dialect, at, &name);
        if (!name.count) {
            job_fail(job, FEWOP_BAD_ARGUMENT, "%s: the list has an empty name", option);
        }
        uint32_t count = names->list.count;
        if (names_add(job->arena, names, name.items, name.count) != count) {
            job_fail(job, FEWOP_BAD_ARGUMENT, "%s: '%s' is listed twice", option,
                     buffer_string(&name));
        }
    }
}

/* Equal but for letter case and one letter added, lost or changed. */
static bool is_near(const char *typed, const char *name) {
    size_t left = strlen(typed);
    size_t right = strlen(name);
    size_t most_edits = right > 2;
    for (; left && right && lower_case(*typed) == lower_case(*name); left--, right--) {
        typed++, name++;
    }
    while (left && right && lower_case(typed[left - 1]) == lower_case(name[right - 1])) {
        left--, right--;
    }
    return left <= most_edits && right <= most_edits;
}

const char *parse_likely_function(Job *job, const char *dialect, const char *name) {
    const Library *library = dialect_find(job, dialect)->library;
    const char *likely = NULL;
    for (int i = 0; i < MOST_TABLES && library->functions[i]; i++) {
        for (const Builtin *entry = library->functions[i]; *entry->name; entry++) {
            if (strcmp(entry->name, name) == 0) {
                return NULL;
            }
            likely = !likely && is_near(name, entry->name) ? entry->name : likely;
        }
    }
    return likely;
}
