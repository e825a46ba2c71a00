/* The one lexer. Its whole state is the last token, so looking ahead is a copy. */
#ifndef FEWOP_PARSE_LEXER_H
#define FEWOP_PARSE_LEXER_H

#include "parse/dialect.h"

/* Replaces a token with the one after it; {0} stands before the first. */
void lexer_advance(Tree *tree, Token *token);

/* Reads the number at token->offset. */
void lexer_read_number(Tree *tree, Token *token);

/* The length of the UTF-8 character at `text`, which a zero follows somewhere; 0 if invalid. */
uint32_t lexer_decode(const char *text, uint32_t *code);

#endif
