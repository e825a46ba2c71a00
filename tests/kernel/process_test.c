/* Kernels in a host that has threads, forks, sets modes and refuses things. */
#include "tests/kernel/exercise.h"
#include "tests/kernel/harness.h"

#include <errno.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = ROWS_FOR_THREADS };

static void assert_child_succeeds(pid_t child) {
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == 0, "the child's status is %#x", status);
}

Test(process, both_sides_of_a_fork_go_on, .timeout = 120) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.threads = 3;
    fewop_kernel *kernel = compile(EXERCISE, &options);
    cr_assert_eq(exercise(kernel, ROWS), 0);
    pid_t child = fork();
    if (child == 0) {
        size_t wrong = exercise(kernel, ROWS);
        fewop_free(kernel);
        _exit(wrong + compile_and_exercise(FEWOP_ISA_NATIVE, ROWS) > 0);
    }
    assert_child_succeeds(child);
    cr_assert_eq(exercise(kernel, ROWS) + compile_and_exercise(FEWOP_ISA_NATIVE, ROWS), 0);
    fewop_free(kernel);
}

Test(process, workers_round_as_the_caller_does) {
    fewop_options options = FEWOP_OPTIONS_INIT;
    options.threads = 3;
    fewop_kernel *kernel = compile("sqrt(x)/y", &options);
    double *in = random_values(1, 2 * ROWS, 1, 2);
    assert_map_matches_calls(kernel, ROWS, in, "to nearest");
    fesetround(FE_UPWARD);
    assert_map_matches_calls(kernel, ROWS, in, "upward");
    fesetround(FE_TONEAREST);
    free(in);
    fewop_free(kernel);
}

static void *exercise_on_thread(void *wrong) {
    *(size_t *)wrong =
        compile_and_exercise(FEWOP_ISA_NATIVE, 5000) + compile_and_exercise(FEWOP_ISA_INTERP, 5000);
    return NULL;
}

Test(process, a_small_stack_is_enough) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)fmax(64 << 10, (double)PTHREAD_STACK_MIN));
    pthread_t thread;
    size_t wrong = 1;
    cr_assert_eq(pthread_create(&thread, &attributes, exercise_on_thread, &wrong), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    cr_assert_eq(wrong, 0);
}

#ifdef __x86_64__
/* As a hardened system does, fails every request for executable memory. */
static bool refuse_executable_memory(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

Test(process, without_executable_memory_kernels_are_interpreted) {
    if (!refuse_executable_memory()) {
        cr_skip_test("this system has no seccomp filters");
    }
    fewop_kernel *kernel = compile(EXERCISE, NULL);
    cr_assert_eq(fewop_kernel_isa(kernel), FEWOP_ISA_INTERP);
    cr_assert_eq(exercise(kernel, 5000), 0);
    fewop_free(kernel);
}

Test(process, a_later_refusal_leaves_kernels_working) {
    fewop_kernel *kernel = compile(EXERCISE, NULL);
    if (!refuse_executable_memory()) {
        fewop_free(kernel);
        cr_skip_test("this system has no seccomp filters");
    }
    cr_assert_eq(exercise(kernel, 5000), 0);
    fewop_free(kernel);
}
#endif

Test(process, a_locale_with_decimal_commas_changes_nothing) {
    cr_assert_eq(system("localedef -i de_DE -f ISO-8859-1 '" BINARY_DIR "/de_DE'"), 0);
    setenv("LOCPATH", BINARY_DIR, 1);
    cr_assert_not_null(setlocale(LC_ALL, "de_DE"));
    cr_assert_str_eq(localeconv()->decimal_point, ",");
    fewop_kernel *kernel = compile("1.5*x + 2.5e-1 + 0.12500000000000000000", NULL);
    double x = 2;
    call(kernel, &x, &x);
    cr_assert_eq(x, 3.375);
    fewop_free(kernel);
    (void)setlocale(LC_ALL, "C");
}
