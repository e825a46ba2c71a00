#include "cli/ranges.h"

#include <math.h>

static bool read_ends(char *text, fewop_range *range) {
    char *colon = strchr(text, ':');
    if (!colon) {
        return false;
    }
    *colon = '\0';
    return value_parse(text, FEWOP_TYPE_F64, &range->low) &&
           value_parse(colon + 1, FEWOP_TYPE_F64, &range->high) && range->low <= range->high &&
           isfinite(range->low) && isfinite(range->high);
}

static bool add_range(Ranges *ranges, fewop_range range, const Inputs *inputs) {
    if (range.name && inputs) {
        size_t slot = inputs_require(inputs, range.name);
        if (slot == NO_SLOT) {
            return false;
        }
        range.name = fewop_input_name(inputs->kernel, slot);
    }
    range.name = range.name ? memory_format("%s", range.name) : NULL;
    list_push(ranges, range);
    return true;
}

/* Takes "x=0:1", "0:1", and several with commas between them. Names may hold commas, ends not. */
static bool read_option(Ranges *ranges, const char *option, const Inputs *inputs) {
    char *copy = memory_format("%s", option);
    bool ok = true;
    for (char *text = copy, *next; ok && text; text = next) {
        char *colon = strchr(text, ':');
        next = colon ? strchr(colon, ',') : NULL;
        if (next) {
            *next++ = '\0';
        }
        char *equals = strrchr(text, '=');
        fewop_range range = {.name = equals ? text + strspn(text, " ") : NULL};
        if (equals) {
            *equals = '\0';
        }
        ok = read_ends(equals ? equals + 1 : text, &range)
                 ? add_range(ranges, range, inputs)
                 : report_usage(
                       "--range needs finite ends, the low one first, as in x=0:1, not '%s'",
                       option);
    }
    free(copy);
    return ok;
}

static bool read_assignment(Ranges *ranges, const char *text, fewop_type type,
                            const Inputs *inputs) {
    Assignment assignment;
    bool ok = assignment_parse(&assignment, text, type) &&
              add_range(ranges, (fewop_range){assignment.name, assignment.value, assignment.value},
                        inputs);
    free(assignment.name);
    return ok;
}

bool ranges_read(Ranges *ranges, const Run *run, const Inputs *inputs) {
    const Words *options = &run->arguments->given[OPTION_RANGE];
    bool ok = true;
    for (size_t i = 0; ok && i < options->count; i++) {
        ok = read_option(ranges, options->items[i], inputs);
    }
    for (size_t i = 0; ok && i < run->assignments.count; i++) {
        ok = read_assignment(ranges, run->assignments.items[i], run->arguments->options.type,
                             inputs);
    }
    return ok;
}

void ranges_free(Ranges *ranges) {
    for (size_t i = 0; i < ranges->count; i++) {
        free((char *)ranges->items[i].name);
    }
    free(ranges->items);
}
