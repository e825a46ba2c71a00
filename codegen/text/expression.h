/* One instruction as an expression. */
#ifndef FEWOP_CODEGEN_TEXT_EXPRESSION_H
#define FEWOP_CODEGEN_TEXT_EXPRESSION_H

#include "codegen/text/naming.h"

/* A value operator of the operands, which this may change. `is_term` says that a sum reads it
 * rounded. */
Piece expression_of_operator(Writer *writer, Operator op, Piece *operands, bool is_term);

/* A call of host function number `index`, whose declaration becomes a helper. */
Piece expression_of_call(const Naming *naming, const Signature *signature, uint32_t index,
                         Piece *arguments);

#endif
