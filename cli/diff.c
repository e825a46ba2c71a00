#include "cli/diff.h"

#include "cli/memory.h"
#include "cli/report.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns the new file's path, or NULL after a report. */
static char *write_temporary(const char *bytes, size_t length) {
    const char *folder = getenv("TMPDIR");
    char *path = memory_format("%s/fewop-XXXXXX", folder && *folder ? folder : P_tmpdir);
    int descriptor = mkstemp(path);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool is_written = file && fwrite(bytes, 1, length, file) == length;
    if (file && fclose(file) == 0 && is_written) {
        return path;
    }
    report_error("cannot write '%s': %s", path, strerror(errno));
    if (descriptor >= 0) {
        unlink(path);
    }
    free(path);
    return NULL;
}

static void remove_temporary(char *path) {
    if (path) {
        unlink(path);
    }
    free(path);
}

static bool run_diff(Output *output, const char *name, char *old_path, char *new_path) {
    /* patch takes a name with spaces whole only if a tab ends it. */
    char *label = memory_format("%s%s", name, strchr(name, ' ') ? "\t" : "");
    char *words[] = {"diff", "-a", "-u", "-L", label, "-L", label, "--", old_path, new_path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output->file), STDOUT_FILENO);
    pid_t child;
    int failure = posix_spawnp(&child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(label);
    if (failure) {
        return report_error("cannot run diff: %s", strerror(failure));
    }
    int status; /* 1 says that the files differ */
    return (waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) <= 1) ||
           report_error("diff could not write '%s'", output->name);
}

bool diff_write(Output *output, const Source *source, const fewop_text *changed) {
    char *old_path = write_temporary(source->text, source->length);
    char *new_path = old_path ? write_temporary(changed->bytes, changed->length) : NULL;
    bool ok = new_path && run_diff(output, source->name, old_path, new_path);
    remove_temporary(old_path);
    remove_temporary(new_path);
    return ok;
}
