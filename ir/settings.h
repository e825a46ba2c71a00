/* What the stages need to know of the options and the target. */
#ifndef FEWOP_IR_SETTINGS_H
#define FEWOP_IR_SETTINGS_H

#include "fewop.h"

typedef struct Settings {
    fewop_math math;
    fewop_goal goal;
    fewop_type type;
    int effort;
    bool fma; /* whether multiply-adds will be extracted */
} Settings;

#endif
