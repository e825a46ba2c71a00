/* Program in, source text out: a header comment, helpers, then the code of unit.h. Linear time. */
#include "codegen/text/print.h"

#include "codegen/text/dot.h"
#include "codegen/text/unit.h"

#include <math.h>

const Language *const LANGUAGES[] = {&LANGUAGE_FEWOP,
                                     &LANGUAGE_C,
                                     &LANGUAGE_CUDA,
                                     &LANGUAGE_FORTRAN,
                                     &LANGUAGE_FORTRAN77,
                                     &LANGUAGE_PYTHON,
                                     &LANGUAGE_JULIA,
                                     &LANGUAGE_MATLAB,
                                     &LANGUAGE_RUST,
                                     &LANGUAGE_MATHEMATICA,
                                     NULL};

static bool asks_for(const PrintRequest *request, const char *language) {
    return strcmp(request->language ? request->language : "fewop", language) == 0;
}

static const Language *find_language(Job *job, const PrintRequest *request) {
    Buffer known = {.arena = job->arena};
    for (const Language *const *language = LANGUAGES; *language; language++) {
        if (asks_for(request, (*language)->name)) {
            return *language;
        }
        buffer_format(&known, "%s, ", (*language)->name);
    }
    job_fail(job, FEWOP_BAD_ARGUMENT, "unknown language '%.40s'; there are %sasm and dot",
             request->language, buffer_string(&known));
}

static Naming *start_naming(Arena *arena, const PrintRequest *request, fewop_type type) {
    Job *job = arena_job(arena);
    const Language *language = find_language(job, request);
    const char *name = request->name ? request->name : "formula";
    Naming *naming = naming_new(writer_new(arena, language, type, name));
    if (language == &LANGUAGE_FEWOP) {
        return naming;
    }
    if (!language->types[type].name) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "%s has no single precision", language->name);
    }
    if (!naming_is_free(naming, name)) {
        job_fail(job, FEWOP_BAD_ARGUMENT,
                 "'%s' cannot name a function in %s: it must be an identifier of at most %d "
                 "characters that the language does not use itself",
                 naming_for_comment(arena, name), language->name, LONGEST_IDENTIFIER);
    }
    naming_reserve(naming, name, strlen(name));
    return naming;
}

void print_check_request(Job *job, const PrintRequest *request, fewop_type type) {
    if (!asks_for(request, "asm") && !asks_for(request, "dot")) {
        start_naming(job->arena, request, type);
    }
}

/* A line per name that stands for an array's element, or that had to change. */
static void list_names(Writer *writer, const char *array, const Names *names,
                       const Piece *printed) {
    Buffer line = {.arena = writer->arena};
    for (uint32_t i = 0; i < names->list.count; i++) {
        const char *name = names->list.items[i];
        line.count = 0;
        if (array) {
            const Routines *routines = writer->language->routines;
            Piece index = writer_integer(writer, i + routines->first_index);
            Piece element = writer_fill(writer, routines->element, PIECES(piece_of(array), index));
            buffer_format(&line, "  %-8s %s", element.text,
                          naming_for_comment(writer->arena, name));
        } else if (strcmp(name, printed[i].text) != 0) {
            buffer_format(&line, "  %s is %s", printed[i].text,
                          naming_for_comment(writer->arena, name));
        } else {
            continue;
        }
        writer_comment(writer, buffer_string(&line));
    }
}

static void describe_names(const Naming *naming, const Signature *signature) {
    Writer *writer = naming->writer;
    const Routines *routines = writer->language->routines;
    if (writer->language->name_style == NAMES_QUOTED) {
        return;
    }
    list_names(writer, routines ? routines->input_array : NULL, &signature->inputs, naming->inputs);
    list_names(writer, routines ? "out" : NULL, &signature->outputs, naming->outputs);
    Names functions = {0};
    for (uint32_t i = 0; i < signature->functions.count; i++) {
        array_push(writer->arena, &functions.list, signature->functions.items[i].name);
    }
    list_names(writer, NULL, &functions, naming->functions);
}

static void describe_window(Writer *writer, const Program *program, bool is_tested) {
    if (!program->fallback) {
        return;
    }
    int exponent = program->window.exponent;
    if (exponent <= 0) {
        writer_comment(writer, "Regrouped steps may overflow or underflow at any input.");
        return;
    }
    bool has_inner = false;
    for (uint32_t i = 0; i < program->window.count; i++) {
        has_inner |= graph_op(program->optimized, program->window.watched[i]) != OP_INPUT;
    }
    int decades = (int)(exponent * (M_LN2 / M_LN10));
    Buffer line = {.arena = writer->arena};
    buffer_format(&line, "is zero or from 2^-%d to 2^%d (1e-%d to 1e%d) in size.", exponent,
                  exponent, decades, decades);
    writer_comment(writer, "Window: no regrouped step overflows or underflows while each input");
    if (has_inner) {
        writer_comment(writer, "and each sum or call inside a regrouped product");
    }
    writer_comment(writer, buffer_string(&line));
    if (is_tested) {
        writer_comment(writer, "Beyond that, the formula is computed as it was written.");
    }
}

static void describe_preparation(Writer *writer, const Signature *signature) {
    writer_comment(writer, "While these inputs stay the same, call _prepare once, then _evaluate:");
    for (uint32_t i = 0; i < signature->inputs.list.count; i++) {
        if (signature->is_parameter[i]) {
            Piece name =
                piece_of(naming_for_comment(writer->arena, signature->inputs.list.items[i]));
            writer_comment(writer, writer_fill(writer, "  $1", &name).text);
        }
    }
}

static void print_source(Buffer *text, Naming *naming, const Program *given) {
    Writer *writer = naming->writer;
    const Language *language = writer->language;
    const Signature *signature = given->optimized->signature;
    naming_assign(naming, signature);

    Program program = *given;
    bool is_tested = language->table && window_needs_test(given);
    if (is_tested && given->window.exponent <= 0) {
        program = (Program){.type = given->type, .optimized = given->fallback};
        given = &program;
    } else if (is_tested) {
        writer_set_window(writer, given->window.exponent);
    } else {
        program.fallback = NULL;
    }
    Buffer code = {.arena = writer->arena};
    writer->text = &code;
    Unit unit = language->routines ? unit_write_routines(naming, &program)
                                   : unit_write_function(naming, program.optimized);

    writer->text = text;
    writer_comment(writer, given->type == FEWOP_TYPE_F32 ? "Optimized by fewop, for f32."
                                                         : "Optimized by fewop.");
    describe_window(writer, given, is_tested);
    describe_names(naming, signature);
    if (unit.prepared_count) {
        describe_preparation(writer, signature);
    }
    writer_lines(writer, language->prologue, NULL);
    writer_lines(writer, unit.has_rounded_product ? language->forbid_fusing : NULL, NULL);
    if (!language->helpers_come_last) {
        writer_flush_helpers(writer);
    }
    buffer_append(text, code.items, code.count);
    writer_flush_helpers(writer);
    writer_lines(writer, unit.has_rounded_product ? language->allow_fusing : NULL, NULL);
    writer_lines(writer, language->epilogue, NULL);
}

void print_program(Buffer *text, const Program *program, const PrintRequest *request) {
    Arena *scratch = arena_new(arena_job(text->arena));
    if (asks_for(request, "asm")) {
        if (!request->target) {
            job_fail(arena_job(scratch), FEWOP_UNSUPPORTED, "the interpreter has no machine code");
        }
        request->target->print_listing(request->target, program, text);
    } else if (asks_for(request, "dot")) {
        dot_print(text, scratch, program);
    } else {
        print_source(text, start_naming(scratch, request, program->type), program);
    }
    arena_free(scratch);
}
