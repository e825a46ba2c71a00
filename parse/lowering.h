/* A Tree in, a graph in written form out. The tree is run like a program whose numbers are graph
 * nodes: calls are inlined, loops unrolled, and the two sides of a condition merged by selects.
 *
 * Nothing recurses. A construct schedules Steps on a stack, last one first, and each evaluated node
 * leaves exactly one Value on another. Time is linear in the text, plus a budget for what expands.
 */
#ifndef FEWOP_PARSE_LOWERING_H
#define FEWOP_PARSE_LOWERING_H

#include "ir/graph.h"
#include "parse/dialect.h"

/* Limits: see docs/language.md. */
enum {
    MOST_ITERATIONS = 1000000,
    MOST_EXPANDED_STEPS = 20000000,
    MOST_SUBSCRIPTS = 8,
    MOST_NAME_BYTES = 1000
};

typedef uint32_t VariableId;
typedef struct Lowering Lowering;

typedef enum ValueKind {
    VALUE_NOTHING,
    VALUE_REAL,    /* `id` is a node */
    VALUE_INTEGER, /* the same, where integers are a type */
    VALUE_ARRAY,   /* `id` is an index of `arrays` */
    VALUE_PLACE,   /* `id` is a variable, which is not read yet */
    VALUE_ALL,     /* the subscript `:` */
    VALUE_RETURNED /* of a statement that returns, which nothing can read */
} ValueKind;

typedef struct Value {
    uint8_t kind;
    bool is_assigned; /* the value of an assignment, which is rounded if it is used */
    uint32_t id;
} Value;

typedef enum ArrayKind {
    ARRAY_LIST,
    ARRAY_NUMERIC, /* a list that surely allows arithmetic */
    ARRAY_MATRIX,
    ARRAY_RAGGED /* the only kind whose items may be arrays */
} ArrayKind;

/* Its items lie in the dialect's order: by rows, or by columns. */
typedef struct Array {
    uint8_t kind;
    uint8_t rank;
    bool has_places;
    uint32_t first; /* in `items` */
    uint32_t count;
    uint32_t sizes[MOST_SUBSCRIPTS];
} Array;

typedef struct State {
    Value value;          /* an array's items are the places of its elements */
    NodeId missing;       /* the condition under which no branch assigned it, or NO_NODE */
    NodeId complete_when; /* a routine's `done` that rules `missing` out */
    bool is_read;         /* since it was last assigned */
} State;

typedef struct Variable {
    State state;
    SymbolId name;
    NodeId marked;     /* the value as it is read, or NO_NODE before it is */
    uint32_t slot;     /* among the inputs, or NO_ID */
    VariableId parent; /* of an element */
    VariableId last_element;
    VariableId previous_element;
    uint32_t visit; /* for merging branches */
    uint32_t change;
    uint64_t position;     /* of an element: its first three subscripts, for sorting */
    uint8_t rank;          /* of an element: how many constant subscripts it has */
    bool is_local : 1;     /* never an output by default */
    bool is_parameter : 1; /* of the routine that is the formula */
    bool is_integer : 1;
    bool is_array : 1; /* it has elements, or is declared so */
    bool is_part : 1;  /* of its parent's array value */
    bool is_stored : 1;
    bool hides_constant : 1;
    bool has_constant_store : 1; /* to an element */
    bool has_symbolic_store : 1;
} Variable;

typedef struct Routine {
    SymbolId name;
    SyntaxId node;
    SyntaxId parameters; /* a name or their parent; NO_ID for MathEX's $1 to $9 */
    SyntaxId results;    /* or NO_ID */
    SyntaxId body;
    uint16_t flags;
    uint32_t visible_bindings; /* as for an Activation */
    uint32_t outer_activation;
    bool is_active;
    bool was_called;
} Routine;

typedef enum Namespace { NAMESPACE_VARIABLES, NAMESPACE_ROUTINES } Namespace;

typedef struct Binding {
    SymbolId symbol;
    uint32_t target;   /* a variable or routine */
    uint32_t shadowed; /* binding */
    uint8_t space;
    bool is_borrowed; /* an argument, which assigning to the name must not change */
} Binding;

/* A call sees its own bindings, and those that its routine's definition could see. */
typedef struct Activation {
    uint32_t first_binding;
    uint32_t visible_bindings;
    uint32_t outer;
    uint32_t routine;
} Activation;

/* Where a `return` goes. Its variables are made by the first one. */
typedef struct Exit {
    VariableId done;
    VariableId result;
    NodeId ruled_out; /* a value of `done` that cannot hold on this path */
    SyntaxId returned;
} Exit;

/* What is known of a symbol. */
typedef struct Meaning {
    uint32_t binding[2]; /* per Namespace, the innermost, or NO_ID */
    VariableId global;
    VariableId last_stored;
    uint32_t routine; /* defined outside all others */
    uint32_t value_uses;
    const HostFunction *host;
    const Builtin *builtin; /* the last that it was found to be */
    bool lacks_builtin;
    bool has_constant; /* neither is set before the first look */
    bool lacks_constant;
    bool is_differentiated;
} Meaning;

typedef void Step(Lowering *lowering, SyntaxId node, uint32_t data);

typedef struct Task {
    Step *step;
    SyntaxId node;
    uint32_t data;
} Task;

typedef struct Change {
    VariableId variable;
    State state;
} Change;

typedef struct Branch {
    NodeId condition;
    NodeId outer_guard;
    uint32_t first_entry;  /* of the journal */
    uint32_t first_change; /* that the first side made */
    NodeId first_done;     /* `done` after the first side */
    bool is_return_guard;
} Branch;

typedef struct Loop {
    SyntaxId index;
    SyntaxId body;
    Operator op;   /* that combines the body's values, or NO_OPERATOR */
    uint32_t next; /* item */
    uint32_t end;
    /* For a sum in closed form: the index's stand-in, the integer bounds, and how things stood
     * before the term. */
    NodeId symbol;
    NodeId lower;
    NodeId upper;
    uint32_t first_entry;
    VariableId first_variable;
    NodeId last_effect;
} Loop;

typedef struct Known {
    double value;
    bool is_known;
    bool is_exact; /* the same in every floating-point type */
} Known;

typedef struct Output {
    SymbolId name;
    NodeId node;
} Output;

typedef struct Definition {
    const Builtin *builtin;
    Tree tree;
} Definition;

struct Lowering {
    Job *job;
    Arena *arena;
    Tree *tree;
    const Dialect *dialect;
    Graph *graph;
    uint32_t offset; /* of what is being evaluated, for errors */
    int64_t budget;

    ARRAY(Task) tasks;
    ARRAY(Value) values;
    ARRAY(Array) arrays;
    ARRAY(Value) items;
    ARRAY(Known) known; /* per node, as far as was needed */
    Buffer spelling;

    ARRAY(Meaning) meanings; /* per symbol */
    ARRAY(Variable) variables;
    IdArray stored; /* variables, in order of first assignment */
    IdTable elements;
    IdTable symbolic_elements;
    ARRAY(Binding) bindings;
    uint32_t open_scopes;
    VariableId last_assigned; /* which FORM calls `_` */
    uint32_t writes;          /* and calls with effects */
    bool has_listed_inputs;

    ARRAY(Routine) routines;
    ARRAY(Activation) activations; /* the first is the text itself */
    ARRAY(Exit) exits;
    SyntaxId call_for_all_results;
    ARRAY(Definition) definitions;
    IdTable externals;
    bool has_counted_uses;

    ARRAY(Branch) branches;
    ARRAY(Change) journal; /* earlier states, while a branch or a closed sum is open */
    ARRAY(Change) changes;
    uint32_t open_journals;
    uint32_t visit;
    IdArray choices;
    ARRAY(Loop) loops;
    bool has_effects;
    NodeId guard; /* the condition of getting here, if there are effects; or NO_NODE */

    ARRAY(Output) outputs;
    IdArray parameters; /* of the routines that are the formula */
    NodeId small_numbers[16];
};

#define lowering_fail(lowering, ...)                                                               \
    source_fail(&(lowering)->tree->source, (lowering)->offset, __VA_ARGS__)
#define lowering_refuse(lowering, ...)                                                             \
    source_refuse(&(lowering)->tree->source, (lowering)->offset, __VA_ARGS__)

/* For "%.*s". */
#define NAME_OF(lowering, symbol) SYMBOL_TEXT((lowering)->tree->symbols.items[symbol])

static inline Syntax syntax_at(const Lowering *lowering, SyntaxId node) {
    return lowering->tree->nodes.items[node];
}

static inline Symbol symbol_at(const Lowering *lowering, SymbolId symbol) {
    return lowering->tree->symbols.items[symbol];
}

/* Pointers from these last until the next of their kind is made. */
static inline Variable *variable_at(const Lowering *lowering, VariableId variable) {
    return &lowering->variables.items[variable];
}

static inline Meaning *meaning_of(const Lowering *lowering, SymbolId symbol) {
    return &lowering->meanings.items[symbol];
}

static inline Array array_of(const Lowering *lowering, Value value) {
    return lowering->arrays.items[value.id];
}

static inline bool has_trait(const Lowering *lowering, uint32_t traits) {
    return dialect_has(lowering->dialect, traits);
}

static inline Value real_value(NodeId node) {
    return (Value){VALUE_REAL, false, node};
}

static inline Value place_value(VariableId variable) {
    return (Value){VALUE_PLACE, false, variable};
}

static inline bool is_scalar(Value value) {
    return value.kind == VALUE_REAL || value.kind == VALUE_INTEGER;
}

#define NO_VALUE ((Value){VALUE_NOTHING, false, 0})

/* ---- lowering.c: the machine ---- */

void lowering_start(Lowering *lowering, Tree *tree, Graph *graph);
void lowering_run(Lowering *lowering);
_Noreturn void lowering_refuse_expansion(const Lowering *lowering);

static inline void lowering_charge(Lowering *lowering, int64_t steps) {
    lowering->budget -= steps;
    if (lowering->budget < 0) {
        lowering_refuse_expansion(lowering);
    }
}

static inline void schedule(Lowering *lowering, Step *step, SyntaxId node, uint32_t data) {
    array_push(lowering->arena, &lowering->tasks, (Task){step, node, data});
}

static inline void push_value(Lowering *lowering, Value value) {
    array_push(lowering->arena, &lowering->values, value);
}

static inline Value pop_value(Lowering *lowering) {
    return array_pop(&lowering->values);
}

/* The last `count` values, until the next is pushed. */
static inline Value *pop_values(Lowering *lowering, uint32_t count) {
    lowering->values.count -= count;
    return lowering->values.items + lowering->values.count;
}

Step lowering_evaluate, discard_value, push_nothing;

/* Schedules `step` for each child but the first `skipped`, so that they run in order. */
void schedule_children(Lowering *lowering, Step *step, SyntaxId node, uint32_t skipped);

/* ---- scalar.c: numbers and operators ---- */

NodeId scalar_integer(Lowering *lowering, int64_t integer);
NodeId scalar_literal(Graph *graph, const char *text);
NodeId scalar_mark(Lowering *lowering, Operator marker, NodeId node);

/* The node of a value that must be one number. */
NodeId scalar_node(Lowering *lowering, Value value);

/* Applies `op` to numbers, or to arrays element by element. */
Value scalar_operate(Lowering *lowering, Operator op, const Value *operands);
Value scalar_convert(Lowering *lowering, Value value, bool to_integer);

Known scalar_known(Lowering *lowering, NodeId node);
bool scalar_known_integer(Lowering *lowering, Value value, int64_t *integer);

/* ---- array.c ---- */

/* An array of the last shape.count of `items`. */
Value array_make(Lowering *lowering, Array shape);
Array array_vector(ArrayKind kind, uint32_t count);
void array_add_item(Lowering *lowering, Value item);

/* Lists of one shape become an array of higher rank. */
Value array_list(Lowering *lowering, const Value *values, uint32_t count);
Value array_concatenate(Lowering *lowering, const Value *values, uint32_t count, bool side_by_side);
Value array_range(Lowering *lowering, Value from, Value to, Value step);
Value array_transpose(Lowering *lowering, Value value);
Value array_product(Lowering *lowering, Value left, Value right);

typedef Value ScalarFunction(Lowering *lowering, const void *context, const Value *operands);
Value array_map(Lowering *lowering, ScalarFunction *function, const void *context,
                const Value *operands, uint32_t count);

/* Moves to the next subscripts, counted from 0, in the dialect's order. */
void array_next_subscripts(const Lowering *lowering, const Array *array, uint32_t *subscripts);

/* ---- variable.c: names and scopes ---- */

SymbolId variable_intern(Lowering *lowering, const char *text, size_t length);
void variable_meet_symbols(Lowering *lowering);
VariableId variable_new(Lowering *lowering, SymbolId name);
VariableId variable_new_local(Lowering *lowering, SymbolId name); /* and binds the name */
VariableId variable_global(Lowering *lowering, SymbolId name);
VariableId variable_find(Lowering *lowering, SymbolId name);
VariableId variable_find_for_store(Lowering *lowering, SymbolId name, bool is_whole);

void scope_bind(Lowering *lowering, Namespace space, SymbolId name, uint32_t target);
uint32_t scope_find(Lowering *lowering, Namespace space, SymbolId name); /* a binding, or NO_ID */
void scope_enter(Lowering *lowering, SyntaxId node); /* until what is scheduled next is done */
void scope_unbind(Lowering *lowering, uint32_t count);

NodeId variable_input(Lowering *lowering, VariableId id);
Value variable_read_name(Lowering *lowering, Syntax name);

/* Reads a place, or all places in an array. Any other value stays as it is. */
Value variable_load(Lowering *lowering, Value value);

/* A scalar variable's value with no marker, for an output or an accumulation. */
Value variable_read_unmarked(Lowering *lowering, VariableId id);
void variable_set_state(Lowering *lowering, VariableId id, State state);
void variable_store(Lowering *lowering, Value place, Value value);

/* ---- element.c: subscripts ---- */

/* Leaves the place that a node names, or else its value. `data` is a Purpose. */
typedef enum Purpose { FOR_READING, FOR_STORING, FOR_STORING_ELEMENT } Purpose;
Step element_locate, element_load;

/* Takes the place or array before the subscripts, and leaves what they select. */
Step element_select;

typedef enum SubscriptKind {
    SUBSCRIPT_CONSTANT,
    SUBSCRIPT_SYMBOLIC,
    SUBSCRIPT_OTHER
} SubscriptKind;

/* For sums and products of integers and names. A symbolic one's value is a fingerprint. */
SubscriptKind element_read_subscript(Lowering *lowering, SyntaxId node, int64_t *value);

/* The places of a variable's elements, for an array of that shape. */
Value element_make_places(Lowering *lowering, VariableId variable, Array shape);

/* ---- spelling.c: names made of expressions ---- */

/* Appends an expression's text without blanks, and with the values of constant variables. */
void spelling_append(Lowering *lowering, SyntaxId root);
void spelling_append_symbol(Lowering *lowering, SymbolId symbol);
void spelling_append_integer(Lowering *lowering, int64_t integer);
SymbolId spelling_finish(Lowering *lowering);
Brackets spelling_brackets(const Lowering *lowering, Syntax syntax);
extern const char *const BRACKET_TEXTS[][3]; /* per Brackets: opening, separating, closing */

/* ---- assignment.c ---- */

Step assignment_evaluate, assignment_declare, assignment_make_global;

/* Schedules a statement that is made of equations or is cse()'s result; false for any other. */
bool assignment_try_equations(Lowering *lowering, SyntaxId node);

/* ---- control.c: blocks, conditions and loops ---- */

Step control_block, control_if, control_logical, control_for, control_while, control_return;
void control_schedule_statements(Lowering *lowering, SyntaxId node, uint32_t skipped);
Value control_logical_value(Lowering *lowering, Operator op, Value left, Value right);

/* Takes pairs of a condition and a value from choices[data], up to NO_ID and a last value. */
Step control_choose;
void control_choose_among_children(Lowering *lowering, SyntaxId node, int otherwise);

void control_open_exit(Lowering *lowering);
Value control_close_exit(Lowering *lowering, Value last);

/* A sum or product over the index from one node's value to another's. */
void control_series(Lowering *lowering, SyntaxId node, Loop loop, SyntaxId from, SyntaxId to);

/* ---- branch.c ---- */

void branch_open(Lowering *lowering, NodeId condition, bool is_return_guard);
Step branch_switch, branch_join; /* joining takes each side's value, and leaves one */
Value branch_select(Lowering *lowering, NodeId condition, Value first, Value second);

/* The condition under which the routine has returned, or NO_NODE if it surely has not. */
NodeId branch_done(Lowering *lowering);

/* ---- closed_form.c ---- */

/* Fills in the loop's bounds and symbol. */
void closed_form_start(Lowering *lowering, Loop *loop, NodeId from, NodeId to);
NodeId closed_form_sum(Lowering *lowering, const Loop *loop, NodeId term);

/* ---- routine.c: functions that the text defines ---- */

void routine_hoist_all(Lowering *lowering);
Step routine_evaluate_definition;
Routine routine_of_node(const Lowering *lowering, SyntaxId node, SymbolId name);
void routine_define(Lowering *lowering, Routine routine);
uint32_t routine_look_up(Lowering *lowering, SymbolId name);
void routine_call(Lowering *lowering, SyntaxId call, uint32_t id);

/* Runs a routine as the formula: its parameters are inputs, and what it gives are outputs. */
void routine_run_as_formula(Lowering *lowering, uint32_t id);

/* ---- call.c and builtin.c ---- */

/* Leaves a call's value, or the place of the element that it turns out to be. */
Step call_evaluate;
const Builtin *call_find_builtin(Lowering *lowering, SyntaxId call);
Value call_external(Lowering *lowering, SyntaxId call, const Value *arguments, uint32_t count);
void call_take_as_name(Lowering *lowering, SyntaxId node);
bool call_is_derivative(Lowering *lowering, SyntaxId node);
bool call_has_form(Lowering *lowering, SyntaxId node, BuiltinForm form);

void builtin_call(Lowering *lowering, SyntaxId call, const Builtin *builtin);

/* The built-in functions that need only their arguments' values. */
Value function_apply(Lowering *lowering, SyntaxId call, const Builtin *builtin, Value *arguments,
                     uint32_t count);

/* ---- results.c ---- */

/* Adds a variable as outputs: itself or its elements, those that were assigned. */
void results_add_variable(Lowering *lowering, VariableId variable);

/* Adds a value as outputs, named by `node` if that is a list of names, or else after `name`. */
void results_add_value(Lowering *lowering, SymbolId name, SyntaxId node, Value value);

/* Runs the whole text, and gives the graph its outputs. `chosen` may be NULL. */
void results_lower(Lowering *lowering, const Names *chosen);

#endif
