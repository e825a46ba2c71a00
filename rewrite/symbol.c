#include "rewrite/symbol.h"

#include "parse/source.h"

void scopes_start(SourceFile *file) {
    for (int i = SCOPE_MACROS; i <= SCOPE_FILE; i++) {
        array_push(file->arena, &file->scopes, (Scope){.parent = NO_ID});
    }
    file->scope = SCOPE_FILE;
    array_push(file->arena, &file->is_condition_open, true);
    array_push(file->arena, &file->open_conditions, 0);
}

uint32_t scope_open(SourceFile *file) {
    array_push(file->arena, &file->scopes, (Scope){.parent = file->scope});
    return file->scope = file->scopes.count - 1;
}

void scope_close(SourceFile *file) {
    if (file->scope != SCOPE_FILE) {
        file->scope = file->scopes.items[file->scope].parent;
    }
}

uint32_t symbol_in(const SourceFile *file, uint32_t scope, uint32_t name) {
    IdProbe probe = id_table_probe(&file->binding_table, hash_mix(scope, name));
    for (uint32_t id; (id = id_probe_next(&probe)) != NO_ID;) {
        Binding binding = file->bindings.items[id];
        if (binding.scope == scope && binding.name == name) {
            return binding.symbol;
        }
    }
    return NO_ID;
}

void symbol_bind(SourceFile *file, uint32_t scope, uint32_t name, uint32_t symbol) {
    if (symbol_in(file, scope, name) == NO_ID) {
        id_table_insert(file->arena, &file->binding_table, hash_mix(scope, name),
                        file->bindings.count);
        array_push(file->arena, &file->bindings, (Binding){scope, name, symbol});
        const char *word = file->words.list.items[name];
        names_add(file->arena, &file->declared, word, strlen(word));
    }
}

uint32_t symbol_declare(SourceFile *file, uint32_t scope, uint32_t name) {
    uint32_t symbol = symbol_in(file, scope, name);
    uint32_t condition = array_last(&file->open_conditions);
    if (symbol == NO_ID) {
        symbol = file->symbols.count;
        array_push(file->arena, &file->symbols,
                   (Symbol){name, scope, condition, .type = BASE_UNKNOWN, .kind = BASE_UNKNOWN});
        symbol_bind(file, scope, name, symbol);
    } else if (condition > symbol_at(file, symbol)->condition) {
        symbol_at(file, symbol)->condition = condition;
    }
    return symbol;
}

/* In a scope, or in the modules that it uses. */
static uint32_t find_visible(const SourceFile *file, uint32_t scope, uint32_t name) {
    uint32_t symbol = symbol_in(file, scope, name);
    const IdArray *modules = &file->scopes.items[scope].modules;
    for (uint32_t i = 0; symbol == NO_ID && i < modules->count; i++) {
        symbol = symbol_in(file, modules->items[i], name);
        int hidden_below = file->scopes.items[modules->items[i]].is_private;
        symbol =
            symbol != NO_ID && symbol_at(file, symbol)->visibility < hidden_below ? NO_ID : symbol;
    }
    return symbol;
}

uint32_t symbol_find(const SourceFile *file, uint32_t name, bool *is_doubtful) {
    uint32_t symbol = symbol_in(file, SCOPE_MACROS, name);
    *is_doubtful = false;
    uint32_t scope = file->scope;
    for (int depth = 0; symbol == NO_ID && scope != NO_ID && !*is_doubtful; depth++) {
        symbol = find_visible(file, scope, name);
        *is_doubtful = file->scopes.items[scope].is_doubtful || depth == DEEPEST_SCOPE;
        scope = file->scopes.items[scope].parent;
    }
    if (symbol == NO_ID) {
        return NO_ID;
    }
    *is_doubtful = !file->is_condition_open.items[symbol_at(file, symbol)->condition];
    return *is_doubtful ? NO_ID : symbol;
}

static BaseType c_number_type(const char *word) {
    bool is_hex = word[0] == '0' && lower_case(word[1]) == 'x';
    if (!strpbrk(word, is_hex ? "pP" : ".eE")) {
        return word[strspn(word, "0123456789abcdefABCDEFxXuUlL")] ? BASE_UNKNOWN : BASE_INTEGER;
    }
    const char *suffix = is_hex ? strpbrk(word, "pP") + 1 : word;
    suffix += strspn(suffix, "0123456789.eE+-");
    return !*suffix ? BASE_F64 : word_is_among(suffix, " f F ") ? BASE_F32 : BASE_UNKNOWN;
}

BaseType number_type(const SourceFile *file, Lexeme number) {
    if (file_is_c(file)) {
        return c_number_type(number.word);
    }
    size_t length = strspn(number.word, "0123456789.ed+-");
    const char *kind = number.word + length;
    if (*kind && *kind != '_') {
        return BASE_UNKNOWN;
    }
    if (strspn(number.word, "0123456789") == length) {
        return BASE_INTEGER;
    }
    if (!*kind) {
        return memchr(number.word, 'd', length) ? BASE_F64 : BASE_F32;
    }
    if (is_digit(kind[1])) {
        return strcmp(kind, "_8") == 0   ? BASE_F64
               : strcmp(kind, "_4") == 0 ? BASE_F32
                                         : BASE_UNKNOWN;
    }
    return number.symbol == NO_ID ? BASE_UNKNOWN : symbol_at(file, number.symbol)->kind;
}

static bool is_pure_body(const SourceFile *file, Span body) {
    for (uint32_t i = body.first; i < body.end; i++) {
        Lexeme lexeme = lexeme_at(file, i);
        uint32_t macro = symbol_in(file, SCOPE_MACROS, lexeme.name);
        bool is_pure_name = macro == NO_ID ? !lexeme_is(file, i + 1, "(")
                                           : symbol_at(file, macro)->role != ROLE_OTHER;
        if (lexeme.kind == LEXEME_NAME
                ? !is_pure_name
                : lexeme.kind != LEXEME_NUMBER &&
                      !lexeme_is_among(file, i, " + - * / % ( ) [ ] . -> ")) {
            return false;
        }
    }
    return true;
}

static void define_macro(SourceFile *file, Span line) {
    Lexeme name = lexeme_at(file, line.first);
    bool is_new = symbol_in(file, SCOPE_MACROS, name.name) == NO_ID;
    uint32_t id = symbol_declare(file, SCOPE_MACROS, name.name);
    Symbol *macro = symbol_at(file, id);
    macro->role = ROLE_OTHER;
    macro->type = BASE_UNKNOWN;
    bool has_parameters = name.text[name.length] == '(';
    Span body = {has_parameters ? lexeme_skip(file, line.first + 1) : line.first + 1, line.end};
    if (!is_new || !file_is_c(file) || body.first >= body.end || !is_pure_body(file, body)) {
        return;
    }
    macro->role = ROLE_PURE_MACRO;
    if (has_parameters) {
        return;
    }
    if (lexeme_is(file, body.first, "(") && lexeme_skip(file, body.first) == body.end) {
        body = lexeme_inside(file, body.first);
        body.first += lexeme_is(file, body.first, "-");
    }
    Lexeme only = lexeme_at(file, body.first);
    if (body.first + 1 == body.end && only.kind == LEXEME_NUMBER) {
        macro->role = ROLE_NUMBER_MACRO;
        macro->type = number_type(file, only);
    } else if (body.first + 1 == body.end && word_is_among(only.word, " float double ")) {
        macro->role = ROLE_TYPE;
        macro->type = *only.word == 'f' ? BASE_F32 : BASE_F64;
    }
}

Span preprocessor_read(SourceFile *file, const char *line, uint32_t length) {
    Span span = lexemes_read(file, line + 1, length - 1, NULL);
    if (lexeme_is_among(file, span.first, " else elif elifdef elifndef endif ") &&
        file->open_conditions.count > 1) {
        file->is_condition_open.items[array_pop(&file->open_conditions)] = false;
    }
    if (lexeme_is_among(file, span.first, " if ifdef ifndef else elif elifdef elifndef ")) {
        array_push(file->arena, &file->open_conditions, file->is_condition_open.count);
        array_push(file->arena, &file->is_condition_open, true);
    }
    if (lexeme_is_among(file, span.first, " define undef ") &&
        lexeme_is_name(file, span.first + 1)) {
        define_macro(file, (Span){span.first + 1, span.end});
    }
    return span;
}
