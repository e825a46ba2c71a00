#include "cli/link.h"

#include "cli/report.h"

#include <dlfcn.h>
#include <unistd.h>

/* Cuts `text` at its last colon, since the library's path may hold colons too. */
static char *cut_last_field(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon) {
        return NULL;
    }
    *colon = '\0';
    return colon + 1;
}

/* dlopen searches the system's folders for a bare name, but not the current one. */
static void *open_library(const char *name) {
    void *library = dlopen(name, RTLD_NOW);
    if (!library && !strchr(name, '/') && access(name, F_OK) == 0) {
        char *path = memory_format("./%s", name);
        library = dlopen(path, RTLD_NOW);
        free(path);
    }
    return library;
}

static bool load(Links *links, const char *specification) {
    char *path = list_push(&links->strings, memory_format("%s", specification));
    fewop_callback callback = {.signature = cut_last_field(path)};
    /* Nothing is known of a foreign function, so each call is made unless the user says so. */
    if (callback.signature && strcmp(callback.signature, "pure") == 0) {
        callback.pure = true;
        callback.signature = cut_last_field(path);
    }
    callback.name = cut_last_field(path);
    if (!callback.name || !*callback.name || !*path) {
        return report_usage("--link needs LIB:SYMBOL:SIGNATURE, as in "
                            "'libm.so.6:j0:double(double)', not '%s'",
                            specification);
    }
    void *library = open_library(path);
    void *address = library ? dlsym(library, callback.name) : NULL;
    if (!address) {
        return report_error("cannot link '%s': %s", callback.name, dlerror());
    }
    callback.address = (fewop_any_fn)address;
    list_push(&links->callbacks, callback);
    return true;
}

bool links_load(Links *links, const Words *specifications) {
    for (size_t i = 0; i < specifications->count; i++) {
        if (!load(links, specifications->items[i])) {
            return false;
        }
    }
    return true;
}

void links_free(Links *links) {
    for (size_t i = 0; i < links->strings.count; i++) {
        free(links->strings.items[i]);
    }
    free(links->strings.items);
    free(links->callbacks.items);
}
