#include "parse/source.h"

enum { MOST_BYTES = 1 << 30, PADDING = 16 };

static const char *original_end(const Source *source) {
    return source->original + source->original_length;
}

static const char *after_byte_order_mark(const Source *source) {
    bool has_mark = starts_with(source->original, original_end(source), "\xEF\xBB\xBF");
    return source->original + (has_mark ? 3 : 0);
}

static void start_piece(Source *source, const char *origin) {
    SourcePiece piece = {source->text.count, (uint32_t)(origin - source->original)};
    SourcePiece last = source->pieces.count ? array_last(&source->pieces) : (SourcePiece){0};
    if (piece.original_offset - piece.offset != last.original_offset - last.offset) {
        array_push(source->text.arena, &source->pieces, piece);
    }
}

void source_copy(Source *source, const char *start, const char *end) {
    start_piece(source, start);
    buffer_append(&source->text, start, (size_t)(end - start));
}

void source_insert(Source *source, const char *text, const char *in_place_of) {
    start_piece(source, in_place_of);
    buffer_text(&source->text, text);
}

void source_copy_joined(Source *source, const char *start, const char *end) {
    for (const char *at = start; at < end && (at = memchr(at, '\\', (size_t)(end - at))); at++) {
        const char *rest = at + 1;
        rest += rest < end && *rest == '\r';
        rest += rest < end && *rest == '\n';
        if (rest == at + 1 || at == start || !(is_digit(at[-1]) || at[-1] == '.')) {
            continue;
        }
        rest = skip_blanks(rest, end);
        if (rest < end && (is_digit(*rest) || *rest == '.')) {
            source_copy(source, start, at);
            start = rest;
        }
    }
    source_copy(source, start, end);
}

void source_join_split_numbers(Source *source) {
    source_copy_joined(source, after_byte_order_mark(source), original_end(source));
}

void source_open(Source *source, Arena *arena, const char *text, size_t length,
                 SourcePreparer *prepare) {
    static const char ZEROS[PADDING];
    Job *job = arena_job(arena);
    if (length > MOST_BYTES) {
        job_fail_at(job, FEWOP_TOO_LARGE, 0, "the text is longer than the limit of 1 GiB");
    }
    if (starts_with(text, text + length, "\xFF\xFE") ||
        starts_with(text, text + length, "\xFE\xFF")) {
        job_fail_at(job, FEWOP_BAD_INPUT, 0, "the text is in UTF-16: save it as UTF-8");
    }
    *source = (Source){job, text, (uint32_t)length, {.arena = arena}, {0}};
    array_reserve(arena, &source->text, length + PADDING + 1);
    if (prepare) {
        prepare(source);
    } else {
        source_copy(source, after_byte_order_mark(source), original_end(source));
    }
    buffer_append(&source->text, ZEROS, PADDING);
    source->text.count -= PADDING;
}

size_t source_original_offset(const Source *source, uint32_t offset) {
    uint32_t low = 0;
    for (uint32_t high = source->pieces.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (source->pieces.items[middle].offset <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    SourcePiece piece = low ? source->pieces.items[low - 1] : (SourcePiece){0};
    return piece.original_offset + (offset - piece.offset);
}

bool source_next_line(const Source *source, Line *line) {
    const char *end = original_end(source);
    line->start = line->next ? line->next : after_byte_order_mark(source);
    line->end = line->first = skip_blanks(line->start, end);
    while (line->end < end && !is_line_break(*line->end)) {
        line->end++;
    }
    line->next = line->end + (starts_with(line->end, end, "\r\n") ? 2 : line->end < end);
    return line->start < end;
}
