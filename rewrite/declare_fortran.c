#include "rewrite/declare_fortran.h"

#include "parse/source.h"

#include <stdlib.h>

enum { MOST_MODULES = 64 };

Implicit fortran_default_implicit(void) {
    Implicit implicit;
    for (int letter = 'a'; letter <= 'z'; letter++) {
        implicit.types[letter - 'a'] = letter >= 'i' && letter <= 'n' ? BASE_INTEGER : BASE_F32;
    }
    return implicit;
}

static BaseType implicit_type(const Implicit *implicit, const char *word) {
    return *word >= 'a' && *word <= 'z' ? implicit->types[*word - 'a'] : BASE_UNKNOWN;
}

static uint32_t find_word(const SourceFile *file, const char *word) {
    uint32_t name = names_find(&file->words, word, strlen(word));
    bool is_doubtful;
    return name == NO_ID ? NO_ID : symbol_find(file, name, &is_doubtful);
}

void fortran_resolve(SourceFile *file, const Implicit *implicit, Span span) {
    for (uint32_t i = span.first; i < span.end; i++) {
        Lexeme lexeme = lexeme_at(file, i);
        if (lexeme.kind == LEXEME_NUMBER && strchr(lexeme.word, '_')) {
            file->lexemes.items[i].symbol = find_word(file, strchr(lexeme.word, '_') + 1);
        }
        bool is_keyword =
            lexeme_is(file, i, "kind") && lexeme_is(file, i + 1, "=") && i > span.first;
        if (lexeme.kind != LEXEME_NAME || is_keyword || (i && lexeme_is(file, i - 1, "%"))) {
            continue;
        }
        bool is_doubtful;
        uint32_t symbol = symbol_find(file, lexeme.name, &is_doubtful);
        if (symbol == NO_ID && !is_doubtful && !lexeme_is(file, i + 1, "(")) {
            symbol = symbol_declare(file, file->scope, lexeme.name);
            symbol_at(file, symbol)->condition = 0;
            symbol_at(file, symbol)->type = implicit_type(implicit, lexeme.word);
        }
        Symbol *found = symbol == NO_ID ? NULL : symbol_at(file, symbol);
        if (found && found->awaits_type && !found->is_typed && found->scope == file->scope &&
            !file->scopes.items[file->scope].has_include) {
            found->type = implicit_type(implicit, lexeme.word);
        }
        file->lexemes.items[i].symbol = symbol;
    }
}

static BaseType kind_of_digits(const char *digits) {
    return strcmp(digits, "8") == 0 ? BASE_F64 : strcmp(digits, "4") == 0 ? BASE_F32 : BASE_UNKNOWN;
}

static BaseType kind_of_constant(const char *word) {
    return word_is_among(word, " real64 c_double ")  ? BASE_F64
           : word_is_among(word, " real32 c_float ") ? BASE_F32
                                                     : BASE_UNKNOWN;
}

static BaseType selected_real_kind(const SourceFile *file, Span arguments) {
    long wanted[2] = {0, 0}; /* digits, and decades of range */
    Span item;
    for (int i = 0; lexemes_next_item(file, &arguments, &item); i++) {
        bool is_named = lexeme_is(file, item.first + 1, "=");
        if (i > 1 || item.first + 1 + 2 * is_named != item.end ||
            lexeme_at(file, item.end - 1).kind != LEXEME_NUMBER) {
            return BASE_UNKNOWN;
        }
        wanted[is_named ? lexeme_is(file, item.first, "r") : i] =
            strtol(lexeme_at(file, item.end - 1).word, NULL, 10);
    }
    return wanted[0] <= 6 && wanted[1] <= 37     ? BASE_F32
           : wanted[0] <= 15 && wanted[1] <= 307 ? BASE_F64
                                                 : BASE_UNKNOWN;
}

/* The real type that an expression selects. */
static BaseType kind_of(const SourceFile *file, Span span) {
    span.first += span.end - span.first > 2 && lexeme_is(file, span.first + 1, "=") ? 2 : 0;
    Lexeme first = lexeme_at(file, span.first);
    if (span.first + 1 == span.end) {
        uint32_t symbol = find_word(file, first.word);
        return symbol == NO_ID ? kind_of_digits(first.word) : symbol_at(file, symbol)->kind;
    }
    if (span.first >= span.end || lexeme_skip(file, span.first + 1) != span.end) {
        return BASE_UNKNOWN;
    }
    Span arguments = lexeme_inside(file, span.first + 1);
    Lexeme argument = lexeme_at(file, arguments.first);
    if (lexeme_is(file, span.first, "kind") && argument.kind == LEXEME_NUMBER &&
        arguments.first + 1 == arguments.end && number_type(file, argument) != BASE_INTEGER) {
        return number_type(file, argument);
    }
    return lexeme_is(file, span.first, "selected_real_kind") ? selected_real_kind(file, arguments)
                                                             : BASE_UNKNOWN;
}

/* Reads past what is in parentheses, and returns its lexemes. */
static Span accept_list(SourceFile *file, FortranStatement *statement) {
    FortranStatement list = *statement;
    int depth = 0;
    do {
        char byte = statement->folded[statement->at++];
        depth += (byte == '(') - (byte == ')');
    } while (depth > 0 && statement->at < statement->length);
    list.length = statement->at;
    return lexeme_inside(file, fortran_rest(file, &list).first);
}

static bool accept_type(SourceFile *file, FortranStatement *statement, FortranType *type,
                        bool letters_follow) {
    *type = (FortranType){.type = BASE_UNKNOWN};
    const char *start = statement->folded + statement->at;
    bool is_record = strncmp(start, "type(", 5) == 0 || strncmp(start, "class(", 6) == 0;
    bool is_real = fortran_accept(statement, "real");
    if (is_real || fortran_accept(statement, "doubleprecision")) {
        type->type = is_real ? BASE_F32 : BASE_F64;
    } else if (fortran_accept(statement, "integer")) {
        type->type = BASE_INTEGER;
    } else if (is_record) {
        statement->at += (uint32_t)strcspn(start, "(");
    } else if (!fortran_accept(statement, "complex") && !fortran_accept(statement, "logical") &&
               !fortran_accept(statement, "character") &&
               !fortran_accept(statement, "doublecomplex") && !fortran_accept(statement, "byte")) {
        return false;
    }
    BaseType kind = type->type;
    if (fortran_accept(statement, "*")) {
        const char *digits = statement->folded + statement->at;
        size_t length = strspn(digits, "0123456789");
        kind = length == 1 ? kind_of_digits((char[]){*digits, '\0'}) : BASE_UNKNOWN;
        statement->at += (uint32_t)length;
        letters_follow &= length > 0;
        if (length) {
            type->type = is_real ? kind : type->type;
            return true;
        }
    }
    if (statement->folded[statement->at] == '(') {
        uint32_t before = statement->at;
        Span list = accept_list(file, statement);
        uint32_t record = is_record ? find_word(file, lexeme_at(file, list.first).word) : NO_ID;
        if (letters_follow && statement->folded[statement->at] != '(') {
            statement->at = before;
        } else if (record != NO_ID && symbol_at(file, record)->role == ROLE_TYPE) {
            *type = (FortranType){BASE_RECORD, symbol_at(file, record)->members};
        } else {
            kind = kind_of(file, list);
        }
    }
    type->type = is_real ? kind : type->type;
    return true;
}

bool fortran_accept_type(SourceFile *file, FortranStatement *statement, FortranType *type) {
    return accept_type(file, statement, type, false);
}

static void read_implicit(SourceFile *file, FortranStatement *statement, Implicit *implicit) {
    FortranType type;
    bool is_sure = !statement->is_doubtful && file->open_conditions.count == 1;
    while (is_sure && accept_type(file, statement, &type, true) && fortran_accept(statement, "(")) {
        do {
            char first = statement->folded[statement->at];
            if (!is_letter(first)) {
                break;
            }
            statement->at++;
            char last = fortran_accept(statement, "-") ? statement->folded[statement->at] : first;
            statement->at +=
                last != first || statement->folded[statement->at - 1] == '-' ? is_letter(last) : 0;
            for (char letter = first; letter <= last && letter <= 'z'; letter++) {
                implicit->types[letter - 'a'] = type.type == BASE_RECORD ? BASE_UNKNOWN : type.type;
            }
        } while (fortran_accept(statement, ","));
        if (fortran_accept(statement, ")") && statement->at == statement->length) {
            return;
        }
        is_sure = fortran_accept(statement, ",");
    }
    memset(implicit->types, BASE_UNKNOWN, sizeof implicit->types);
}

/* What a statement says of each name in its list. */
typedef struct Attributes {
    const FortranType *type; /* may be NULL */
    int8_t visibility;
    bool is_array;
    bool is_shared;  /* it may have other names */
    bool is_strange; /* a procedure, or volatile */
} Attributes;

static void add_attribute(Attributes *attributes, const char *word) {
    attributes->visibility += (strcmp(word, "public") == 0) - (strcmp(word, "private") == 0);
    attributes->is_array |= strcmp(word, "dimension") == 0;
    attributes->is_shared |= word_is_among(word, " pointer target equivalence ");
    attributes->is_strange |=
        word_is_among(word, " external volatile asynchronous procedure codimension ");
}

static void declare_entity(SourceFile *file, Span entity, Attributes attributes,
                           const Implicit *implicit) {
    Lexeme name = lexeme_at(file, entity.first);
    if (name.kind != LEXEME_NAME) {
        return;
    }
    uint32_t id = symbol_declare(file, file->scope, name.name);
    Symbol *symbol = symbol_at(file, id);
    uint32_t equals = lexemes_find(file, entity, " = => ");
    Span shape = {entity.first, equals};
    attributes.is_strange |= lexemes_find(file, shape, " * [ ") < equals;
    if (attributes.is_strange || (attributes.type && symbol->is_typed)) {
        symbol->role = ROLE_OTHER;
    } else if (attributes.type) {
        symbol->type = attributes.type->type;
        symbol->members = attributes.type->members;
        symbol->is_typed = true;
    } else if (!symbol->is_typed && !attributes.visibility) {
        /* An include file may declare it. */
        bool is_doubtful = file->scopes.items[file->scope].has_include;
        symbol->type = is_doubtful ? BASE_UNKNOWN : implicit_type(implicit, name.word);
    }
    symbol->visibility = attributes.visibility ? attributes.visibility : symbol->visibility;
    symbol->rank |= attributes.is_array || lexeme_is(file, entity.first + 1, "(");
    if (attributes.is_shared || symbol->type == BASE_RECORD) {
        symbol->reach = REACH_POINTER;
    }
    if (lexeme_is(file, equals, "=")) {
        symbol->kind = kind_of(file, (Span){equals + 1, entity.end});
    }
}

static void declare_list(SourceFile *file, Span list, Attributes attributes,
                         const Implicit *implicit) {
    uint32_t colons = lexemes_find(file, list, " :: ");
    for (uint32_t at = list.first; colons < list.end && at < colons; at = lexeme_skip(file, at)) {
        add_attribute(&attributes, lexeme_at(file, at).word);
    }
    /* Between slashes stand initial values, or the name of a common block. */
    bool is_between_slashes = false;
    bool has_value = false;
    uint32_t first = colons < list.end ? colons + 1 : list.first;
    for (uint32_t at = first; at <= list.end; at = lexeme_skip(file, at)) {
        has_value |= lexeme_is(file, at, "=");
        bool is_slash = !has_value && lexeme_is_among(file, at, " / // ");
        if (at == list.end || is_slash || lexeme_is(file, at, ",")) {
            if (!is_between_slashes && first < at) {
                declare_entity(file, (Span){first, at}, attributes, implicit);
            }
            is_between_slashes ^= is_slash && lexeme_is(file, at, "/");
            has_value = false;
            first = at + 1;
        }
    }
}

static void import_name(SourceFile *file, uint32_t module, Span item, bool is_intrinsic) {
    Lexeme local = lexeme_at(file, item.first);
    Lexeme remote = lexeme_at(file, item.end - 1);
    uint32_t symbol = module == NO_ID ? NO_ID : symbol_in(file, module, remote.name);
    if (symbol != NO_ID && file->open_conditions.count == 1) {
        symbol_bind(file, file->scope, local.name, symbol);
        return;
    }
    symbol = symbol_declare(file, file->scope, local.name);
    symbol_at(file, symbol)->is_typed = true;
    symbol_at(file, symbol)->kind = is_intrinsic ? kind_of_constant(remote.word) : BASE_UNKNOWN;
    symbol_at(file, symbol)->type = is_intrinsic ? BASE_INTEGER : BASE_UNKNOWN;
}

static void import_kinds(SourceFile *file) {
    static const char *const constants[] = {"real32", "real64", "c_float", "c_double"};
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        uint32_t name = names_add(file->arena, &file->words, constants[i], strlen(constants[i]));
        uint32_t symbol = symbol_declare(file, file->scope, name);
        symbol_at(file, symbol)->kind = kind_of_constant(constants[i]);
        symbol_at(file, symbol)->type = BASE_INTEGER;
    }
}

static void read_use(SourceFile *file, Span list) {
    uint32_t colons = lexemes_find(file, list, " :: ");
    uint32_t name = colons < list.end ? colons + 1 : list.first;
    if (!lexeme_is_name(file, name)) {
        return;
    }
    uint32_t tag = symbol_in(file, SCOPE_TAGS, lexeme_at(file, name).name);
    uint32_t module = tag == NO_ID ? NO_ID : symbol_at(file, tag)->members;
    bool is_intrinsic = lexeme_is_among(file, name, " iso_fortran_env iso_c_binding ");
    bool has_only =
        name + 3 < list.end && lexeme_is(file, name + 2, "only") && lexeme_is(file, name + 3, ":");
    list.first = name + (has_only ? 4 : 2);
    bool renames = list.first < list.end;
    for (Span item; lexemes_next_item(file, &list, &item) && item.first < item.end;) {
        import_name(file, module, item, is_intrinsic);
    }
    if (has_only) {
        return;
    }
    if (is_intrinsic) {
        import_kinds(file);
        return;
    }
    Scope *scope = &file->scopes.items[file->scope];
    const Scope *used = module == NO_ID ? scope : &file->scopes.items[module];
    if (module == NO_ID || module == file->scope || renames || file->open_conditions.count > 1 ||
        scope->modules.count + used->modules.count >= MOST_MODULES) {
        scope->is_doubtful = true;
        return;
    }
    scope->is_doubtful |= used->is_doubtful || (used->is_private && used->modules.count);
    array_push(file->arena, &scope->modules, module);
    for (uint32_t i = 0; i < used->modules.count && !used->is_private; i++) {
        array_push(file->arena, &scope->modules, used->modules.items[i]);
    }
}

/* Statements whose lists stand in parentheses: PARAMETER, EQUIVALENCE and Cray's POINTER. */
static void declare_groups(SourceFile *file, Span groups, Attributes attributes,
                           const Implicit *implicit) {
    for (Span group; lexemes_next_item(file, &groups, &group);) {
        Span list = lexeme_inside(file, group.first);
        for (Span item; lexemes_next_item(file, &list, &item);) {
            item.end = attributes.is_shared ? item.first + 1 : item.end;
            uint32_t symbol = symbol_in(file, file->scope, lexeme_at(file, item.first).name);
            uint32_t rank = symbol == NO_ID ? 0 : symbol_at(file, symbol)->rank;
            declare_entity(file, item, attributes, implicit);
            if (symbol != NO_ID) {
                symbol_at(file, symbol)->rank = rank;
            }
        }
    }
}

bool fortran_declare(SourceFile *file, FortranStatement *statement, Implicit *implicit) {
    static const char *const listing[] = {"dimension", "common",      "allocatable",  "pointer",
                                          "target",    "external",    "volatile",     "parameter",
                                          "procedure", "equivalence", "asynchronous", "codimension",
                                          "public",    "private"};
    static const char *const harmless[] = {
        "save",      "intent(",  "optional",   "value", "intrinsic", "namelist/", "import",
        "protected", "sequence", "contiguous", "bind(", "enum",      "endenum"};
    FortranType type;
    Attributes attributes = {.is_strange = statement->is_doubtful};
    Scope *scope = &file->scopes.items[file->scope];
    bool is_included = fortran_accept(statement, "include");
    scope->has_include |= is_included;
    scope->is_doubtful |= is_included || statement->is_doubtful;
    if (fortran_accept(statement, "implicit")) {
        read_implicit(file, statement, implicit);
        return true;
    }
    if (fortran_accept(statement, "use")) {
        read_use(file, fortran_rest(file, statement));
        return true;
    }
    if (fortran_accept_type(file, statement, &type)) {
        attributes.type = &type;
        declare_list(file, fortran_rest(file, statement), attributes, implicit);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(listing); i++) {
        if (fortran_accept(statement, listing[i])) {
            add_attribute(&attributes, listing[i]);
            Span list = fortran_rest(file, statement);
            scope->is_private |= attributes.visibility < 0 && list.first == list.end;
            bool has_groups = lexeme_is(file, list.first, "(") && !attributes.is_strange;
            (has_groups ? declare_groups : declare_list)(file, list, attributes, implicit);
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        if (fortran_accept(statement, harmless[i])) {
            return true;
        }
    }
    return is_included;
}
