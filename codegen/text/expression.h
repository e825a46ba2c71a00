/* One instruction as an expression. */
#ifndef FEWOP_CODEGEN_TEXT_EXPRESSION_H
#define FEWOP_CODEGEN_TEXT_EXPRESSION_H

#include "codegen/text/naming.h"

/* How sums read a value, as bits. A product that they read must still be rounded. */
typedef enum Summed { NOT_SUMMED, SUMMED_AS_ADDEND, SUMMED_AS_TERM } Summed;

/* A value operator of the operands, which this may change. */
Piece expression_of_operator(Writer *writer, Operator op, Piece *operands, unsigned summed);

/* A call of host function number `index`, whose declaration becomes a helper. */
Piece expression_of_call(const Naming *naming, const Signature *signature, uint32_t index,
                         Piece *arguments);

#endif
