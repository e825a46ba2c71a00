/* Loops for race.py, so that the reprojection residual is timed without Python's own call. */
enum { INPUTS = 14, OUTPUTS = 26 };

typedef void FewopFunction(const double *in, double *out);
typedef int CasadiFunction(const double **in, double **out, long long *integers, double *work,
                           int memory);

void repeat_fewop(FewopFunction *function, int count, const double *in, double *out) {
    for (int row = 0; row < count; row++, in += INPUTS, out += OUTPUTS) {
        function(in, out);
    }
}

void repeat_casadi(CasadiFunction *function, int count, const double *in, double *out) {
    for (int row = 0; row < count; row++, in += INPUTS, out += OUTPUTS) {
        function(&in, &out, 0, 0, 0);
    }
}
