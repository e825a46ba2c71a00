/* Fortran's specification statements: types, kinds, implicit rules, modules and shared storage. */
#ifndef FEWOP_REWRITE_DECLARE_FORTRAN_H
#define FEWOP_REWRITE_DECLARE_FORTRAN_H

#include "rewrite/effect.h"
#include "rewrite/fortran_line.h"

/* The type of an undeclared name, by its first letter. */
typedef struct Implicit {
    uint8_t types['z' - 'a' + 1];
} Implicit;

Implicit fortran_default_implicit(void);

/* Gives each name its symbol, declaring it implicitly if need be. */
void fortran_resolve(SourceFile *file, const Implicit *implicit, Span span);

typedef struct FortranType {
    BaseType type;
    uint32_t members;
} FortranType;

/* Reads past a type, such as `real*8` or `type(point)`, if the statement goes on with one. */
bool fortran_accept_type(SourceFile *file, FortranStatement *statement, FortranType *type);

/* Takes in a specification statement. False for any other. */
bool fortran_declare(SourceFile *file, FortranStatement *statement, Implicit *implicit);

#endif
