// What bench/harness asks of an expression parser, written once for all of them. A Peer has
// `bool compile(const char *text)` and `double evaluate()`, and binds the variables by address.
#pragma once

#include <cstddef>

constexpr const char *variable_names[] = {"a", "b", "c", "x", "y", "z", "w"};

#define EXPORT_PEER(Peer)                                                                          \
    extern "C" Peer *peer_open(double *variables) {                                                \
        return new Peer(variables);                                                                \
    }                                                                                              \
    extern "C" bool peer_compile(Peer *peer, const char *text, std::size_t repetitions) {          \
        bool compiled = true;                                                                      \
        while (repetitions--) {                                                                    \
            compiled &= peer->compile(text);                                                       \
        }                                                                                          \
        return compiled;                                                                           \
    }                                                                                              \
    extern "C" void peer_evaluate(Peer *peer, volatile double *out, std::size_t repetitions) {     \
        while (repetitions--) {                                                                    \
            *out = peer->evaluate();                                                               \
        }                                                                                          \
    }
