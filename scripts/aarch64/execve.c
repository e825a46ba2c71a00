/* Criterion runs each test by executing its own program again. Unless the kernel has been told
 * about qemu, it cannot start an AArch64 program, so this replacement starts qemu on it. */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int execve(const char *path, char *const arguments[], char *const environment[]) {
    const char *emulated[] = {QEMU, "-L", SYSROOT, "-0", arguments[0], path, NULL};
    if (arguments[0] && strcmp(arguments[0], "boxfort-worker") == 0) {
        return (int)syscall(SYS_execve, QEMU, emulated, environment);
    }
    return (int)syscall(SYS_execve, path, arguments, environment);
}
