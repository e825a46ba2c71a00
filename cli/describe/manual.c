#include "cli/describe/describe.h"

#include "fewop.h"

static const char DESCRIPTION[] =
    "fewop reads formulas as computer algebra systems print them. It collects like terms, factors "
    "and shares work across all outputs, and fuses multiplications with additions. Then it prints "
    "the result in a programming language, or runs it as machine code. By default the rounding "
    "error stays within a small factor of the written formula's.";

static const char LANGUAGE[] =
    "Statements end at a semicolon or a line's end. Names that are assigned are outputs, unless "
    "they follow 'let'. Names that are read first are inputs. The operators and functions are C's, "
    "with ^ for powers, and all numbers are real.";

static const char *const LANGUAGE_EXAMPLE[] = {"let r = sqrt(x^2 + y^2);   # a local",
                                               "f = r > 0 ? sin(r)/r : 1;", NULL};

static const char TABLES[] =
    "With --csv, inputs are matched to columns by the header, and NAME=VALUE gives the others. "
    "eval writes the table again with a column for each output. Commas, semicolons, tabs and "
    "decimal commas are all read; a title above the header and blank rows are skipped; an empty "
    "cell is NaN.";

static const char SIGNALS[] =
    "Ctrl-C ends a search with the best result so far. A second Ctrl-C ends fewop.";

/* roff would turn these into typographic characters, which a shell does not take. */
static void print_escaped(FILE *file, const char *text, const char *after) {
    for (; *text; text++) {
        switch (*text) {
        case '-':
            fputs("\\-", file);
            break;
        case '\'':
            fputs("\\(aq", file);
            break;
        case '^':
            fputs("\\(ha", file);
            break;
        default:
            fputc(*text, file);
        }
    }
    fputs(after, file);
}

static void print_section(FILE *file, const char *title, const char *text) {
    fprintf(file, ".SH %s\n", title);
    print_escaped(file, text, "\n");
}

static void print_examples(FILE *file, const char *const *lines) {
    fputs(".PP\n.RS\n.nf\n", file);
    for (; *lines; lines++) {
        print_escaped(file, *lines, "\n");
    }
    fputs(".fi\n.RE\n", file);
}

static void print_commands_taking(FILE *file, const Option *option) {
    if (option->commands == (1U << COMMAND_COUNT) - 1) {
        return;
    }
    const char *before = "For ";
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        if (option_applies(option, id)) {
            fprintf(file, "%s\\fB%s\\fR", before, COMMANDS[id].name);
            before = ", ";
        }
    }
    fputs(".\n", file);
}

static void print_option(FILE *file, const Option *option) {
    fputs(".TP\n", file);
    if (option->letter) {
        fprintf(file, "\\fB\\-%c\\fR, ", option->letter);
    }
    fputs("\\fB\\-\\-", file);
    print_escaped(file, option->name, option->argument ? " \\fI" : "");
    print_escaped(file, option->argument ? option->argument : "", "\\fR\n");
    print_escaped(file, option->summary, ".\n");
    if (option->choices) {
        fputs("One of \\fB", file);
        usage_print_choices(file, option, "\\fR, \\fB");
        fputs("\\fR.\n", file);
    }
    print_commands_taking(file, option);
}

void describe_for_man(FILE *file) {
    fprintf(file, ".TH FEWOP 1 \"\" \"fewop %s\" \"User Commands\"\n", FEWOP_VERSION);
    fprintf(file, ".nh\n.ad l\n.SH NAME\nfewop \\- %s\n.SH SYNOPSIS\n.nf\n", USAGE_TAGLINE);
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        fprintf(file, "\\fBfewop %s\\fR %s [OPTION]...\n", command->name, command->operands);
    }
    fputs(".fi\n", file);
    print_section(file, "DESCRIPTION", DESCRIPTION);
    fputs(".PP\n", file);
    print_escaped(file, USAGE_STREAMS, "\n.SH COMMANDS\n");
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        fprintf(file, ".TP\n.B %s\n", command->name);
        print_escaped(file, command->summary, ".\n");
        print_examples(file, command->examples);
    }
    fputs(".SH OPTIONS\n", file);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        print_option(file, option);
    }
    print_section(file, "FORMULAS", LANGUAGE);
    print_examples(file, LANGUAGE_EXAMPLE);
    print_section(file, "TABLES", TABLES);
    print_section(file, "SIGNALS", SIGNALS);
    print_section(file, "SEE ALSO", "The full manual is in the docs folder of fewop's source.");
}
