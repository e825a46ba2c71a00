/* Walks a C file statement by statement, with a stack of the constructs that are open. */
#include "rewrite/declare_c.h"

#include "parse/source.h"

typedef enum FrameKind {
    FRAME_BLOCK,
    FRAME_RECORD,
    /* These end with the next statement. */
    FRAME_LOOP,
    FRAME_IF,
    FRAME_BODY
} FrameKind;

typedef struct Frame {
    FrameKind kind;
    uint32_t loop; /* that runs what is inside on every pass */
    bool is_typedef;
    bool is_struct;
    bool is_shared; /* outside all functions */
    uint32_t tag;   /* its name, or NO_ID */
} Frame;

typedef struct Scanner {
    SourceFile *file;
    uint32_t at;
    uint32_t end;
    ARRAY(Frame) frames;
    Names exposed;
    bool follows_label;
    bool follows_pragma;
    bool joins_loops; /* the pragma treats a nest of loops as one */
} Scanner;

static uint32_t end_offset(const SourceFile *file, uint32_t index) {
    return lexeme_at(file, index).offset + lexeme_at(file, index).length;
}

/* Macros included, any name after an ampersand. */
static void find_exposed(Scanner *scanner) {
    const SourceFile *file = scanner->file;
    for (const char *at = file->text; (at = memchr(at, '&', file->length - (at - file->text)));) {
        bool is_logical = at[1] == '&';
        at += 1 + is_logical;
        at += strspn(at, " \t\r\n(");
        size_t length = 0;
        while (is_alphanumeric(at[length])) {
            length++;
        }
        names_add(file->arena, &scanner->exposed, at, is_logical ? 0 : length);
    }
}

static void push_frame(Scanner *scanner, FrameKind kind, uint32_t loop) {
    array_push(scanner->file->arena, &scanner->frames, (Frame){.kind = kind, .loop = loop});
    scope_open(scanner->file);
}

static bool needs_braces(const Scanner *scanner) {
    return scanner->follows_label || array_last(&scanner->frames).kind >= FRAME_LOOP;
}

/* Closes the constructs whose body the statement before scanner->at was. */
static void finish_statement(Scanner *scanner) {
    SourceFile *file = scanner->file;
    while (array_last(&scanner->frames).kind >= FRAME_LOOP) {
        Frame *frame = &array_last(&scanner->frames);
        if (frame->kind == FRAME_IF && lexeme_is(file, scanner->at, "else")) {
            frame->kind = FRAME_BODY;
            scanner->at++;
            break;
        }
        if (frame->kind == FRAME_LOOP) {
            Loop *loop = &file->loops.items[frame->loop];
            loop->steps.end = ++file->step;
            loop->end = end_offset(file, scanner->at - 1);
        }
        scanner->frames.count--;
        scope_close(file);
        file->step++;
    }
}

static bool read_directives(Scanner *scanner, Span span) {
    SourceFile *file = scanner->file;
    bool found = false;
    for (uint32_t i = span.first; i < span.end; i++) {
        Lexeme line = lexeme_at(file, i);
        if (line.kind == LEXEME_DIRECTIVE) {
            Span words = preprocessor_read(file, line.text, line.length);
            scanner->joins_loops |=
                lexemes_find(file, words, " collapse tile ordered ") < words.end;
            effect_store_anywhere(file);
            found = true;
        }
    }
    return found;
}

/* Declares, or records effects. Returns the name that a declaration ends with, or NO_ID. */
static uint32_t read_simple(Scanner *scanner, Span statement, Specifiers *specifiers) {
    SourceFile *file = scanner->file;
    *specifiers = c_read_specifiers(file, statement);
    specifiers->is_static |= array_last(&scanner->frames).is_shared;
    if (specifiers->span.end > statement.first) {
        return c_declare(file, specifiers, (Span){specifiers->span.end, statement.end},
                         &scanner->exposed);
    }
    c_resolve(file, statement);
    effect_record(file, statement);
    return NO_ID;
}

/* The condition of `for (i = start; i ...)`, with the start in place of the variable. */
static void find_entry_test(const SourceFile *file, Loop *loop, Span start, Span condition) {
    uint32_t equals = lexemes_find(file, start, " = ");
    if (equals == start.first || equals == start.end ||
        lexemes_find(file, start, " , ") < start.end) {
        return;
    }
    uint32_t variable = lexeme_at(file, equals - 1).symbol;
    Span value = {equals + 1, start.end};
    if (variable == NO_ID || !symbol_at(file, variable)->type_name ||
        lexeme_at(file, condition.first).symbol != variable ||
        effect_purity(file, value) == IMPURE || effect_purity(file, condition) == IMPURE) {
        return;
    }
    for (uint32_t i = value.first; i < value.end; i++) {
        if (lexeme_at(file, i).symbol == variable) {
            return;
        }
    }
    const char *type = symbol_at(file, variable)->type_name;
    const char *text = lexemes_text(file, value, NO_ID, NULL);
    Buffer first = {.arena = file->arena};
    if (strcmp(type, "int") == 0 && strlen(text) < 10 && !text[strspn(text, "0123456789")]) {
        buffer_text(&first, text);
    } else {
        buffer_format(&first, "(%s)(%s)", type, text);
    }
    loop->entry_test = lexemes_text(file, condition, variable, buffer_string(&first));
    loop->variable = variable;
}

static void read_loop(Scanner *scanner) {
    SourceFile *file = scanner->file;
    Span header = lexeme_inside(file, scanner->at + 1);
    Loop loop = {.parent = array_last(&scanner->frames).loop,
                 .steps = {file->step, NO_ID},
                 .offset = lexeme_at(file, scanner->at).offset,
                 .variable = NO_ID,
                 .needs_braces = needs_braces(scanner)};
    push_frame(scanner, FRAME_LOOP, file->loops.count);
    bool is_plain =
        !read_directives(scanner, header) && !scanner->follows_pragma && !scanner->joins_loops;
    Span start = {header.first, lexemes_find(file, header, " ; ")};
    Specifiers specifiers;
    read_simple(scanner, start, &specifiers);
    if (lexeme_is(file, scanner->at, "while")) {
        loop.header = header;
        loop.entry_test =
            effect_purity(file, header) == IMPURE ? NULL : lexemes_text(file, header, NO_ID, NULL);
    } else if (start.end < header.end) {
        Span rest = {start.end + 1, header.end};
        Span condition = {rest.first, lexemes_find(file, rest, " ; ")};
        c_resolve(file, rest);
        effect_record(file, condition);
        effect_record(file, (Span){condition.end + 1, header.end});
        find_entry_test(file, &loop, start, condition);
        loop.header = (Span){lexemes_find(file, start, " = ") + 1, start.end};
        loop.condition = condition;
    }
    loop.entry_test = is_plain ? loop.entry_test : NULL;
    array_push(file->arena, &file->loops, loop);
    scanner->at = lexeme_skip(file, scanner->at + 1);
}

static const char *comments_inside(const SourceFile *file, Span span) {
    Buffer comments = {.arena = file->arena};
    for (uint32_t i = span.first + 1; i < span.end; i++) {
        const char *at = file->text + end_offset(file, i - 1);
        const char *end = file->text + lexeme_at(file, i).offset;
        at = memchr(at, '/', (size_t)(end - at));
        while (at && is_one_of(end[-1], " \t\r\n")) {
            end--;
        }
        if (at) {
            buffer_format(&comments, "%.*s\n", (int)(end - at), at);
        }
    }
    return comments.count ? buffer_string(&comments) : NULL;
}

static void read_statement(Scanner *scanner, Span statement) {
    SourceFile *file = scanner->file;
    bool has_directive = read_directives(scanner, statement);
    Specifiers specifiers;
    uint32_t declared = read_simple(scanner, statement, &specifiers);
    if (lexeme_is_among(file, statement.first, " return goto break continue ")) {
        effect_store_anywhere(file); /* what follows might never run */
    }
    uint32_t offset = lexeme_at(file, statement.first).offset;
    uint32_t equals = lexemes_find(file, statement, ASSIGNING);
    uint32_t region = file_region_at(file, offset);
    if (region == NO_ID || equals == statement.first || equals + 1 >= statement.end ||
        region != file_region_at(file, lexeme_at(file, statement.end).offset)) {
        return;
    }
    Assignment assignment = {.step = file->step,
                             .loop = array_last(&scanner->frames).loop,
                             .target = {declared == NO_ID ? statement.first : declared, equals},
                             .value = {equals + 1, statement.end},
                             .offset = offset,
                             .value_end = end_offset(file, statement.end - 1),
                             .end = end_offset(file, statement.end),
                             .accumulates = !lexeme_is(file, equals, "="),
                             .needs_braces = needs_braces(scanner),
                             .is_declaration = declared != NO_ID};
    bool is_local = !array_last(&scanner->frames).is_shared;
    if (has_directive || scanner->follows_pragma || !lexeme_is(file, statement.end, ";")) {
        file_note(file, offset, "left alone: the preprocessor has a part in this statement", NULL);
    } else if (!is_local || specifiers.is_static ||
               lexemes_find(file, statement, " , ") < statement.end ||
               (declared != NO_ID && declared + 1 != equals)) {
        file_note(file, offset, "left alone: this is not one assignment at run time", NULL);
    } else {
        assignment.comments = comments_inside(file, assignment.value);
        array_push(file->arena, &file->assignments, assignment);
    }
}

/* A restrict parameter that is more than subscripted may be copied to another pointer. */
static void find_copied_parameters(SourceFile *file, Span body) {
    for (uint32_t i = body.first; i < body.end; i++) {
        uint32_t id = symbol_in(file, file->scope, lexeme_at(file, i).name);
        Symbol *symbol = id == NO_ID ? NULL : symbol_at(file, id);
        if (symbol && symbol->rank && symbol->reach == REACH_PRIVATE &&
            (symbol->rank > 1 || !lexeme_is(file, i + 1, "["))) {
            symbol->reach = REACH_EXPOSED;
        }
    }
}

/* What stands before a brace: a record, a function, or something unknown. */
static void read_head(Scanner *scanner, Span head) {
    SourceFile *file = scanner->file;
    read_directives(scanner, head);
    effect_store_anywhere(file);
    uint32_t keyword = lexemes_find(file, head, " struct union class enum ");
    uint32_t list = lexemes_find(file, head, " ( ");
    scanner->at = head.end + 1;
    bool is_record = keyword < head.end && list == head.end;
    bool is_outermost = array_last(&scanner->frames).is_shared;
    push_frame(scanner, is_record ? FRAME_RECORD : FRAME_BLOCK, NO_ID);
    Frame *frame = &array_last(&scanner->frames);
    frame->is_typedef = lexeme_is(file, head.first, "typedef");
    frame->is_struct = is_record && lexeme_is(file, keyword, "struct") && head.end - keyword <= 2;
    frame->tag =
        frame->is_struct && keyword + 1 < head.end ? lexeme_at(file, keyword + 1).name : NO_ID;
    if (list == head.end) {
        /* A namespace's variables are as exposed as the file's; a class may inherit unseen ones. */
        frame->is_shared = true;
        file->scopes.items[file->scope].is_doubtful =
            is_record && lexemes_find(file, head, " : ") < head.end;
        return;
    }
    while (list > head.first &&
           lexeme_is_among(file, list - 1, " __attribute__ __launch_bounds__ ")) {
        list = lexemes_find(file, (Span){lexeme_skip(file, list), head.end}, " ( ");
    }
    bool is_method = list > 1 && lexeme_is(file, list - 2, "::");
    Span parameters = lexeme_inside(file, list < head.end ? list : head.first);
    for (Span item; lexemes_next_item(file, &parameters, &item);) {
        Specifiers specifiers = c_read_specifiers(file, item);
        specifiers.is_parameter = true;
        specifiers.is_static = !is_outermost; /* of a lambda, or of a macro that loops */
        c_declare(file, &specifiers, (Span){specifiers.span.end, item.end}, &scanner->exposed);
    }
    if (is_outermost) {
        find_copied_parameters(file, lexeme_inside(file, head.end));
    }
    file->scopes.items[file->scope].is_doubtful = is_method;
    if (list > head.first && lexeme_is_name(file, list - 1)) {
        uint32_t outer = file->scopes.items[file->scope].parent;
        symbol_declare(file, outer, lexeme_at(file, list - 1).name);
    }
}

static void close_block(Scanner *scanner) {
    SourceFile *file = scanner->file;
    finish_statement(scanner);
    scanner->at++;
    if (scanner->frames.count == 1 || array_last(&scanner->frames).kind >= FRAME_LOOP) {
        return;
    }
    Frame frame = array_pop(&scanner->frames);
    Specifiers record = {.type = frame.is_struct ? BASE_RECORD : BASE_UNKNOWN,
                         .members = file->scope,
                         .is_typedef = frame.is_typedef};
    scope_close(file);
    if (frame.kind != FRAME_RECORD) {
        finish_statement(scanner);
        return;
    }
    if (frame.tag != NO_ID) {
        bool is_new = symbol_in(file, SCOPE_TAGS, frame.tag) == NO_ID;
        uint32_t tag = symbol_declare(file, SCOPE_TAGS, frame.tag);
        symbol_at(file, tag)->type = is_new ? record.type : BASE_UNKNOWN;
        symbol_at(file, tag)->members = record.members;
    }
    Span list = {scanner->at, lexemes_find(file, (Span){scanner->at, scanner->end}, " ; { } ")};
    read_directives(scanner, list);
    c_declare(file, &record, list, &scanner->exposed);
    scanner->at = list.end;
}

static void read_other(Scanner *scanner) {
    SourceFile *file = scanner->file;
    Span rest = {scanner->at, scanner->end};
    uint32_t end = lexemes_find(file, rest, " ; { } = ");
    if (lexeme_is(file, end, "=")) {
        end = lexemes_find(file, (Span){end, rest.end}, " ; } ");
    }
    if (lexeme_is(file, end, "{")) {
        read_head(scanner, (Span){rest.first, end});
        return;
    }
    read_statement(scanner, (Span){rest.first, end});
    scanner->at = end + lexeme_is(file, end, ";");
    finish_statement(scanner);
}

static void read_next(Scanner *scanner) {
    SourceFile *file = scanner->file;
    uint32_t at = scanner->at;
    bool has_list = lexeme_is(file, at + 1, "(");
    bool is_label =
        lexeme_is(file, at, "case") || (lexeme_is_name(file, at) && lexeme_is(file, at + 1, ":"));
    bool is_directive = read_directives(scanner, (Span){at, at + 1});
    if (is_directive) {
        scanner->at++;
    } else if (is_label) {
        effect_store_anywhere(file);
        scanner->at = lexemes_find(file, (Span){at, scanner->end}, " : ; ") + 1;
    } else if (lexeme_is(file, at, "{")) {
        push_frame(scanner, FRAME_BLOCK, array_last(&scanner->frames).loop);
        scanner->at++;
    } else if (lexeme_is(file, at, "}")) {
        close_block(scanner);
    } else if (has_list && lexeme_is_among(file, at, " for while ")) {
        read_loop(scanner);
    } else if (has_list && lexeme_is_among(file, at, " if switch ")) {
        Specifiers specifiers;
        push_frame(scanner, lexeme_is(file, at, "if") ? FRAME_IF : FRAME_BODY, NO_ID);
        read_directives(scanner, lexeme_inside(file, at + 1));
        c_resolve(file, lexeme_inside(file, at + 1));
        if (effect_purity(file, lexeme_inside(file, at + 1)) == IMPURE) {
            read_simple(scanner, lexeme_inside(file, at + 1), &specifiers);
        }
        scanner->at = lexeme_skip(file, at + 1);
    } else if (lexeme_is_among(file, at, " do else ")) {
        push_frame(scanner, FRAME_BODY, NO_ID);
        scanner->at++;
    } else {
        read_other(scanner);
    }
    Lexeme read = lexeme_at(file, at);
    scanner->follows_label = is_label || (is_directive && scanner->follows_label);
    scanner->follows_pragma =
        is_directive && (scanner->follows_pragma || memmem(read.text, read.length, "pragma", 6));
    scanner->joins_loops &= is_directive || lexeme_is_among(file, at, " for { ");
    file->step++;
}

void scan_c(SourceFile *file) {
    uint32_t start = starts_with(file->text, file->text + file->length, "\xEF\xBB\xBF") ? 3 : 0;
    Span all = lexemes_read(file, file->text + start, file->length - start, NULL);
    Scanner scanner = {.file = file, .end = all.end};
    find_exposed(&scanner);
    array_push(file->arena, &scanner.frames, (Frame){.loop = NO_ID, .is_shared = true});
    while (scanner.at < scanner.end) {
        read_next(&scanner);
    }
}
