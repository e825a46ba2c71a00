/* Both engines, for both types, under the names that ENGINE_FOR gives. */

#define Real double
#define MATH(function) function
#define ENGINE_TYPE FEWOP_TYPE_F64
#define ENGINE(name) ENGINE_FOR(name##_f64)
#include "codegen/interp/block_engine.h"
#include "codegen/interp/row_engine.h"
#undef Real
#undef MATH
#undef ENGINE_TYPE
#undef ENGINE

#define Real float
#define MATH(function) function##f
#define ENGINE_TYPE FEWOP_TYPE_F32
#define ENGINE(name) ENGINE_FOR(name##_f32)
#include "codegen/interp/block_engine.h"
#include "codegen/interp/row_engine.h"
#undef Real
#undef MATH
#undef ENGINE_TYPE
#undef ENGINE

static const Engine ENGINE_FOR(engines)[] = {
    [FEWOP_TYPE_F64] = {ENGINE_FOR(run_row_f64), ENGINE_FOR(run_block_f64)},
    [FEWOP_TYPE_F32] = {ENGINE_FOR(run_row_f32), ENGINE_FOR(run_block_f32)}};
