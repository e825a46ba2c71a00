#include "codegen/text/print.h"

#include "codegen/text/body.h"

void print_check_request(Job *job, const PrintRequest *request) {
    if (request->language && strcmp(request->language, "fewop") != 0) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "unknown language '%s'", request->language);
    }
}

void print_program(Buffer *text, const Program *program, const PrintRequest *request) {
    print_check_request(arena_job(text->arena), request);
    Arena *arena = arena_new(arena_job(text->arena));
    const Signature *signature = program->optimized->signature;
    Writer *writer = writer_new(arena, &LANGUAGE_FEWOP, program->type, "formula");
    writer->text = text;
    Naming *naming = naming_new(writer);
    naming_assign(naming, signature);
    ScheduleRequest schedule = {.type = program->type, .registers = 16};
    const Tape *tape = tape_schedule(arena, program->optimized, &schedule);
    uint32_t inputs = signature->inputs.list.count;
    uint32_t outputs = signature->outputs.list.count;
    bool *is_late = arena_array(arena, bool, outputs);
    for (uint32_t i = 0; i < outputs; i++) {
        const char *name = signature->outputs.list.items[i];
        is_late[i] = names_find(&signature->inputs, name, strlen(name)) != NO_ID;
    }
    writer_lines(writer, inputs ? "input $1;" : NULL,
                 PIECES(writer_join(writer, naming->inputs, inputs, ", ")));
    writer_lines(writer, "output $1;", PIECES(writer_join(writer, naming->outputs, outputs, ", ")));
    Plan *plan = plan_tape(naming, tape, &(PlanRequest){.is_late = is_late});
    body_write(body_new(naming, plan), 0, &(Surroundings){0});
    arena_free(arena);
}
