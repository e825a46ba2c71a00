/* Usage: fewop_describe MANUAL BASH ZSH FISH, the four files to write. */
#include "cli/describe/describe.h"

#include <stdlib.h>

int main(int count, char **paths) {
    static void (*const WRITERS[])(FILE *) = {describe_for_man, describe_for_bash, describe_for_zsh,
                                              describe_for_fish};
    if (count != 1 + sizeof WRITERS / sizeof *WRITERS) {
        return EXIT_FAILURE;
    }
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "w");
        if (file) {
            WRITERS[i - 1](file);
        }
        if (!file || fclose(file) != 0) {
            perror(paths[i]);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
