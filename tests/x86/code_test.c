#include "runtime/code.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static PlacedCode place_returning(int value) {
    unsigned char bytes[] = {0xB8, 0, 0, 0, 0, 0xC3};
    memcpy(bytes + 1, &value, sizeof value);
    return code_place(bytes, sizeof bytes);
}

static int run(PlacedCode code) {
    return ((int (*)(void))code.entry)();
}

Test(code, small_routines_share_pages) {
    enum { COUNT = 3000 };
    static PlacedCode codes[COUNT];
    int pages = 0;
    for (int i = 0; i < COUNT; i++) {
        codes[i] = place_returning(i);
        pages += (uintptr_t)codes[i].entry % 4096 == 0;
    }
    cr_assert_lt(pages, COUNT / 32);
    for (int i = 0; i < COUNT; i++) {
        cr_assert_eq(run(codes[i]), i);
        code_release(codes[i]);
    }
}

Test(code, parent_and_child_keep_their_own) {
    PlacedCode before = place_returning(1);
    int channel[2];
    cr_assert_eq(pipe(channel), 0);
    pid_t child = fork();
    if (child == 0) {
        char go;
        _exit(read(channel[0], &go, 1) == 1 ? run(place_returning(20)) + run(before) : 0);
    }
    PlacedCode after = place_returning(3);
    code_release(before);
    int status;
    cr_assert(write(channel[1], "", 1) == 1 && waitpid(child, &status, 0) == child);
    cr_assert_eq(WEXITSTATUS(status), 21);
    cr_assert_eq(run(after), 3);
    code_release(after);
}

static void *place_many(void *failures) {
    for (int i = 0; i < 3000; i++) {
        PlacedCode code = place_returning(i);
        *(int *)failures += run(code) != i;
        code_release(code);
    }
    return NULL;
}

Test(code, threads_place_at_once) {
    pthread_t threads[4];
    int failures[4] = {0};
    for (int i = 0; i < 4; i++) {
        cr_assert_eq(pthread_create(&threads[i], NULL, place_many, &failures[i]), 0);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        cr_assert_eq(failures[i], 0);
    }
}
