/* Walks a Fortran file statement by statement, with stacks of the open units and constructs. */
#include "rewrite/declare_fortran.h"

#include "parse/source.h"

typedef enum UnitKind { UNIT_PROGRAM, UNIT_INTERFACE, UNIT_TYPE, UNIT_BLOCK } UnitKind;

/* What has a scope. */
typedef struct Unit {
    UnitKind kind;
    Implicit implicit;
    uint32_t declarations; /* the line after its last one, or NO_ID if nothing may be put there */
    bool is_executing;
    bool awaits_procedures;
    bool is_shared; /* from here on, threads may share its variables */
} Unit;

typedef struct Construct {
    uint32_t loop;  /* NO_ID unless it is a DO */
    uint32_t label; /* that ends it, or 0 */
    bool is_masked; /* inside WHERE or FORALL */
    bool is_concurrent;
} Construct;

typedef struct Scanner {
    SourceFile *file;
    FortranText text;
    FortranStatement *statement;
    ARRAY(Unit) units;
    ARRAY(Construct) constructs;
    uint32_t next_directive;
    bool follows_directive;
    bool *is_jumped_to; /* by label */
} Scanner;

static Unit *unit_of(Scanner *scanner) {
    return &array_last(&scanner->units);
}

static uint32_t offset_of(const Scanner *scanner) {
    return scanner->statement->offsets[0];
}

static Span read_resolved(Scanner *scanner) {
    Span span = fortran_rest(scanner->file, scanner->statement);
    fortran_resolve(scanner->file, &unit_of(scanner)->implicit, span);
    return span;
}

static void note_specification(Scanner *scanner) {
    const SourceFile *file = scanner->file;
    bool is_usable = !scanner->statement->shares_line && file->open_conditions.count == 1;
    unit_of(scanner)->declarations =
        is_usable ? file_next_line(file, scanner->statement->end) : NO_ID;
}

static void open_unit(Scanner *scanner, UnitKind kind) {
    bool inherits = unit_of(scanner)->kind != UNIT_INTERFACE;
    Unit unit = {.kind = kind,
                 .implicit = inherits ? unit_of(scanner)->implicit : fortran_default_implicit(),
                 .awaits_procedures = kind == UNIT_INTERFACE,
                 .is_shared = kind == UNIT_BLOCK && unit_of(scanner)->is_shared};
    array_push(scanner->file->arena, &scanner->units, unit);
    scope_open(scanner->file);
    note_specification(scanner);
}

static void close_unit(Scanner *scanner) {
    if (scanner->units.count == 1) {
        return;
    }
    UnitKind kind = array_pop(&scanner->units).kind;
    scope_close(scanner->file);
    if (kind == UNIT_PROGRAM) {
        scanner->constructs.count = 1;
    } else if (kind != UNIT_BLOCK) {
        note_specification(scanner);
    }
}

static uint32_t declare_name(Scanner *scanner, uint32_t scope, uint32_t lexeme, Role role) {
    SourceFile *file = scanner->file;
    uint32_t symbol = symbol_declare(file, scope, lexeme_at(file, lexeme).name);
    symbol_at(file, symbol)->role = role;
    return symbol;
}

/* A FUNCTION or SUBROUTINE statement. Its arguments hide the host's names. */
static bool read_procedure(Scanner *scanner) {
    SourceFile *file = scanner->file;
    FortranStatement *statement = scanner->statement;
    FortranType type;
    bool is_typed = false;
    for (uint32_t before = NO_ID; before != statement->at;) {
        before = statement->at;
        static const char *const prefixes[] = {"recursive", "pure", "impure", "elemental",
                                               "module"};
        for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
            fortran_accept(statement, prefixes[i]);
        }
        is_typed = is_typed || fortran_accept_type(file, statement, &type);
    }
    bool is_function = fortran_accept(statement, "function");
    if (!is_function && (is_typed || !fortran_accept(statement, "subroutine"))) {
        return false;
    }
    Span head = fortran_rest(file, statement);
    uint32_t outer = file->scope;
    if (unit_of(scanner)->kind == UNIT_INTERFACE) {
        outer = file->scopes.items[outer].parent;
    }
    if (outer != SCOPE_FILE) {
        declare_name(scanner, outer, head.first, ROLE_OTHER);
    }
    open_unit(scanner, UNIT_PROGRAM);
    uint32_t result = lexemes_find(file, (Span){head.first + 1, head.end}, " result ");
    result = result + 2 < head.end ? result + 2 : head.first;
    for (uint32_t i = head.first; i < head.end; i++) {
        if (lexeme_is_name(file, i) && !(lexeme_is(file, i + 1, "(") && i != result)) {
            Symbol *symbol = symbol_at(file, declare_name(scanner, file->scope, i, ROLE_VARIABLE));
            symbol->awaits_type = true;
            if (i == result && is_typed) {
                *symbol = (Symbol){
                    symbol->name,      symbol->scope,
                    symbol->condition, .type = type.type == BASE_RECORD ? BASE_UNKNOWN : type.type,
                    .is_typed = true,  .kind = BASE_UNKNOWN};
            }
        }
    }
    return true;
}

static bool read_unit_start(Scanner *scanner) {
    SourceFile *file = scanner->file;
    FortranStatement *statement = scanner->statement;
    bool is_outermost = scanner->units.count == 1;
    bool is_module = is_outermost && fortran_accept(statement, "module");
    bool is_extension = is_outermost ? !is_module && fortran_accept(statement, "submodule(")
                                     : unit_of(scanner)->kind == UNIT_PROGRAM &&
                                           fortran_accept(statement, "moduleprocedure");
    if (is_module || is_extension || fortran_accept(statement, "program") ||
        fortran_accept(statement, "blockdata")) {
        open_unit(scanner, UNIT_PROGRAM);
        file->scopes.items[file->scope].is_doubtful = is_extension;
        if (is_module) {
            uint32_t tag =
                declare_name(scanner, SCOPE_TAGS, fortran_rest(file, statement).first, ROLE_OTHER);
            symbol_at(file, tag)->members = file->scope;
        }
        return true;
    }
    return read_procedure(scanner);
}

static void open_construct(Scanner *scanner, Construct construct) {
    construct.is_masked |= array_last(&scanner->constructs).is_masked;
    construct.is_concurrent |= array_last(&scanner->constructs).is_concurrent;
    array_push(scanner->file->arena, &scanner->constructs, construct);
}

static void close_construct(Scanner *scanner) {
    SourceFile *file = scanner->file;
    if (scanner->constructs.count > 1) {
        uint32_t loop = array_pop(&scanner->constructs).loop;
        if (loop != NO_ID) {
            file->loops.items[loop].steps.end = ++file->step;
            file->loops.items[loop].end = scanner->statement->end;
        }
    }
}

static bool accepts_any(FortranStatement *statement, const char *keywords) {
    for (const char *at = keywords; *at;) {
        size_t length = strcspn(at, " ");
        if (strncmp(statement->folded + statement->at, at, length) == 0) {
            statement->at += (uint32_t)length;
            return true;
        }
        at += length + (at[length] == ' ');
    }
    return false;
}

static bool read_end(Scanner *scanner) {
    FortranStatement *statement = scanner->statement;
    if (!fortran_accept(statement, "end")) {
        return false;
    }
    if (accepts_any(statement, "do if select where forall critical")) {
        close_construct(scanner);
    } else if (statement->at == statement->length ||
               accepts_any(statement, "subroutine function program module submodule procedure "
                                      "block interface type associate")) {
        close_unit(scanner);
    } else {
        statement->at = 0;
        return false;
    }
    return true;
}

static void find_entry_test(const SourceFile *file, Loop *loop, Span bounds) {
    Span items[3];
    uint32_t count = 0;
    for (Span list = bounds; count < 3 && lexemes_next_item(file, &list, &items[count]);) {
        count++;
    }
    const char *step = count == 3 ? lexemes_text(file, items[2], NO_ID, NULL) : "1";
    bool descends = *step == '-';
    if (count < 2 || step[descends + strspn(step + descends, "0123456789")] ||
        symbol_at(file, loop->variable)->type != BASE_INTEGER) {
        return;
    }
    for (uint32_t i = bounds.first; i < bounds.end; i++) {
        Lexeme lexeme = lexeme_at(file, i);
        BaseType type = lexeme.kind == LEXEME_NUMBER ? number_type(file, lexeme)
                        : lexeme.symbol == NO_ID     ? BASE_INTEGER
                                                     : symbol_at(file, lexeme.symbol)->type;
        bool is_measured =
            i > bounds.first + 1 && lexeme_is_among(file, i - 2, " size lbound ubound ");
        if (lexeme.symbol == loop->variable ||
            ((type == BASE_F32 || type == BASE_F64) && !is_measured)) {
            return;
        }
    }
    Buffer test = {.arena = file->arena};
    buffer_format(&test, "%s %s %s", lexemes_text(file, items[0], NO_ID, NULL),
                  file->form == FORM_FIXED_FORTRAN ? (descends ? ".ge." : ".le.")
                                                   : (descends ? ">=" : "<="),
                  lexemes_text(file, items[1], NO_ID, NULL));
    loop->entry_test = buffer_string(&test);
}

/* 0 if there is none. */
static uint32_t accept_label(FortranStatement *statement) {
    uint32_t label = 0;
    for (; is_digit(statement->folded[statement->at]); statement->at++) {
        label = (label * 10 + (uint32_t)(statement->folded[statement->at] - '0')) % LABEL_COUNT;
    }
    return label;
}

static void read_do(Scanner *scanner) {
    SourceFile *file = scanner->file;
    FortranStatement *statement = scanner->statement;
    Construct construct = {.loop = file->loops.count, .label = accept_label(statement)};
    fortran_accept(statement, ",");
    construct.is_concurrent = fortran_accept(statement, "concurrent(");
    bool is_while = strncmp(statement->folded + statement->at, "while(", 6) == 0;
    statement->at += is_while ? 5 : 0;
    Span header = read_resolved(scanner);
    Loop loop = {.parent = array_last(&scanner->constructs).loop,
                 .steps = {file->step, NO_ID},
                 .offset = offset_of(scanner),
                 .variable = NO_ID};
    bool counts = !construct.is_concurrent && header.first < header.end &&
                  lexeme_is(file, header.first + 1, "=") &&
                  lexeme_at(file, header.first).symbol != NO_ID;
    loop.header = counts ? (Span){header.first + 2, header.end} : header;
    if (effect_purity(file, loop.header) == IMPURE || !(counts || is_while)) {
        effect_store_anywhere(file);
    } else if (counts) {
        loop.variable = lexeme_at(file, header.first).symbol;
        effect_store(file, loop.variable, BASE_INTEGER);
        find_entry_test(file, &loop, loop.header);
    } else {
        loop.entry_test = lexemes_text(file, lexeme_inside(file, header.first), NO_ID, NULL);
    }
    if (statement->label || statement->shares_line || statement->is_doubtful ||
        scanner->follows_directive) {
        loop.entry_test = NULL;
    }
    array_push(file->arena, &file->loops, loop);
    open_construct(scanner, construct);
}

static void read_assignment(Scanner *scanner, Span span, uint32_t equals) {
    SourceFile *file = scanner->file;
    const FortranStatement *statement = scanner->statement;
    uint32_t region = file_region_at(file, offset_of(scanner));
    if (region == NO_ID) {
        return;
    }
    effect_record(file, span);
    Construct around = array_last(&scanner->constructs);
    bool is_private = !unit_of(scanner)->is_shared && !around.is_concurrent;
    Assignment assignment = {.step = file->step,
                             .loop = around.loop,
                             .target = {span.first, equals},
                             .value = {equals + 1, span.end},
                             .offset = offset_of(scanner),
                             .value_end = statement->end,
                             .end = statement->end,
                             .comments = statement->comments,
                             .declarations = is_private ? unit_of(scanner)->declarations : NO_ID};
    bool ends_loop = statement->label == around.label && !scanner->is_jumped_to[statement->label] &&
                     assignment.declarations != NO_ID;
    const char *obstacle =
        statement->is_doubtful || scanner->follows_directive
            ? "a directive, or text past column 72, may change it"
        : statement->shares_line         ? "it shares its line with another statement"
        : statement->label && !ends_loop ? "a jump may lead to its label"
        : around.is_masked               ? "it is an array assignment"
        : equals + 1 == span.end || region != file_region_at(file, statement->end - 1)
            ? "it is not complete"
            : NULL;
    if (obstacle) {
        file_note(file, assignment.offset, "left alone: %s", obstacle);
    } else {
        array_push(file->arena, &file->assignments, assignment);
    }
}

/* IF, WHERE and FORALL, with a block or with one statement. */
static void read_conditional(Scanner *scanner, bool is_if, bool continues) {
    SourceFile *file = scanner->file;
    Span span = read_resolved(scanner);
    Span rest = {lexeme_skip(file, span.first), span.end};
    if (!is_if || effect_purity(file, lexeme_inside(file, span.first)) == IMPURE) {
        effect_store_anywhere(file);
    }
    if (continues) {
        return;
    }
    if (is_if ? rest.first + 1 == rest.end && lexeme_is(file, rest.first, "then")
              : rest.first >= rest.end) {
        open_construct(scanner, (Construct){.loop = NO_ID, .is_masked = !is_if});
    } else if (lexemes_find(file, rest, " = ") < rest.end) {
        effect_record(file, rest);
        if (file_region_at(file, offset_of(scanner)) != NO_ID) {
            file_note(file, offset_of(scanner),
                      "left alone: it has its condition in the same statement", NULL);
        }
    } else {
        effect_store_anywhere(file);
    }
}

/* The names of ASSOCIATE and SELECT TYPE hide others, and stand for storage that is not known. */
static void declare_associations(Scanner *scanner, Span span) {
    for (uint32_t i = span.first; i < span.end; i++) {
        if (lexeme_is(scanner->file, i + 1, "=>")) {
            declare_name(scanner, scanner->file->scope, i, ROLE_OTHER);
        }
    }
}

static void read_executable(Scanner *scanner) {
    FortranStatement *statement = scanner->statement;
    const char *rest = statement->folded + statement->at;
    uint32_t declarations = unit_of(scanner)->declarations;
    unit_of(scanner)->is_executing = true;
    if (fortran_accept(statement, "do")) {
        read_do(scanner);
    } else if (strncmp(rest, "if(", 3) == 0 || strncmp(rest, "elseif(", 7) == 0) {
        statement->at += (uint32_t)strcspn(rest, "(");
        read_conditional(scanner, true, *rest == 'e');
    } else if (strncmp(rest, "where(", 6) == 0 || strncmp(rest, "forall(", 7) == 0) {
        statement->at += (uint32_t)strcspn(rest, "(");
        read_conditional(scanner, false, false);
    } else if (accepts_any(statement, "select critical")) {
        effect_store_anywhere(scanner->file);
        declare_associations(scanner, fortran_rest(scanner->file, statement));
        open_construct(scanner, (Construct){.loop = NO_ID});
    } else if (accepts_any(statement, "block associate(")) {
        effect_store_anywhere(scanner->file);
        open_unit(scanner, UNIT_BLOCK);
        declare_associations(scanner, fortran_rest(scanner->file, statement));
        unit_of(scanner)->is_executing = *rest == 'a';
        unit_of(scanner)->declarations = declarations;
    } else if (!accepts_any(statement, "continue else")) {
        effect_store_anywhere(scanner->file);
    }
}

/* The place of its "=", if the statement has the shape `name(...)%name = value`; or NO_ID. */
static uint32_t find_assignment(const SourceFile *file, Span span) {
    uint32_t equals = reference_read(file, span.first).end;
    bool assigns = lexeme_is_name(file, span.first) && lexeme_is(file, equals, "=") &&
                   lexemes_find(file, span, " , ") == span.end;
    return assigns ? equals : NO_ID;
}

static bool read_type_start(Scanner *scanner) {
    SourceFile *file = scanner->file;
    FortranStatement *statement = scanner->statement;
    if (strncmp(statement->folded, "type(", 5) == 0 || !fortran_accept(statement, "type")) {
        return false;
    }
    Span head = fortran_rest(file, statement);
    uint32_t colons = lexemes_find(file, head, " :: ");
    uint32_t type =
        declare_name(scanner, file->scope, colons < head.end ? colons + 1 : head.first, ROLE_TYPE);
    open_unit(scanner, UNIT_TYPE);
    symbol_at(file, type)->members = file->scope;
    return true;
}

static bool read_specification(Scanner *scanner) {
    FortranStatement *statement = scanner->statement;
    if (accepts_any(statement, "interface abstractinterface")) {
        declare_name(scanner, scanner->file->scope, fortran_rest(scanner->file, statement).first,
                     ROLE_OTHER);
        open_unit(scanner, UNIT_INTERFACE);
        return true;
    }
    if (read_type_start(scanner) || accepts_any(statement, "data format( entry")) {
        return true;
    }
    Unit *unit = unit_of(scanner);
    if (fortran_declare(scanner->file, statement, &unit->implicit)) {
        note_specification(scanner);
        return true;
    }
    return unit->kind == UNIT_INTERFACE || unit->kind == UNIT_TYPE;
}

static void read_statement(Scanner *scanner) {
    SourceFile *file = scanner->file;
    FortranStatement *statement = scanner->statement;
    Span span = fortran_rest(file, statement);
    uint32_t equals = find_assignment(file, span);
    if (equals == NO_ID && unit_of(scanner)->awaits_procedures && read_unit_start(scanner)) {
        return;
    }
    statement->at = 0;
    if (scanner->units.count == 1) {
        open_unit(scanner, UNIT_PROGRAM); /* a main program needs no heading */
        unit_of(scanner)->declarations = NO_ID;
        unit_of(scanner)->is_shared = scanner->text.is_parallel;
    }
    if (equals != NO_ID) {
        fortran_resolve(file, &unit_of(scanner)->implicit, span);
        uint32_t target = lexeme_at(file, span.first).symbol;
        bool defines_function = !unit_of(scanner)->is_executing &&
                                lexeme_is(file, span.first + 1, "(") &&
                                (target == NO_ID || !symbol_at(file, target)->rank);
        if (defines_function && !file->scopes.items[file->scope].is_doubtful) {
            declare_name(scanner, file->scope, span.first, ROLE_OTHER);
            return;
        }
        unit_of(scanner)->is_executing = true;
        read_assignment(scanner, span, equals);
    } else if (strcmp(statement->folded, "contains") == 0) {
        unit_of(scanner)->awaits_procedures = unit_of(scanner)->kind == UNIT_PROGRAM;
    } else if (lexeme_is_name(file, span.first) && lexeme_is(file, span.first + 1, ":")) {
        statement->at = lexeme_at(file, span.first).length + 1; /* a construct's name */
        read_executable(scanner);
    } else if (!read_end(scanner) &&
               (unit_of(scanner)->is_executing || !read_specification(scanner))) {
        read_executable(scanner);
    }
}

static bool might_jump(const FortranStatement *statement) {
    const char *text = statement->folded;
    return text && (strstr(text, "goto") || strncmp(text, "assign", 6) == 0 ||
                    strstr(text, "err=") || strstr(text, "end=") ||
                    (strncmp(text, "call", 4) == 0 && (strstr(text, ",*") || strstr(text, "(*"))) ||
                    (strncmp(text, "if(", 3) == 0 && !strchr(strrchr(text, '('), '=') &&
                     is_digit(text[statement->length - 1])));
}

/* Any number in a statement that might jump is taken for a label, in every unit of the file. */
static void find_jump_targets(Scanner *scanner) {
    scanner->is_jumped_to = arena_zeroed(scanner->file->arena, bool, LABEL_COUNT);
    for (uint32_t i = 0; i < scanner->text.statements.count; i++) {
        FortranStatement statement = scanner->text.statements.items[i];
        for (uint32_t end = might_jump(&statement) ? statement.length : 0; statement.at < end;
             statement.at++) {
            scanner->is_jumped_to[accept_label(&statement)] = true;
        }
    }
}

void scan_fortran(SourceFile *file) {
    Scanner scanner = {.file = file, .text = fortran_read_lines(file)};
    array_push(file->arena, &scanner.units,
               (Unit){.implicit = fortran_default_implicit(), .awaits_procedures = true});
    array_push(file->arena, &scanner.constructs, (Construct){.loop = NO_ID});
    find_jump_targets(&scanner);
    for (uint32_t i = 0; i < scanner.text.statements.count; i++, file->step++) {
        FortranStatement *statement = scanner.statement = &scanner.text.statements.items[i];
        if (statement->is_directive) {
            Span words = preprocessor_read(file, statement->text, statement->length);
            Scope *scope = &file->scopes.items[file->scope];
            scope->has_include |= lexeme_is(file, words.first, "include");
            scope->is_doubtful |= scope->has_include;
            unit_of(&scanner)->declarations =
                unit_of(&scanner)->is_executing ? unit_of(&scanner)->declarations : NO_ID;
            effect_store_anywhere(file);
            continue;
        }
        const IdArray *directives = &scanner.text.directives;
        scanner.follows_directive = false;
        for (; scanner.next_directive < directives->count &&
               directives->items[scanner.next_directive] < statement->end;
             scanner.next_directive++) {
            scanner.follows_directive = true;
        }
        bool shares = scanner.follows_directive || strcmp(statement->folded, "save") == 0;
        unit_of(&scanner)->is_shared |= shares && scanner.text.is_parallel;
        bool is_entered = statement->label && scanner.is_jumped_to[statement->label];
        if (scanner.follows_directive || statement->is_doubtful || is_entered) {
            effect_store_anywhere(file);
            file->step++;
        }
        read_statement(&scanner);
        while (statement->label && array_last(&scanner.constructs).label == statement->label) {
            close_construct(&scanner);
        }
    }
}
