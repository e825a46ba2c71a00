#include "cli/output.h"

#include "cli/memory.h"
#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static char unfinished_path[PATH_MAX];
static atomic_bool is_unfinished;

static void remove_unfinished(void) {
    if (atomic_exchange(&is_unfinished, false)) {
        unlink(unfinished_path);
    }
}

void output_die_of(int signal_number) {
    remove_unfinished();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void remove_unfinished_at_any_end(void) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
        if (signal(SIGNALS[i], output_die_of) == SIG_IGN) {
            signal(SIGNALS[i], SIG_IGN);
        }
    }
    atexit(remove_unfinished);
}

static int directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* The open descriptor that a path such as /dev/fd/3 stands for, or -1. */
static int named_descriptor(const char *path) {
    static const char *const FOLDERS[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof FOLDERS / sizeof *FOLDERS; i++) {
        size_t length = strlen(FOLDERS[i]);
        if (strncmp(path, FOLDERS[i], length) == 0) {
            char *end;
            long descriptor = strtol(path + length, &end, 10);
            return *end || end == path + length || descriptor > INT_MAX ? -1 : (int)descriptor;
        }
    }
    return -1;
}

/* Unlike realpath, this follows a link to a file that does not exist yet, and stops at a
 * descriptor: /dev/stdout is a link to one, and may have been opened for appending. */
static char *follow_links(const char *path) {
    char *current = memory_format("%s", path);
    for (int links = 0; links < MOST_LINKS && named_descriptor(current) < 0; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0) {
            break;
        }
        int kept = link[0] == '/' ? 0 : directory_length(current);
        char *next = memory_format("%.*s%.*s", kept, current, (int)length, link);
        free(current);
        current = next;
    }
    return current;
}

static mode_t mode_of_new_files(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* `old` is NULL when there is no file to replace. */
static int create_beside(const char *target, const struct stat *old) {
    if (old && access(target, W_OK) != 0) {
        return -1;
    }
    remove_unfinished_at_any_end();
    snprintf(unfinished_path, sizeof unfinished_path, "%.*s.fewop-XXXXXX", directory_length(target),
             target);
    int descriptor = mkostemp(unfinished_path, O_CLOEXEC);
    if (descriptor < 0) {
        return -1;
    }
    is_unfinished = true;
    mode_t mode = old ? old->st_mode & 0777 : mode_of_new_files();
    if (old && fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0) {
        mode &= ~(mode_t)S_IRWXG | mode << 3; /* our own group gets no more than others had */
    }
    fchmod(descriptor, mode);
    return descriptor;
}

static int open_descriptor(Output *output, const char *path) {
    output->target = follow_links(path);
    int descriptor = named_descriptor(output->target);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (descriptor < 0 && (exists ? S_ISREG(old.st_mode) : errno == ENOENT && *path)) {
        return create_beside(output->target, exists ? &old : NULL);
    }
    free(output->target);
    output->target = NULL;
    return descriptor >= 0 ? dup(descriptor) : open(path, O_WRONLY | O_CLOEXEC);
}

static bool report_failure(const Output *output) {
    return report_error("cannot write '%s': %s", output->name, strerror(errno));
}

bool output_open(Output *output, const char *path) {
    bool is_standard = !path || strcmp(path, "-") == 0;
    *output = (Output){.name = is_standard ? "<stdout>" : path};
    int descriptor = is_standard ? dup(STDOUT_FILENO) : open_descriptor(output, path);
    output->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    return output->file || report_failure(output);
}

bool output_write(Output *output, const char *bytes, size_t length) {
    bool is_written = !length || fwrite(bytes, 1, length, output->file) == length;
    return (is_written && fflush(output->file) == 0) || report_failure(output);
}

bool output_commit(Output *output) {
    if (output->is_unwanted) {
        return true;
    }
    if (fflush(output->file) != 0 || ferror(output->file) ||
        (output->target && fsync(fileno(output->file)) != 0 && errno != EINVAL)) {
        return report_failure(output);
    }
    FILE *file = output->file;
    output->file = NULL;
    if (fclose(file) != 0 || (output->target && rename(unfinished_path, output->target) != 0)) {
        return report_failure(output);
    }
    is_unfinished = false;
    return true;
}

void output_close(Output *output) {
    if (output->file) {
        fclose(output->file);
    }
    remove_unfinished();
    free(output->target);
}
