#include "rewrite/declare_c.h"

#define QUALIFIERS " const restrict __restrict __restrict__ "
#define INTEGER_WORDS                                                                              \
    " int long short unsigned signed size_t ptrdiff_t ssize_t int16_t int32_t int64_t uint16_t "   \
    "uint32_t uint64_t intptr_t uintptr_t "

void c_resolve(SourceFile *file, Span span) {
    for (uint32_t i = span.first; i < span.end; i++) {
        bool is_doubtful;
        if (lexeme_is_name(file, i) && !(i && lexeme_is_among(file, i - 1, " . -> :: "))) {
            file->lexemes.items[i].symbol =
                symbol_find(file, lexeme_at(file, i).name, &is_doubtful);
        }
    }
}

/* Past a name that might be a type, such as std::vector<int>, if a declarator follows it. */
static uint32_t skip_unknown_type(const SourceFile *file, Span span) {
    uint32_t at = span.first + 1;
    for (int depth = 0; at < span.end; at = lexeme_skip(file, at)) {
        depth +=
            lexeme_is(file, at, "<") - lexeme_is(file, at, ">") - 2 * lexeme_is(file, at, ">>");
        bool is_qualified = lexeme_is(file, at, "::") || lexeme_is(file, at - 1, "::");
        if (depth <= 0 && !is_qualified && !lexeme_is_among(file, at, " > >> ")) {
            break;
        }
    }
    uint32_t name = at;
    while (name < span.end && lexeme_is_among(file, name, " * & && ")) {
        name++;
    }
    return name < span.end && lexeme_is_name(file, name) ? at : span.first;
}

static void take_type(Specifiers *specifiers, const Symbol *type) {
    specifiers->type = type->type;
    specifiers->members = type->members;
    specifiers->rank = type->rank;
}

Specifiers c_read_specifiers(SourceFile *file, Span statement) {
    Specifiers specifiers = {.type = BASE_UNKNOWN};
    bool has_type = false;
    bool is_strange = false;
    uint32_t at = statement.first;
    for (; at < statement.end && lexeme_is_name(file, at); at++) {
        Lexeme word = lexeme_at(file, at);
        bool is_doubtful;
        uint32_t symbol = symbol_find(file, word.name, &is_doubtful);
        Role role = symbol == NO_ID ? ROLE_OTHER : symbol_at(file, symbol)->role;
        if (lexeme_is_among(file, at, " static extern constexpr thread_local _Thread_local ")) {
            specifiers.is_static = true;
        } else if (lexeme_is_among(file, at, QUALIFIERS "register inline typedef ")) {
            specifiers.is_typedef |= lexeme_is(file, at, "typedef");
        } else if (lexeme_is_among(file, at, INTEGER_WORDS "float double ")) {
            BaseType type = lexeme_is(file, at, "float")    ? BASE_F32
                            : lexeme_is(file, at, "double") ? BASE_F64
                                                            : BASE_INTEGER;
            is_strange |= (has_type && specifiers.type != type) || symbol != NO_ID || is_doubtful;
            specifiers.type = type;
            has_type = true;
        } else if (lexeme_is(file, at, "struct") && lexeme_is_name(file, at + 1)) {
            uint32_t tag = symbol_in(file, SCOPE_TAGS, lexeme_at(file, ++at).name);
            if (tag != NO_ID) {
                take_type(&specifiers, symbol_at(file, tag));
            }
            has_type = true;
        } else if (role == ROLE_TYPE && !has_type) {
            take_type(&specifiers, symbol_at(file, symbol));
            has_type = true;
        } else {
            uint32_t end = skip_unknown_type(file, (Span){at, statement.end});
            if (end == at || (role == ROLE_VARIABLE && !has_type) ||
                lexeme_is_among(file, at, " return goto delete throw ")) {
                break;
            }
            is_strange = has_type = true;
            at = end - 1;
        }
    }
    specifiers.span = (Span){statement.first, at};
    specifiers.type = is_strange ? BASE_UNKNOWN : specifiers.type;
    return specifiers;
}

typedef struct Declarator {
    uint32_t name; /* its lexeme */
    uint32_t stars;
    uint32_t dimensions;
    bool is_restrict;
    bool is_reference;
    bool is_strange;
} Declarator;

static Declarator read_declarator(const SourceFile *file, Span span) {
    Declarator declarator = {.name = NO_ID};
    for (uint32_t at = span.first; at < span.end; at++) {
        if (lexeme_is(file, at, "[")) {
            declarator.dimensions++;
            declarator.is_restrict |= lexeme_is(file, at + 1, "restrict");
            at = lexeme_at(file, at).partner;
        } else if (lexeme_is_among(file, at, QUALIFIERS)) {
            declarator.is_restrict |= !lexeme_is(file, at, "const");
        } else if (lexeme_is_name(file, at)) {
            declarator.is_strange |= declarator.name != NO_ID;
            declarator.name = at;
        } else if (lexeme_is_among(file, at, " ( { : ") && declarator.name != NO_ID) {
            declarator.is_strange = true;
            break;
        } else {
            declarator.stars += lexeme_is(file, at, "*");
            declarator.is_reference |= lexeme_is_among(file, at, " & && ");
        }
    }
    return declarator;
}

/* A restrict pointer is like an array: only a pointer that is made from it can reach its target. */
static Reach reach_of(const SourceFile *file, const Specifiers *specifiers, Declarator declarator,
                      const Names *exposed) {
    uint32_t pointers = declarator.stars + (specifiers->is_parameter && declarator.dimensions);
    if (specifiers->type == BASE_RECORD || specifiers->rank || declarator.is_reference ||
        pointers > (uint32_t)declarator.is_restrict) {
        return REACH_POINTER;
    }
    const char *word = lexeme_at(file, declarator.name).word;
    bool is_exposed = ((pointers || declarator.dimensions) && !specifiers->is_parameter) ||
                      specifiers->is_static || names_find(exposed, word, strlen(word)) != NO_ID;
    return is_exposed ? REACH_EXPOSED : REACH_PRIVATE;
}

static void declare_one(SourceFile *file, const Specifiers *specifiers, Declarator declarator,
                        const Names *exposed) {
    uint32_t name = lexeme_at(file, declarator.name).name;
    bool is_doubtful;
    uint32_t hidden = symbol_find(file, name, &is_doubtful);
    bool is_repeated = symbol_in(file, file->scope, name) != NO_ID;
    uint32_t id = symbol_declare(file, file->scope, name);
    Symbol *symbol = symbol_at(file, id);
    bool disagrees = is_repeated && symbol->type != specifiers->type;
    symbol->role = specifiers->is_typedef ? ROLE_TYPE : ROLE_VARIABLE;
    symbol->type = declarator.is_strange || disagrees ? BASE_UNKNOWN : specifiers->type;
    symbol->members = specifiers->members;
    symbol->rank = specifiers->rank + declarator.stars + declarator.dimensions;
    symbol->reach = reach_of(file, specifiers, declarator, exposed);
    if (symbol->type == BASE_INTEGER && !symbol->rank && !specifiers->is_static &&
        !lexeme_is(file, specifiers->span.first, "register")) {
        symbol->type_name = lexemes_text(file, specifiers->span, NO_ID, NULL);
    }
    /* From here on the name has another value, whichever variable it meant. */
    array_push(file->arena, &symbol->stores, file->step);
    if (hidden != NO_ID) {
        array_push(file->arena, &symbol_at(file, hidden)->stores, file->step);
    }
    if (symbol->type == BASE_UNKNOWN) {
        effect_store_anywhere(file); /* by a constructor, or a macro */
    }
}

uint32_t c_declare(SourceFile *file, const Specifiers *specifiers, Span list,
                   const Names *exposed) {
    uint32_t last = NO_ID;
    for (Span item; lexemes_next_item(file, &list, &item);) {
        uint32_t equals = lexemes_find(file, item, " = ");
        Declarator declarator = read_declarator(file, (Span){item.first, equals});
        if (declarator.name == NO_ID) {
            continue;
        }
        last = declarator.name;
        declare_one(file, specifiers, declarator, exposed);
        c_resolve(file, item);
        if (effect_purity(file, (Span){last + 1, equals}) == IMPURE ||
            effect_purity(file, (Span){equals + 1, item.end}) == IMPURE) {
            effect_store_anywhere(file);
        }
        for (uint32_t i = equals; declarator.is_reference && i < item.end; i++) {
            uint32_t symbol = lexeme_at(file, i).symbol;
            if (symbol != NO_ID && symbol_at(file, symbol)->reach == REACH_PRIVATE) {
                symbol_at(file, symbol)->reach = REACH_EXPOSED;
            }
        }
    }
    return last;
}
