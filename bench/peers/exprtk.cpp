#include "parser.hpp"

// Features that no formula here uses. Without them ExprTk parses faster.
#define exprtk_disable_break_continue
#define exprtk_disable_caseinsensitivity
#define exprtk_disable_return_statement
#define exprtk_disable_rtl_io
#define exprtk_disable_rtl_io_file
#define exprtk_disable_rtl_vecops
#define exprtk_disable_string_capabilities
#include <exprtk.hpp>

// The parser and the symbol table, which are costly to make, serve every formula.
class Exprtk {
  public:
    explicit Exprtk(double *variables) {
        for (const char *name : variable_names) {
            symbols.add_variable(name, *variables++);
        }
        symbols.add_constant("e", M_E);
        symbols.add_pi();
        expression.register_symbol_table(symbols);
    }

    bool compile(const char *text) {
        return parser.compile(text, expression);
    }

    double evaluate() const {
        return expression.value();
    }

  private:
    exprtk::symbol_table<double> symbols;
    exprtk::expression<double> expression;
    exprtk::parser<double> parser;
};

EXPORT_PEER(Exprtk)
