#include "rewrite/effect.h"

#include "rewrite/intrinsic.h"

static bool selects_member(const SourceFile *file, uint32_t index) {
    return lexeme_is_among(file, index, file_is_c(file) ? " . -> " : " % ");
}

static bool is_variable(const SourceFile *file, uint32_t symbol) {
    return symbol != NO_ID && symbol_at(file, symbol)->role == ROLE_VARIABLE;
}

/* A Fortran subscript that is a section or an array selects many values. */
static bool selects_one(const SourceFile *file, Span subscripts) {
    for (uint32_t i = subscripts.first; i < subscripts.end; i++) {
        uint32_t symbol = lexeme_at(file, i).symbol;
        bool is_whole = lexeme_is_name(file, i) && !lexeme_is(file, i + 1, "(") &&
                        (symbol == NO_ID || symbol_at(file, symbol)->rank);
        bool is_constructor = lexeme_is(file, i, "/") && lexeme_is(file, i - 1, "(");
        if (is_whole || is_constructor || lexeme_is_among(file, i, " : :: [ ")) {
            return false;
        }
    }
    return true;
}

Reference reference_read(const SourceFile *file, uint32_t first) {
    uint32_t stars = lexeme_is(file, first, "*");
    uint32_t at = first + stars;
    uint32_t symbol = lexeme_at(file, at).symbol;
    Reference reference = {at, is_variable(file, symbol) ? symbol : NO_ID, BASE_UNKNOWN, true};
    if (!lexeme_is_name(file, at)) {
        return reference;
    }
    while (true) {
        const Symbol *part = is_variable(file, symbol) ? symbol_at(file, symbol) : NULL;
        uint32_t subscripts = 0;
        for (at++; lexeme_is(file, at, file_is_c(file) ? "[" : "("); at = lexeme_skip(file, at)) {
            subscripts++;
            reference.is_scalar &= file_is_c(file) || selects_one(file, lexeme_inside(file, at));
        }
        bool goes_on = selects_member(file, at) && lexeme_is_name(file, at + 1);
        subscripts += goes_on ? lexeme_is(file, at, "->") : stars;
        reference.is_scalar &= part && subscripts == part->rank;
        bool is_known = part && subscripts <= part->rank;
        if (!goes_on) {
            reference.end = at;
            reference.type = is_known ? part->type : BASE_UNKNOWN;
            return reference;
        }
        at++;
        bool has_members = is_known && part->type == BASE_RECORD;
        symbol = has_members ? symbol_in(file, part->members, lexeme_at(file, at).name) : NO_ID;
    }
}

static Purity purity_of_name(const SourceFile *file, uint32_t index) {
    Lexeme name = lexeme_at(file, index);
    bool is_call = lexeme_is(file, index + 1, "(");
    if (index && selects_member(file, index - 1)) {
        return is_call && file_is_c(file) ? IMPURE : PURE;
    }
    if (name.symbol == NO_ID) {
        if (intrinsic_find(file, name.word) ||
            (file_is_c(file) &&
             word_is_among(name.word, " int long unsigned double float size_t "))) {
            return PURE;
        }
        return is_call ? IMPURE : PURE_BUT_UNKNOWN;
    }
    const Symbol *symbol = symbol_at(file, name.symbol);
    switch (symbol->role) {
    case ROLE_VARIABLE:
        if (is_call && (file_is_c(file) || !symbol->rank)) {
            return IMPURE;
        }
        if (symbol->type == BASE_RECORD && reference_read(file, index).type == BASE_UNKNOWN) {
            return file_is_c(file) ? PURE_BUT_UNKNOWN : IMPURE; /* a bound procedure, perhaps */
        }
        return symbol->type == BASE_UNKNOWN ? PURE_BUT_UNKNOWN : PURE;
    case ROLE_TYPE:
    case ROLE_NUMBER_MACRO:
        return PURE;
    case ROLE_PURE_MACRO:
        return PURE_BUT_UNKNOWN;
    default:
        return IMPURE;
    }
}

Purity effect_purity(const SourceFile *file, Span expression) {
    Purity worst = PURE;
    for (uint32_t i = expression.first; i < expression.end && worst != IMPURE; i++) {
        Lexeme lexeme = lexeme_at(file, i);
        Purity purity = lexeme.kind == LEXEME_NAME ? purity_of_name(file, i) : PURE;
        if (lexeme.kind == LEXEME_PUNCTUATION && file_is_c(file)) {
            bool calls = lexeme_is_among(file, i, " ) ] ") && lexeme_is(file, i + 1, "(") &&
                         !lexeme_is_among(file, i - 1, " int long double float size_t ");
            purity =
                calls || lexeme_is_among(file, i, ASSIGNING "++ -- { } ; # :: ") ? IMPURE : PURE;
        } else if (lexeme.kind == LEXEME_PUNCTUATION && lexeme.length > 2) {
            const char *known = " .and. .or. .not. .eq. .ne. .lt. .le. .gt. .ge. .eqv. .neqv. "
                                ".true. .false. ";
            purity = word_is_among(lexeme.word, known) ? PURE : IMPURE;
        } else if (lexeme.kind == LEXEME_DIRECTIVE || lexeme.kind == LEXEME_STRING) {
            purity = IMPURE;
        }
        worst = purity > worst ? purity : worst;
    }
    return worst;
}

void effect_store_anywhere(SourceFile *file) {
    array_push(file->arena, &file->wild_stores, file->step);
}

/* Fortran's EQUIVALENCE lets types share storage. */
static BaseType storage_class(const SourceFile *file, BaseType type) {
    return file_is_c(file) ? type : BASE_INTEGER;
}

void effect_store(SourceFile *file, uint32_t symbol, BaseType type) {
    if (symbol == NO_ID || type >= BASE_RECORD) {
        effect_store_anywhere(file);
        return;
    }
    Symbol *stored = symbol_at(file, symbol);
    array_push(file->arena, &stored->stores, file->step);
    if (stored->reach != REACH_PRIVATE) {
        array_push(file->arena, &file->exposed_stores[storage_class(file, type)], file->step);
    }
    if (stored->reach == REACH_POINTER) {
        array_push(file->arena, &file->pointer_stores[storage_class(file, type)], file->step);
    }
}

static bool record_store(SourceFile *file, Span item) {
    bool is_prefixed = lexeme_is_among(file, item.first, " ++ -- ");
    Span target = {item.first + is_prefixed, 0};
    Reference reference = reference_read(file, target.first);
    target.end = reference.end;
    bool is_last = target.end + !is_prefixed == item.end;
    bool assigns = is_prefixed ? is_last
                               : target.end < item.end &&
                                     (lexeme_is_among(file, target.end, ASSIGNING) ||
                                      (is_last && lexeme_is_among(file, target.end, " ++ -- ")));
    if (!assigns || effect_purity(file, target) == IMPURE ||
        effect_purity(file, (Span){target.end + 1, item.end}) == IMPURE) {
        return false;
    }
    effect_store(file, reference.symbol, reference.type);
    return true;
}

void effect_record(SourceFile *file, Span list) {
    for (Span item; lexemes_next_item(file, &list, &item);) {
        if (!record_store(file, item) && effect_purity(file, item) == IMPURE) {
            effect_store_anywhere(file);
        }
    }
}

static bool has_step(const IdArray *sorted, Span steps) {
    uint32_t low = 0;
    for (uint32_t high = sorted->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (sorted->items[middle] < steps.first) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < sorted->count && sorted->items[low] < steps.end;
}

static bool symbol_changes(const SourceFile *file, const Symbol *symbol, Span steps) {
    if (has_step(&symbol->stores, steps) || has_step(&file->wild_stores, steps)) {
        return true;
    }
    const IdArray *stores =
        symbol->reach == REACH_POINTER ? file->exposed_stores : file->pointer_stores;
    for (BaseType type = 0; type < BASE_RECORD && symbol->reach != REACH_PRIVATE; type++) {
        if ((symbol->type >= BASE_RECORD || storage_class(file, symbol->type) == type) &&
            has_step(&stores[type], steps)) {
            return true;
        }
    }
    return false;
}

bool effect_changes(const SourceFile *file, Span expression, Span steps, uint32_t ignored) {
    if (steps.first >= steps.end) {
        return false;
    }
    for (uint32_t i = expression.first; i < expression.end; i++) {
        uint32_t symbol = lexeme_at(file, i).symbol;
        if (lexeme_is_name(file, i) && symbol != ignored && is_variable(file, symbol) &&
            symbol_changes(file, symbol_at(file, symbol), steps)) {
            return true;
        }
    }
    return effect_purity(file, expression) != PURE;
}
