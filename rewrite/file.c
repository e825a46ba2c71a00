/* Regions, edits and notes. */
#include "rewrite/file.h"

#include "parse/source.h"
#include "support/sort.h"

static const char *skip_word(const char *at, const char *end, const char *word) {
    at = at ? skip_blanks(at, end) : NULL;
    for (; at && *word; word++, at++) {
        if (at == end || lower_case(*at) != *word) {
            return NULL;
        }
    }
    return at && (at == end || !is_alphanumeric(*at)) ? at : NULL;
}

void file_read_comment(SourceFile *file, const char *comment, const char *end) {
    while (comment < end && is_one_of(*comment, " \t\r\n*!/")) {
        comment++;
    }
    const char *rest = skip_word(comment, end, "fewop");
    bool begins = skip_word(rest, end, "begin") != NULL;
    if (!begins && !skip_word(rest, end, "end")) {
        return;
    }
    uint32_t offset = (uint32_t)(comment - file->text);
    bool is_open = file->regions.count && array_last(&file->regions).end == NO_ID;
    if (begins == is_open) {
        job_fail_at(file->job, FEWOP_BAD_INPUT, offset, "%s",
                    begins ? "'fewop begin' inside a region: the one before it has no 'fewop end'"
                           : "'fewop end' without a 'fewop begin'");
    }
    if (begins) {
        array_push(file->arena, &file->regions, (Span){offset, NO_ID});
    } else {
        array_last(&file->regions).end = offset;
    }
}

uint32_t file_region_at(const SourceFile *file, uint32_t offset) {
    uint32_t low = 0;
    for (uint32_t high = file->regions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (file->regions.items[middle].end <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < file->regions.count && file->regions.items[low].first <= offset ? low : NO_ID;
}

void file_edit(SourceFile *file, uint32_t offset, uint32_t end, const char *text) {
    array_push(file->arena, &file->edits, (Edit){offset, end, file->edits.count, text});
}

void file_note(SourceFile *file, uint32_t offset, const char *format, const char *detail) {
    Buffer text = {.arena = file->arena};
    const char *mark = strstr(format, "%s");
    buffer_append(&text, format, mark ? (size_t)(mark - format) : strlen(format));
    if (mark) {
        buffer_format(&text, "%.80s%s", detail, mark + 2);
    }
    array_push(file->arena, &file->notes,
               (Edit){offset, offset, file->notes.count, buffer_string(&text)});
}

DEFINE_SORT(sort_edits, Edit, a->offset != b->offset ? a->offset < b->offset : a->order < b->order)

void file_apply_edits(SourceFile *file, Buffer *result) {
    const char *first_break = file->text;
    while (first_break < file->text + file->length && !is_line_break(*first_break)) {
        first_break++;
    }
    const char *line_break = *first_break != '\r' ? "\n" : first_break[1] == '\n' ? "\r\n" : "\r";
    sort_edits(file->arena, file->edits.items, file->edits.count);
    uint32_t copied = 0;
    for (uint32_t i = 0; i < file->edits.count; i++) {
        Edit edit = file->edits.items[i];
        if (edit.offset < copied) {
            job_fail(file->job, FEWOP_INTERNAL_ERROR, "two edits overlap");
        }
        buffer_append(result, file->text + copied, edit.offset - copied);
        for (const char *at = edit.text; *at; at++) {
            if (*at == '\n') {
                buffer_text(result, line_break);
            } else if (*at != '\r') {
                buffer_byte(result, *at);
            }
        }
        copied = edit.end;
    }
    buffer_append(result, file->text + copied, file->length - copied);
}

void file_list_notes(SourceFile *file, Buffer *notes) {
    sort_edits(file->arena, file->notes.items, file->notes.count);
    uint32_t line = 1;
    uint32_t column = 1;
    uint32_t at = 0;
    for (uint32_t i = 0; i < file->notes.count; i++) {
        for (; at < file->notes.items[i].offset; at++) {
            char byte = file->text[at];
            bool ends_line = byte == '\n' || (byte == '\r' && file->text[at + 1] != '\n');
            line += ends_line;
            column = ends_line ? 1 : column + ((byte & 0xC0) != 0x80);
        }
        buffer_format(notes, "%u:%u: note: %s\n", line, column, file->notes.items[i].text);
    }
}

uint32_t file_line_start(const SourceFile *file, uint32_t offset) {
    while (offset > 0 && !is_line_break(file->text[offset - 1])) {
        offset--;
    }
    return offset;
}

uint32_t file_next_line(const SourceFile *file, uint32_t offset) {
    while (offset < file->length && !is_line_break(file->text[offset])) {
        offset++;
    }
    offset += file->text[offset] == '\r';
    return offset + (file->text[offset] == '\n');
}
