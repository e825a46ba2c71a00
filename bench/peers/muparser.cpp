#include "parser.hpp"

#include <cmath>
#include <muParser.h>

class Muparser {
  public:
    explicit Muparser(double *variables) {
        for (const char *name : variable_names) {
            parser.DefineVar(name, variables++);
        }
        parser.DefineConst("e", M_E);
        parser.DefineConst("pi", M_PI);
    }

    bool compile(const char *text) {
        try {
            parser.SetExpr(text);
            parser.Eval(); // muparser compiles on the first evaluation
        } catch (const mu::ParserError &) {
            return false;
        }
        return true;
    }

    double evaluate() const {
        return parser.Eval();
    }

  private:
    mu::Parser parser;
};

EXPORT_PEER(Muparser)
