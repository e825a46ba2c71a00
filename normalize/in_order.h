#ifndef FEWOP_NORMALIZE_IN_ORDER_H
#define FEWOP_NORMALIZE_IN_ORDER_H

#include "normalize/survey.h"

/* Normalized.in_order. */
Graph *in_order_copy(const Graph *written, const NodeSurvey *survey, const Settings *settings,
                     Arena *scratch);

#endif
