/* The dialect that a file's name stands for. */
#include "support/array.h"

static const struct {
    const char *extensions; /* each between spaces, in lower case */
    const char *dialect;
} DIALECTS[] = {
    {" py sympy ", "sympy"},
    {" wl wls mma ", "mathematica"},
    {" mpl maple ", "maple"},
    {" mac maxima ", "maxima"},
    {" matlab octave ", "matlab"},
    {" jl ", "julia"},
    {" frm form ", "form"},
    {" c h cc cpp cxx hh hpp hxx cu cuh ", "c"},
    {" f90 f95 f03 f08 f18 ", "fortran"},
    {" f for f77 ftn ", "fortran77"},
    {" mathex ", "mathex"},
};

typedef struct Request {
    const char *path;
    const char **dialect;
} Request;

static void choose_dialect(Job *job, void *context) {
    enum { LONGEST = 12 };
    const Request *request = context;
    if (!request->path || !request->dialect) {
        job_fail(job, FEWOP_BAD_ARGUMENT, "the path or the place for the dialect is NULL");
    }
    *request->dialect = "fewop";
    const char *dot = strrchr(request->path, '.');
    size_t length = dot ? strlen(dot) : 0;
    if (length < 2 || length > LONGEST || strpbrk(dot, "/ ")) {
        return;
    }
    char key[LONGEST + 2] = " ";
    for (size_t i = 1; i < length; i++) {
        key[i] = dot[i] >= 'A' && dot[i] <= 'Z' ? dot[i] - 'A' + 'a' : dot[i];
    }
    key[length] = ' ';
    if (strcmp(key, " m ") == 0) {
        job_fail(job, FEWOP_BAD_INPUT,
                 "a '.m' file may be MATLAB or Mathematica: say which, with --from matlab or "
                 "--from mathematica");
    }
    for (size_t i = 0; i < COUNT_OF(DIALECTS); i++) {
        if (strstr(DIALECTS[i].extensions, key)) {
            *request->dialect = DIALECTS[i].dialect;
        }
    }
}

fewop_status fewop_dialect_of_file(const char *path, const char **dialect, fewop_error *error) {
    return job_run(choose_dialect, &(Request){path, dialect}, error);
}
