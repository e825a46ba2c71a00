/* The graph for Graphviz, with its critical path in red. */
#ifndef FEWOP_CODEGEN_TEXT_DOT_H
#define FEWOP_CODEGEN_TEXT_DOT_H

#include "ir/program.h"
#include "support/buffer.h"

void dot_print(Buffer *text, Arena *scratch, const Program *program);

#endif
