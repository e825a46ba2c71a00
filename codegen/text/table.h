/* A tape as a table of integers and a loop that runs it: slow, but it compiles in linear time.
 *
 * A step is its kind, the element that it assigns, and the elements that it reads. Only the kinds
 * that occur get a code, and their expressions come from the language's spellings.
 */
#ifndef FEWOP_CODEGEN_TEXT_TABLE_H
#define FEWOP_CODEGEN_TEXT_TABLE_H

#include "codegen/text/plan.h"

#define TABLE_VALUES "values"

/* Writes the statements of a routine (in, out) for a tape without impure calls. Returns how many
 * elements they need in the local array TABLE_VALUES. */
uint32_t table_write(Naming *naming, const Tape *tape);

#endif
