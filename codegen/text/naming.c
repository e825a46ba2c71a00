#include "codegen/text/naming.h"

#include "support/decimal.h"

static bool is_upper(char byte) {
    return byte >= 'A' && byte <= 'Z';
}

static bool is_lower(char byte) {
    return byte >= 'a' && byte <= 'z';
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_word_byte(char byte) {
    return is_upper(byte) || is_lower(byte) || is_digit(byte) || byte == '_';
}

/* The English name of the Greek letter that `text` begins with, in two bytes of UTF-8; or NULL. */
static const char *greek_letter(const char *text, bool *is_capital) {
    static const char *const letters[] = {
        "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
        "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   NULL,
        "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};
    enum { CAPITAL_ALPHA = 0x391, SMALL_ALPHA = 0x3B1 };
    if ((text[0] & 0xE0) != 0xC0 || (text[1] & 0xC0) != 0x80) {
        return NULL;
    }
    unsigned code = (unsigned)(text[0] & 0x1F) << 6 | (unsigned)(text[1] & 0x3F);
    *is_capital = code < SMALL_ALPHA;
    unsigned index = code - (*is_capital ? CAPITAL_ALPHA : SMALL_ALPHA);
    return index < COUNT_OF(letters) ? letters[index] : NULL;
}

static NameStyle style_of(const Naming *naming) {
    return naming->writer->language->name_style;
}

/* The name as the table holds it. */
static const char *key_of(Naming *naming, const char *name, size_t length) {
    if (style_of(naming) != NAMES_ANY_CASE) {
        return name;
    }
    naming->scratch.count = 0;
    for (size_t i = 0; i < length; i++) {
        buffer_byte(&naming->scratch, is_upper(name[i]) ? (char)(name[i] - 'A' + 'a') : name[i]);
    }
    return buffer_string(&naming->scratch);
}

void naming_reserve(Naming *naming, const char *name, size_t length) {
    names_add(naming->writer->arena, &naming->taken, key_of(naming, name, length), length);
}

static bool is_taken(Naming *naming, const char *name, size_t length) {
    return names_find(&naming->taken, key_of(naming, name, length), length) != NO_ID;
}

static void reserve_words(Naming *naming, const char *text) {
    while (*text) {
        size_t length = 0;
        while (is_word_byte(text[length])) {
            length++;
        }
        if (length) {
            naming_reserve(naming, text, length);
        }
        text += length ? length : 1;
    }
}

Naming *naming_new(Writer *writer) {
    const Language *language = writer->language;
    Naming *naming = arena_array(writer->arena, Naming, 1);
    *naming = (Naming){.writer = writer, .stem = "t", .scratch.arena = writer->arena};
    reserve_words(naming, language->keywords);
    if (language->name_style == NAMES_QUOTED) {
        return naming;
    }
    Writer *blank = writer_new(writer->arena, language, writer->type, "");
    Piece space = piece_of(" ");
    for (unsigned i = 0; i < SPELLING_COUNT; i++) {
        if (language->spellings[i].text) {
            blank->has_helpers[i] = true;
            reserve_words(naming, writer_spell(blank, i, PIECES(space, space, space)).text);
        }
    }
    return naming;
}

/* Headers define macros such as EOF, M_PIl and L_tmpnam, and none that ends in an underscore. */
static bool might_be_macro(const char *name, size_t length) {
    static const char *const prefixes[] = {"M_", "L_", "P_", "cuda"};
    if (name[length - 1] == '_') {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) {
            return true;
        }
    }
    return length >= 3 && is_upper(name[0]) && is_upper(name[1]) &&
           (is_upper(name[2]) || name[2] == '_');
}

static bool is_identifier(NameStyle style, const char *name, size_t length) {
    bool is_small = style == NAMES_SMALL_INITIAL;
    if (!is_lower(name[0]) && (is_small || !is_upper(name[0]))) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (!is_word_byte(name[i]) || (is_small && name[i] == '_')) {
            return false;
        }
    }
    return true;
}

bool naming_is_free(Naming *naming, const char *name) {
    size_t length = strlen(name);
    NameStyle style = style_of(naming);
    return length <= LONGEST_IDENTIFIER &&
           is_identifier(style == NAMES_SMALL_INITIAL && is_upper(name[0]) ? NAMES_PLAIN : style,
                         name, length) &&
           !(style == NAMES_SMALL_INITIAL && strchr(name, '_')) && !is_taken(naming, name, length);
}

/* Helpers and parts are named after the function. */
static bool looks_like_helper(Naming *naming, const char *name) {
    const char *function = naming->writer->words['F' - 'A'];
    size_t length = strlen(function);
    size_t same = 0;
    while (same < length && (name[same] | ' ') == (function[same] | ' ')) {
        same++;
    }
    return same == length && name[same] == '_' && is_lower((char)(name[same + 1] | ' ')) &&
           strlen(name + same) > 2;
}

static bool claim(Naming *naming, const char *name, size_t length, Piece *claimed) {
    if (is_taken(naming, name, length) ||
        (style_of(naming) == NAMES_C && might_be_macro(name, length))) {
        return false;
    }
    naming_reserve(naming, name, length);
    *claimed = piece_of(arena_string(naming->writer->arena, name, length));
    return true;
}

/* Letters and digits stay, Greek is spelled out, and a run of anything else is one separator. */
static void transliterate(Buffer *plain, const char *name, char separator) {
    bool separates = false;
    for (; *name && plain->count < LONGEST_IDENTIFIER - 8; name++) {
        bool is_capital;
        const char *letter = greek_letter(name, &is_capital);
        if (!letter && (!is_word_byte(*name) || *name == '_')) {
            separates = plain->count > 0;
            continue;
        }
        buffer_append(plain, &separator, separates);
        separates = false;
        if (letter) {
            buffer_byte(plain, is_capital ? (char)(letter[0] - 'a' + 'A') : letter[0]);
            buffer_text(plain, letter + 1);
            name++;
        } else {
            buffer_byte(plain, *name);
        }
    }
}

static Piece rename_freely(Naming *naming, const char *name) {
    bool is_small = style_of(naming) == NAMES_SMALL_INITIAL;
    char separator = is_small ? 'x' : '_';
    Buffer plain = {.arena = naming->writer->arena};
    transliterate(&plain, name, separator);
    const char *stem = buffer_string(&plain);
    Buffer candidate = {.arena = plain.arena};
    if (!is_identifier(style_of(naming), stem, plain.count)) {
        buffer_byte(&candidate, 'v');
    }
    buffer_text(&candidate, stem);
    if (looks_like_helper(naming, buffer_string(&candidate))) {
        candidate.count = 0;
        buffer_format(&candidate, "%s%s", (stem[0] | ' ') == 'v' ? "u" : "v", stem);
    }
    Piece claimed;
    if (claim(naming, candidate.items, candidate.count, &claimed)) {
        return claimed;
    }
    uint32_t stem_length = candidate.count;
    buffer_byte(&candidate, separator);
    while (!claim(naming, candidate.items, candidate.count, &claimed)) {
        candidate.count = stem_length;
        buffer_format(&candidate, "%u%c", ++naming->collision_count, separator);
    }
    return claimed;
}

/* Whether the formula language reads the name as it stands, such as x, m[1,2] or Greek. */
static bool needs_no_quotes(const char *name) {
    const char *at = name;
    bool is_capital;
    while (is_word_byte(*at) || greek_letter(at, &is_capital)) {
        at += is_word_byte(*at) ? 1 : 2;
    }
    if (at == name || is_digit(name[0]) || (*at && *at != '[')) {
        return false;
    }
    if (!*at) {
        return true;
    }
    do {
        size_t digits = strspn(++at, "0123456789");
        if (!digits || digits > 9 || (digits > 1 && *at == '0')) {
            return false;
        }
        at += digits;
    } while (*at == ',');
    return strcmp(at, "]") == 0;
}

static Piece quote(Naming *naming, const char *name, bool is_function) {
    bool is_plain = needs_no_quotes(name) && !is_taken(naming, name, strcspn(name, "["));
    if (is_plain && !(is_function && strchr(name, '['))) {
        return piece_of(name);
    }
    Buffer quoted = {.arena = naming->writer->arena};
    buffer_byte(&quoted, '`');
    for (; *name; name++) {
        buffer_append(&quoted, "`", *name == '`');
        buffer_byte(&quoted, *name);
    }
    buffer_byte(&quoted, '`');
    return piece_of(buffer_string(&quoted));
}

void naming_assign(Naming *naming, const Signature *signature) {
    Arena *arena = naming->writer->arena;
    uint32_t function_count = signature->functions.count;
    uint32_t input_count = signature->inputs.list.count;
    uint32_t count = function_count + input_count + signature->outputs.list.count;
    const char **names = arena_array(arena, const char *, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = i - function_count;
        names[i] = i < function_count   ? signature->functions.items[i].name
                   : slot < input_count ? signature->inputs.list.items[slot]
                                        : signature->outputs.list.items[slot - input_count];
    }
    Piece *pieces = arena_zeroed(arena, Piece, count);
    NameStyle style = style_of(naming);
    for (uint32_t i = 0; i < count; i++) {
        size_t length = strlen(names[i]);
        /* A host function is whatever the system or the user defines under that name. */
        bool is_system_name = i < function_count && style == NAMES_SMALL_INITIAL;
        if (style == NAMES_QUOTED) {
            pieces[i] = quote(naming, names[i], i < function_count);
        } else if (is_system_name
                       ? naming_is_free(naming, names[i])
                       : length <= LONGEST_IDENTIFIER && is_identifier(style, names[i], length) &&
                             !looks_like_helper(naming, names[i])) {
            claim(naming, names[i], length, &pieces[i]);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (style == NAMES_QUOTED) {
            naming_reserve(naming, names[i], strcspn(names[i], "["));
        } else if (!pieces[i].text) {
            pieces[i] = rename_freely(naming, names[i]);
        }
    }
    naming->functions = pieces;
    naming->inputs = pieces + function_count;
    naming->outputs = naming->inputs + input_count;
}

Piece naming_temporary(Naming *naming) {
    size_t stem_length = strlen(naming->stem);
    char *name = arena_array(naming->writer->arena, char, stem_length + 12);
    memcpy(name, naming->stem, stem_length);
    size_t length;
    do {
        length = stem_length + decimal_write_integer(++naming->temporary_count, name + stem_length);
    } while (is_taken(naming, name, length));
    name[length] = '\0';
    return (Piece){.text = name, .length = (uint32_t)length};
}

const char *naming_for_comment(Arena *arena, const char *name) {
    Buffer text = {.arena = arena};
    for (; *name && text.count < LONGEST_IDENTIFIER; name++) {
        bool is_capital;
        if (greek_letter(name, &is_capital)) {
            buffer_append(&text, name++, 2);
        } else if (is_word_byte(*name) || strchr(" ()[],.'+-=", *name)) {
            buffer_byte(&text, *name);
        } else {
            buffer_format(&text, "\\x%02X", (unsigned char)*name);
        }
    }
    buffer_text(&text, *name ? "..." : "");
    return buffer_string(&text);
}
