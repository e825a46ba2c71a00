#include "cli/usage.h"

#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

const char USAGE_TAGLINE[] = "rewrite a formula to take fewer operations, then print it or run it";
const char USAGE_STREAMS[] =
    "IN is a file, - for standard input, or -e TEXT. Results go to standard output or -o FILE, and "
    "all else to standard error. The exit status is 0 when done, 1 for bad input or a failed "
    "check, and 2 for bad usage.";

const Command COMMANDS[COMMAND_COUNT] = {
    [COMMAND_OPT] = {"opt", "IN", "Print the optimized formula",
                     LIST("fewop opt -e 'a*x^3 + b*x^2 + c*x + d' --stats",
                          "fewop opt model.wl --to c --name model -o model.c",
                          "fewop opt -e 'r = hypot(x, y)' --jacobian x,y --to python")},
    [COMMAND_EVAL] = {"eval", "IN [NAME=VALUE]...", "Compile the formula and evaluate it",
                      LIST("fewop eval -e 'sqrt(x^2 + y^2)' x=3 y=4",
                           "fewop eval -e 'energy = m*v^2/2' m=1.5 --csv speeds.csv",
                           "fewop eval -e 'j0(x)' x=pi/4 --link 'libm.so.6:j0:double(double)'")},
    [COMMAND_BENCH] = {"bench", "IN [NAME=VALUE]...",
                       "Time the formula as written against the optimized one",
                       LIST("fewop bench model.wl")},
    [COMMAND_EXPLAIN] = {"explain", "IN", "Show what each stage did",
                         LIST("fewop explain -e 'a*x^2 + a*x*y + 2*x - x'")},
    [COMMAND_CHECK] = {"check", "IN [OTHER] [NAME=VALUE]...",
                       "Measure rounding errors, or compare two formulas",
                       LIST("fewop check -e 'x^3 - 3*x^2 + 3*x' --range x=0:1",
                            "fewop check model.wl model.expr")},
    [COMMAND_REWRITE] = {"rewrite", "FILE", "Optimize the marked regions of a C or Fortran file",
                         LIST("fewop rewrite solver.f90 --diff")},
};

enum {
    OPT = 1 << COMMAND_OPT,
    EVAL = 1 << COMMAND_EVAL,
    BENCH = 1 << COMMAND_BENCH,
    EXPLAIN = 1 << COMMAND_EXPLAIN,
    CHECK = 1 << COMMAND_CHECK,
    REWRITE = 1 << COMMAND_REWRITE,
    ALL = (1 << COMMAND_COUNT) - 1,
    FORMULAS = ALL & ~REWRITE
};

/* Choices that stand for an enum of fewop.h are in its order. */
const Option OPTIONS[OPTION_COUNT] = {
    [OPTION_EXPRESSION] = {"expression", 'e', ALL, "TEXT", "Read TEXT instead of a file", NULL},
    [OPTION_OUTPUT] = {"output", 'o', ALL, "FILE", "Replace FILE with the result, on success only",
                       NULL},
    [OPTION_FROM] = {"from", 0, ALL, "DIALECT", "Read this dialect (default: by file extension)",
                     LIST("fewop", "sympy", "mathematica", "maple", "maxima", "matlab", "julia",
                          "form", "c", "fortran", "fortran77", "mathex")},
    [OPTION_TO] = {"to", 0, OPT | EXPLAIN, "LANGUAGE", "Print this language (default: fewop)",
                   LIST("fewop", "c", "cuda", "fortran", "fortran77", "python", "julia", "matlab",
                        "rust", "mathematica", "asm", "dot")},
    [OPTION_NAME] = {"name", 0, OPT, "NAME", "Name the printed function (default: formula)", NULL},
    [OPTION_MATH] = {"math", 0, ALL, "MODE", "Keep the accuracy (default), the bits, or neither",
                     LIST("safe", "strict", "fast")},
    [OPTION_GOAL] = {"goal", 0, ALL, "GOAL", "Minimize time (default), critical path or operations",
                     LIST("speed", "latency", "ops")},
    [OPTION_EFFORT] = {"effort", 0, ALL, "LEVEL", "From linear time to a long search (default: 2)",
                       LIST("0", "1", "2", "3")},
    [OPTION_TYPE] = {"type", 0, ALL, "TYPE", "Compute in double (default) or float",
                     LIST("f64", "f32")},
    [OPTION_ISA] = {"isa", 0, ALL, "TIER", "Use this instruction set, or the interpreter",
                    LIST("native", "sse2", "avx2", "avx512", "interp")},
    [OPTION_NO_FMA] = {"no-fma", 0, ALL, NULL, "Fuse no multiplication with an addition", NULL},
    [OPTION_IN] = {"in", 0, FORMULAS, "NAMES", "Choose and order the inputs: a,b", NULL},
    [OPTION_OUT] = {"out", 0, FORMULAS, "NAMES", "Choose and order the outputs: f,g", NULL},
    [OPTION_PARAM] = {"param", 0, FORMULAS, "NAMES", "Hoist work on these rarely changing inputs",
                      NULL},
    [OPTION_JACOBIAN] = {"jacobian", 0, FORMULAS, "NAMES",
                         "Add an output dOUT_dIN for each of these inputs", NULL},
    [OPTION_LINK] = {"link", 0, FORMULAS, "LIB:SYMBOL:SIGNATURE",
                     "Let the formula call a function of a shared library", NULL},
    [OPTION_CSV] = {"csv", 0, EVAL | CHECK, "FILE", "Take inputs from the columns of a table",
                    NULL},
    [OPTION_DECIMAL] = {"decimal", 0, EVAL | CHECK, "MARK",
                        "Settle whether the table's 1,234 or 1.234 is a fraction",
                        LIST("point", "comma")},
    [OPTION_RANGE] = {"range", 0, BENCH | CHECK, "[NAME=]LOW:HIGH",
                      "Draw an input, or all others, from this range", NULL},
    [OPTION_POINTS] = {"points", 0, CHECK, "N", "Draw N points (default: by the formula's size)",
                       NULL},
    [OPTION_IN_PLACE] = {"in-place", 0, REWRITE, NULL, "Replace the source file", NULL},
    [OPTION_DIFF] = {"diff", 0, REWRITE, NULL, "Print the changes as a unified diff", NULL},
    [OPTION_THREADS] = {"threads", 0, ALL, "N", "Use at most N threads (default: all processors)",
                        NULL},
    [OPTION_STATS] = {"stats", 0, ALL, NULL, "Report the cost before and after, and the time",
                      NULL},
    [OPTION_HELP] = {"help", 'h', ALL, NULL, "Show the options, with examples", NULL},
    [OPTION_VERSION] = {"version", 0, ALL, NULL, "Show the version", NULL},
};

enum { SUMMARY_COLUMN = 25, PAGE_WIDTH = 80 };

void usage_print_choices(FILE *file, const Option *option, const char *separator) {
    for (const char *const *choice = option->choices; *choice; choice++) {
        fprintf(file, "%s%s", choice == option->choices ? "" : separator, *choice);
    }
}

/* Continues a line that has reached `column`, or starts another. Returns the new column. */
static int print_word(FILE *file, int column, int indent, const char *word, int length) {
    if (column > indent && column + 1 + length >= PAGE_WIDTH) {
        fputc('\n', file);
        column = 0;
    }
    int gap = column > indent ? 1 : indent - column;
    return column + fprintf(file, "%*s%.*s", gap, "", length, word);
}

static void print_paragraph(FILE *file, const char *text) {
    for (int column = 0; *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        column = print_word(file, column, 0, text, length);
        text += length;
    }
    fputc('\n', file);
}

static void print_option(FILE *file, const Option *option) {
    int column = option->letter ? fprintf(file, "  -%c, ", option->letter) : fprintf(file, "  ");
    column += fprintf(file, "--%s %s", option->name, option->argument ? option->argument : "");
    if (column >= SUMMARY_COLUMN) {
        fputc('\n', file);
        column = 0;
    }
    fprintf(file, "%*s%s\n", SUMMARY_COLUMN - column, "", option->summary);
    if (option->choices) {
        column = 0;
        for (const char *const *choice = option->choices; *choice; choice++) {
            column = print_word(file, column, SUMMARY_COLUMN + 2, *choice, (int)strlen(*choice));
        }
        fputc('\n', file);
    }
}

void usage_print_help(FILE *file, CommandId command) {
    bool is_general = command == COMMAND_COUNT;
    if (is_general) {
        fprintf(file, "fewop: %s\n\nUsage: fewop COMMAND IN [OPTION]...\n\nCommands:\n",
                USAGE_TAGLINE);
        for (const Command *each = COMMANDS; each < COMMANDS + COMMAND_COUNT; each++) {
            fprintf(file, "  %-9s%s\n", each->name, each->summary);
        }
    } else {
        fprintf(file, "Usage: fewop %s %s [OPTION]...\n%s.\n", COMMANDS[command].name,
                COMMANDS[command].operands, COMMANDS[command].summary);
    }
    fputs("\nExamples:\n", file);
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        const char *const *example = COMMANDS[id].examples;
        for (; *example && (is_general || id == command); example++) {
            fprintf(file, "  %s\n", *example);
        }
    }
    fputs("\nOptions:\n", file);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option_applies(option, command)) {
            print_option(file, option);
        }
    }
    fputc('\n', file);
    print_paragraph(file, USAGE_STREAMS);
}
