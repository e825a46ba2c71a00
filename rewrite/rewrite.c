#include "rewrite/rewrite.h"

#include "codegen/text/plan.h"
#include "ir/cost.h"
#include "rewrite/group.h"

enum { LARGEST_SOURCE = 1 << 28, DEEPEST_NEST = 16 };

typedef struct Rewriter {
    const RewriteRequest *request;
    SourceFile *file;
    Language language;
    Spelling spellings[SPELLING_COUNT];
    Writer *writers[2];
    Naming *naming;
    Group group;
} Rewriter;

/* No helper can be added to the user's file, and fusing is left to the user's compiler. */
static void adapt_language(Rewriter *rewriter) {
    // clang-format off
    static const Spelling in_c[SPELLING_COUNT] = {
        FUSED_BY_INFIX("*"), [OP_MIN] = ATOM("fmin$S($1, $2)"), [OP_MAX] = ATOM("fmax$S($1, $2)")};
    static const Spelling in_fortran[SPELLING_COUNT] = {
        [OP_MIN] = ATOM("min($1, $2)"), [OP_MAX] = ATOM("max($1, $2)")};
    // clang-format on
    static const Language *const languages[] = {&LANGUAGE_C, &LANGUAGE_FORTRAN,
                                                &LANGUAGE_FORTRAN77};
    SourceFile *file = rewriter->file;
    const Spelling *own = file_is_c(file) ? in_c : in_fortran;
    rewriter->language = *languages[file->form];
    for (size_t i = 0; i < SPELLING_COUNT; i++) {
        rewriter->spellings[i] = own[i].text ? own[i] : rewriter->language.spellings[i];
    }
    rewriter->language.spellings = rewriter->spellings;
    for (int type = FEWOP_TYPE_F64; type <= FEWOP_TYPE_F32; type++) {
        rewriter->writers[type] =
            writer_new(file->arena, &rewriter->language, (fewop_type)type, "");
    }
    rewriter->naming = naming_new(rewriter->writers[FEWOP_TYPE_F64]);
    rewriter->naming->stem = "fw";
    for (uint32_t i = 0; i < file->words.list.count; i++) {
        const char *word = file->words.list.items[i];
        const char *stem = strstr(word, "fw"); /* in Fortran, a keyword may cling to a name */
        if (stem) {
            naming_reserve(rewriter->naming, stem, strlen(stem));
        }
    }
}

/* Work can leave a loop that is all in the region, if the loops inside it are sure to run too. */
static IdArray find_loops(const SourceFile *file, const Assignment *assignment) {
    uint32_t chain[DEEPEST_NEST];
    uint32_t count = 0;
    uint32_t region = file_region_at(file, assignment->offset);
    bool can_declare = file_is_c(file) || assignment->declarations != NO_ID;
    for (uint32_t id = assignment->loop; can_declare && id != NO_ID && count < DEEPEST_NEST;) {
        const Loop *loop = &file->loops.items[id];
        bool is_usable = loop->entry_test && loop->steps.end != NO_ID &&
                         file_region_at(file, loop->offset) == region &&
                         file_region_at(file, loop->end - 1) == region;
        for (uint32_t i = 0; i < count && is_usable; i++) {
            const Loop *inner = &file->loops.items[chain[i]];
            is_usable = !effect_changes(file, inner->header, loop->steps, inner->variable) &&
                        !effect_changes(file, inner->condition, loop->steps, inner->variable);
        }
        if (!is_usable) {
            break;
        }
        chain[count++] = id;
        id = loop->parent;
    }
    IdArray loops = {0};
    while (count > 0) {
        array_push(file->arena, &loops, chain[--count]);
    }
    return loops;
}

static void begin_group(Rewriter *rewriter, const Assignment *first, fewop_type type) {
    SourceFile *file = rewriter->file;
    rewriter->group =
        (Group){.file = file,
                .language = &rewriter->language,
                .writers = rewriter->writers,
                .type = type,
                .written = graph_new(file->job, arena_zeroed(file->arena, Signature, 1)),
                .statements = first,
                .loops = find_loops(file, first)};
}

/* Only their number matters, and which inputs stay the same in the innermost loop. */
static void name_slots(const Group *group) {
    Arena *arena = group->file->arena;
    Signature *signature = group->written->signature;
    bool *is_parameter = arena_array(arena, bool, group->inputs.count);
    for (uint32_t i = 0; i < group->inputs.count || i < group->count; i++) {
        Piece name = writer_integer(group->writers[0], i);
        if (i < group->count) {
            names_add(arena, &signature->outputs, name.text, name.length);
        }
        if (i < group->inputs.count) {
            names_add(arena, &signature->inputs, name.text, name.length);
            is_parameter[i] = group->inputs.items[i].depth < group->loops.count;
            signature->is_parameter = is_parameter[i] ? is_parameter : signature->is_parameter;
        }
    }
}

static void finish_group(Rewriter *rewriter) {
    Group *group = &rewriter->group;
    if (!group->count) {
        return;
    }
    name_slots(group);
    bool is_regrouped;
    Program program = rewriter->request->optimize(group->written, group->type,
                                                  rewriter->request->context, &is_regrouped);
    const Graph *machine = program.optimized;
    if (window_needs_test(&program)) {
        /* A test in the loop would cost more than regrouping saves. */
        file_note(group->file, group->statements[0].offset,
                  "kept in its written order, since regrouped steps could overflow or underflow; "
                  "--math fast regroups anyway",
                  NULL);
        machine = program.fallback;
        is_regrouped = false;
    }
    bool gains = is_regrouped ||
                 cost_measure(machine).operations < cost_measure_written(group->written).operations;
    if (!group_emit(group, rewriter->naming, machine, !gains) && gains) {
        file_note(group->file, group->statements[0].offset,
                  "left alone: the optimized form needs what this file cannot express", NULL);
    }
    graph_free(group->written);
    group->count = 0;
}

static bool continues_group(const Group *group, const Assignment *next, fewop_type type) {
    const Assignment *last = group->count ? &group->statements[group->count - 1] : NULL;
    return last && last + 1 == next && last->step + 1 == next->step && group->type == type &&
           !group->statements[0].needs_braces && !next->needs_braces &&
           file_region_at(group->file, last->offset) == file_region_at(group->file, next->offset);
}

static SourceFile *open_file(Job *job, const RewriteRequest *request) {
    static const char *const dialects[] = {"c", "fortran", "fortran77"};
    size_t form = 0;
    while (form < COUNT_OF(dialects) &&
           (!request->dialect || strcmp(request->dialect, dialects[form]) != 0)) {
        form++;
    }
    if (form == COUNT_OF(dialects)) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "rewrite takes a file in c, fortran or fortran77");
    }
    if (request->length > LARGEST_SOURCE) {
        job_fail(job, FEWOP_TOO_LARGE, "the file is larger than 256 MiB");
    }
    char *text = arena_zeroed(job->arena, char, request->length + 8);
    if (request->length) {
        memcpy(text, request->source, request->length);
    }
    job->text = text;
    job->length = request->length;
    SourceFile *file = arena_array(job->arena, SourceFile, 1);
    *file =
        (SourceFile){job, job->arena, (SourceForm)form, text, .length = (uint32_t)request->length};
    scopes_start(file);
    return file;
}

void rewrite_source(Job *job, const RewriteRequest *request, Buffer *result, Buffer *notes) {
    SourceFile *file = open_file(job, request);
    (file_is_c(file) ? scan_c : scan_fortran)(file);
    if (!file->regions.count) {
        file_note(file, 0,
                  "nothing is marked: put the comments 'fewop begin' and 'fewop end' around it",
                  NULL);
    } else if (array_last(&file->regions).end == NO_ID) {
        job_fail_at(job, FEWOP_BAD_INPUT, array_last(&file->regions).first,
                    "'fewop begin' without a 'fewop end'");
    }
    Rewriter rewriter = {.request = request, .file = file};
    adapt_language(&rewriter);
    for (uint32_t i = 0; i < file->assignments.count; i++) {
        const Assignment *assignment = &file->assignments.items[i];
        Arena *scratch = arena_new(job);
        Reading *reading = group_read(file, scratch, assignment);
        if (reading && !continues_group(&rewriter.group, assignment, reading_type(reading))) {
            finish_group(&rewriter);
            begin_group(&rewriter, assignment, reading_type(reading));
        }
        if (reading) {
            group_add(&rewriter.group, reading);
        }
        arena_free(scratch);
    }
    finish_group(&rewriter);
    file_apply_edits(file, result);
    file_list_notes(file, notes);
}
