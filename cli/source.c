#include "cli/source.h"

#include "cli/memory.h"
#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* An endless input must end in a message, and not by taking all of the machine's memory. */
enum { MOST_SOURCE_BYTES = 1 << 30, READ_SIZE = 1 << 16 };

int input_open(const char *path, const char **name) {
    bool is_standard = strcmp(path, "-") == 0;
    *name = is_standard ? "<stdin>" : path;
    int descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        report_error("cannot read '%s': %s", *name, strerror(errno));
    }
    return descriptor;
}

bool input_read(int descriptor, const char *name, char *bytes, size_t size, size_t *length) {
    ssize_t count;
    do {
        count = read(descriptor, bytes, size);
    } while (count < 0 && errno == EINTR);
    *length = count < 0 ? 0 : (size_t)count;
    return count >= 0 || report_error("cannot read '%s': %s", name, strerror(errno));
}

bool source_read(Source *source, const char *path) {
    int descriptor = input_open(path, &source->name);
    if (descriptor < 0) {
        return false;
    }
    Bytes bytes = {0};
    size_t length = 0;
    bool ok;
    do {
        list_reserve(&bytes, READ_SIZE);
        ok = input_read(descriptor, source->name, bytes.items + bytes.count, READ_SIZE, &length);
        bytes.count += length;
    } while (length && bytes.count < MOST_SOURCE_BYTES);
    close(descriptor);
    source->path = source->name == path ? path : NULL;
    source->text = bytes.items;
    source->length = bytes.count;
    return length ? report_in_file(source->name, 0, "the text must be under 1 GiB") : ok;
}

void source_from_text(Source *source, const char *text) {
    *source = (Source){.name = "<expression>", .length = strlen(text)};
    source->text = memory_checked(strdup(text));
}

void source_free(Source *source) {
    free(source->text);
}
