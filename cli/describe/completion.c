#include "cli/describe/describe.h"

#include <string.h>

static bool takes_file(const Option *option) {
    return option->argument && strcmp(option->argument, "FILE") == 0;
}

/* For the inside of single quotes, in all three shells. */
static void print_quoted(FILE *file, const char *text) {
    for (; *text; text++) {
        if (*text == '\'') {
            fputs("'\\''", file);
        } else {
            fputc(*text, file);
        }
    }
}

static void print_command_names(FILE *file, const Option *taking, const char *separator) {
    const char *before = "";
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        if (!taking || option_applies(taking, id)) {
            fprintf(file, "%s%s", before, COMMANDS[id].name);
            before = separator;
        }
    }
}

static void print_bash_value_case(FILE *file, const Option *option) {
    fprintf(file, "    --%s", option->name);
    if (option->letter) {
        fprintf(file, " | -%c", option->letter);
    }
    if (option->choices) {
        fputs(") words='", file);
        usage_print_choices(file, option, " ");
        fputs("' ;;\n", file);
    } else {
        fputs(takes_file(option) ? ") return ;;\n"
                                 : ") compopt +o default 2>/dev/null; return ;;\n",
              file);
    }
}

void describe_for_bash(FILE *file) {
    fputs(
        "_fewop() {\n"
        "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words\n"
        "    COMPREPLY=()\n"
        "    [[ $current == = ]] && current=\n"
        "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
        "    case $previous in\n",
        file);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option->argument) {
            print_bash_value_case(file, option);
        }
    }
    fputs("    *)\n        case $COMP_CWORD:${COMP_WORDS[1]}:$current in\n"
          "        1:-*) words='--help --version' ;;\n        1:*) words='",
          file);
    print_command_names(file, NULL, " ");
    fputs("' ;;\n", file);
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        fprintf(file, "        *:%s:-*) words='", COMMANDS[id].name);
        for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
            if (option_applies(option, id)) {
                fprintf(file, " --%s", option->name);
            }
        }
        fputs("' ;;\n", file);
    }
    fputs("        esac\n        ;;\n    esac\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
          "}\ncomplete -o default -F _fewop fewop\n",
          file);
}

static void print_zsh_option(FILE *file, const Option *option, bool is_short) {
    if (is_short) {
        fprintf(file, "        '*-%c%s[", option->letter, option->argument ? "+" : "");
    } else {
        fprintf(file, "        '*--%s%s[", option->name, option->argument ? "=" : "");
    }
    print_quoted(file, option->summary);
    fputc(']', file);
    if (option->choices) {
        fprintf(file, ":%s:(", option->name);
        usage_print_choices(file, option, " ");
        fputc(')', file);
    } else if (option->argument) {
        fprintf(file, ":%s:%s", option->name, takes_file(option) ? "_files" : " ");
    }
    fputs("' \\\n", file);
}

void describe_for_zsh(FILE *file) {
    fputs("#compdef fewop\nif (( CURRENT == 2 )); then\n    local -a subcommands=(\n", file);
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        fprintf(file, "        '%s:", COMMANDS[id].name);
        print_quoted(file, COMMANDS[id].summary);
        fputs("'\n", file);
    }
    fputs("    )\n    _describe command subcommands\n    return\nfi\n"
          "shift words\n(( CURRENT-- ))\ncase $words[1] in\n",
          file);
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        fprintf(file, "%s)\n    _arguments -S \\\n", COMMANDS[id].name);
        for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
            if (option_applies(option, id) && option->letter) {
                print_zsh_option(file, option, true);
            }
            if (option_applies(option, id)) {
                print_zsh_option(file, option, false);
            }
        }
        fputs("        '*:file:_files'\n    ;;\n", file);
    }
    fputs("esac\n", file);
}

static void print_fish_summary(FILE *file, const char *summary) {
    fputs(" -d '", file);
    print_quoted(file, summary);
    fputs("'\n", file);
}

void describe_for_fish(FILE *file) {
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        fprintf(file, "complete -c fewop -n __fish_use_subcommand -f -a %s", COMMANDS[id].name);
        print_fish_summary(file, COMMANDS[id].summary);
    }
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        fputs("complete -c fewop -n '__fish_seen_subcommand_from ", file);
        print_command_names(file, option, " ");
        fprintf(file, "' -l %s", option->name);
        if (option->letter) {
            fprintf(file, " -s %c", option->letter);
        }
        if (option->argument) {
            fputs(takes_file(option) ? " -r" : " -x", file);
        }
        if (option->choices) {
            fputs(" -a '", file);
            usage_print_choices(file, option, " ");
            fputc('\'', file);
        }
        print_fish_summary(file, option->summary);
    }
}
