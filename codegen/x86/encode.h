/* The encoder: one table of vector instructions, written as SSE2, VEX or EVEX, and the few integer
 * instructions around them. The source is Intel's Software Developer's Manual, volume 2. */
#ifndef FEWOP_CODEGEN_X86_ENCODE_H
#define FEWOP_CODEGEN_X86_ENCODE_H

#include "support/buffer.h"

typedef enum Width { WIDTH_SCALAR, WIDTH_128, WIDTH_256, WIDTH_512, WIDTH_COUNT } Width;

typedef enum Register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15
} Register;

enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum { PREFIX_NONE, PREFIX_66, PREFIX_F3, PREFIX_F2, PREFIX_BY_TYPE };

enum InstructionTrait {
    HAS_SCALAR = 1 << 0, /* a form for one lane; others treat a scalar as 128 bits */
    HAS_IMMEDIATE = 1 << 1,
    NO_SOURCE = 1 << 2,   /* VEX.vvvv is unused */
    ONE_ELEMENT = 1 << 3, /* its memory operand, at any width */
    W_BY_TYPE = 1 << 4,   /* in every encoding, as it always is in EVEX */
    ALWAYS_EVEX = 1 << 5, /* on the tier that has it */
    SWAPS = 1 << 6,       /* its first two operands commute */

    ARITHMETIC = HAS_SCALAR,
    SYMMETRIC = HAS_SCALAR | SWAPS,
    FUSED = HAS_SCALAR | W_BY_TYPE,
    MOVE = HAS_SCALAR | NO_SOURCE,
    COMPARING = HAS_SCALAR | HAS_IMMEDIATE | ALWAYS_EVEX, /* there, into the mask register */
    MASKING = ALWAYS_EVEX | NO_SOURCE
};

/* X(id, map, prefix, f32 opcode, f64 opcode, what the scalar form adds to it, traits) */
// clang-format off
#define INSTRUCTIONS(X)                                                                            \
    X(ADD,           MAP_0F,   PREFIX_BY_TYPE, 0x58, 0x58, 0, SYMMETRIC)                           \
    X(SUBTRACT,      MAP_0F,   PREFIX_BY_TYPE, 0x5C, 0x5C, 0, ARITHMETIC)                          \
    X(MULTIPLY,      MAP_0F,   PREFIX_BY_TYPE, 0x59, 0x59, 0, SYMMETRIC)                           \
    X(DIVIDE,        MAP_0F,   PREFIX_BY_TYPE, 0x5E, 0x5E, 0, ARITHMETIC)                          \
    X(MIN,           MAP_0F,   PREFIX_BY_TYPE, 0x5D, 0x5D, 0, ARITHMETIC)                          \
    X(MAX,           MAP_0F,   PREFIX_BY_TYPE, 0x5F, 0x5F, 0, ARITHMETIC)                          \
    X(SQRT,          MAP_0F,   PREFIX_BY_TYPE, 0x51, 0x51, 0, ARITHMETIC | NO_SOURCE)              \
    X(ROUND,         MAP_0F3A, PREFIX_66,      0x08, 0x09, 2, MOVE | HAS_IMMEDIATE)                \
    X(CONVERT,       MAP_0F,   PREFIX_BY_TYPE, 0x5A, 0x5A, 0, ARITHMETIC | NO_SOURCE)              \
    X(COMPARE,       MAP_0F,   PREFIX_BY_TYPE, 0xC2, 0xC2, 0, COMPARING)                           \
    X(AND,           MAP_0F,   PREFIX_BY_TYPE, 0x54, 0x54, 0, SWAPS)                               \
    X(AND_NOT,       MAP_0F,   PREFIX_BY_TYPE, 0x55, 0x55, 0, 0)                                   \
    X(OR,            MAP_0F,   PREFIX_BY_TYPE, 0x56, 0x56, 0, SWAPS)                               \
    X(XOR,           MAP_0F,   PREFIX_BY_TYPE, 0x57, 0x57, 0, SWAPS)                               \
    X(UNPACK_LOW,    MAP_0F,   PREFIX_BY_TYPE, 0x14, 0x14, 0, 0)                                   \
    X(ADD_BITS,      MAP_0F,   PREFIX_66,      0xFE, 0xD4, 0, SWAPS)                               \
    X(SUBTRACT_BITS, MAP_0F,   PREFIX_66,      0xFA, 0xFB, 0, 0)                                   \
    X(MIN_WORDS,     MAP_0F38, PREFIX_66,      0x39, 0x39, 0, SWAPS | ALWAYS_EVEX)                 \
    X(SHIFT,         MAP_0F,   PREFIX_66,      0x72, 0x73, 0, HAS_IMMEDIATE)                       \
    /* Each fused operation in the operand orders 132, 213 and 231. */                             \
    X(FMADD,         MAP_0F38, PREFIX_66,      0x98, 0x98, 1, FUSED)                               \
    X(FMADD_213,     MAP_0F38, PREFIX_66,      0xA8, 0xA8, 1, FUSED)                               \
    X(FMADD_231,     MAP_0F38, PREFIX_66,      0xB8, 0xB8, 1, FUSED)                               \
    X(FMSUB,         MAP_0F38, PREFIX_66,      0x9A, 0x9A, 1, FUSED)                               \
    X(FMSUB_213,     MAP_0F38, PREFIX_66,      0xAA, 0xAA, 1, FUSED)                               \
    X(FMSUB_231,     MAP_0F38, PREFIX_66,      0xBA, 0xBA, 1, FUSED)                               \
    X(FNMADD,        MAP_0F38, PREFIX_66,      0x9C, 0x9C, 1, FUSED)                               \
    X(FNMADD_213,    MAP_0F38, PREFIX_66,      0xAC, 0xAC, 1, FUSED)                               \
    X(FNMADD_231,    MAP_0F38, PREFIX_66,      0xBC, 0xBC, 1, FUSED)                               \
    X(FNMSUB,        MAP_0F38, PREFIX_66,      0x9E, 0x9E, 1, FUSED)                               \
    X(FNMSUB_213,    MAP_0F38, PREFIX_66,      0xAE, 0xAE, 1, FUSED)                               \
    X(FNMSUB_231,    MAP_0F38, PREFIX_66,      0xBE, 0xBE, 1, FUSED)                               \
    X(COPY,          MAP_0F,   PREFIX_NONE,    0x28, 0x28, 0, NO_SOURCE)                           \
    X(LOAD,          MAP_0F,   PREFIX_BY_TYPE, 0x10, 0x10, 0, MOVE)                                \
    X(STORE,         MAP_0F,   PREFIX_BY_TYPE, 0x11, 0x11, 0, MOVE)                                \
    X(STREAM,        MAP_0F,   PREFIX_BY_TYPE, 0x2B, 0x2B, 0, NO_SOURCE)                           \
    X(BROADCAST,     MAP_0F38, PREFIX_66,      0x18, 0x19, 0, NO_SOURCE | ONE_ELEMENT)             \
    X(DUPLICATE,     MAP_0F,   PREFIX_F2,      0x12, 0x12, 0, NO_SOURCE | ONE_ELEMENT)             \
    X(INSERT_128,    MAP_0F3A, PREFIX_66,      0x18, 0x18, 0, HAS_IMMEDIATE)                       \
    X(INSERT_256,    MAP_0F3A, PREFIX_66,      0x1A, 0x1A, 0, HAS_IMMEDIATE | ALWAYS_EVEX)         \
    X(BLEND,         MAP_0F3A, PREFIX_66,      0x4A, 0x4B, 0, HAS_IMMEDIATE)                       \
    X(MASK_BLEND,    MAP_0F38, PREFIX_66,      0x65, 0x65, 0, ALWAYS_EVEX)                         \
    X(FROM_MASK,     MAP_0F38, PREFIX_F3,      0x38, 0x38, 0, MASKING)                             \
    X(TO_MASK,       MAP_0F38, PREFIX_F3,      0x39, 0x39, 0, MASKING)                             \
    X(SIGNS,         MAP_0F,   PREFIX_BY_TYPE, 0x50, 0x50, 0, NO_SOURCE)                           \
    X(TO_INTEGER,    MAP_0F,   PREFIX_66,      0x7E, 0x7E, 0, NO_SOURCE | W_BY_TYPE)
// clang-format on

#define INSTRUCTION_ID(id, ...) X86_##id,
typedef enum Instruction { INSTRUCTIONS(INSTRUCTION_ID) INSTRUCTION_COUNT } Instruction;
#undef INSTRUCTION_ID

typedef struct Encoding {
    uint8_t map;
    uint8_t prefix;
    uint8_t opcode[2];
    uint8_t scalar_step;
    uint8_t traits;
} Encoding;

extern const Encoding ENCODINGS[INSTRUCTION_COUNT];

enum { SHIFT_RIGHT = 2, SHIFT_LEFT = 6 }; /* X86_SHIFT's register field */
enum { MASK_REGISTER = 1 };               /* the only one used, which masks X86_MASK_BLEND */

typedef enum Predicate {
    IS_EQUAL,
    IS_LESS,
    IS_LESS_EQUAL,
    IS_UNORDERED,
    IS_NOT_EQUAL,
    /* These need VEX. */
    IS_EQUAL_OR_UNORDERED = 8,
    IS_GREATER = 0x1E
} Predicate;

/* A register of any kind, or the memory at a register plus an offset. */
typedef struct Operand {
    uint8_t base;
    uint8_t index; /* 0 for none: RAX is never one */
    bool is_memory;
    bool is_broadcast;
    int32_t offset;
} Operand;

static inline Operand in_register(unsigned number) {
    return (Operand){.base = (uint8_t)number};
}

static inline Operand in_memory(Register base, int32_t offset) {
    return (Operand){.base = base, .is_memory = true, .offset = offset};
}

typedef struct Shape {
    bool is_double;
    uint8_t width;
} Shape;

static inline uint32_t shape_element(Shape shape) {
    return shape.is_double ? 8 : 4;
}

static inline uint32_t shape_bytes(Shape shape) {
    return shape.width == WIDTH_SCALAR ? shape_element(shape) : 8U << shape.width;
}

static inline uint32_t shape_lanes(Shape shape) {
    return shape_bytes(shape) >> (shape.is_double ? 3 : 2);
}

typedef struct Assembler {
    Buffer code;
    fewop_isa isa;
    bool is_upper_dirty; /* a register may hold bits above 128, which slow SSE code down */
} Assembler;

/* `target` = `source` op `operand`, in the shortest encoding of the tier. Without VEX, `source` is
 * left out. A store's and X86_TO_INTEGER's vector register is `target`. */
void encode_vector(Assembler *assembler, Instruction instruction, Shape shape, unsigned target,
                   unsigned source, Operand operand, unsigned immediate);

typedef enum IntegerOpcode {
    INTEGER_ADD = 0x03,
    INTEGER_SUBTRACT = 0x2B,
    INTEGER_COMPARE = 0x3B,
    INTEGER_STORE = 0x89,
    INTEGER_LOAD = 0x8B,
    INTEGER_ADDRESS = 0x8D
} IntegerOpcode;

/* On 64 bits if `is_wide`, and on 32 if not. */
void encode_integer(Assembler *assembler, IntegerOpcode opcode, bool is_wide, Register target,
                    Operand operand);

typedef enum ImmediateOpcode {
    IMMEDIATE_ADD = 0,
    IMMEDIATE_AND = 4,
    IMMEDIATE_SUBTRACT = 5,
    IMMEDIATE_XOR = 6,
    IMMEDIATE_COMPARE = 7,
    IMMEDIATE_OR = 1
} ImmediateOpcode;

void encode_immediate(Assembler *assembler, ImmediateOpcode opcode, bool is_wide, Operand operand,
                      int32_t value);
void encode_set(Assembler *assembler, Register target, uint64_t value);
void encode_shift(Assembler *assembler, unsigned direction, Register target, unsigned count);
void encode_double_and_add(Assembler *assembler, int32_t addend); /* eax = 2 eax + addend */
void encode_read_mask(Assembler *assembler);                      /* eax = the mask register */
void encode_push(Assembler *assembler, Register source);
void encode_pop(Assembler *assembler, Register target);
void encode_call(Assembler *assembler, Operand address);
void encode_tail_call(Assembler *assembler, Operand address);
void encode_return(Assembler *assembler);
void encode_store_fence(Assembler *assembler);
void encode_clean_upper(Assembler *assembler); /* if they are dirty */
void encode_padding(Assembler *assembler, uint32_t alignment);

typedef enum Jump {
    JUMP_BELOW = 2,
    JUMP_NOT_BELOW = 3,
    JUMP_ZERO = 4,
    JUMP_NOT_ZERO = 5,
    JUMP_ABOVE = 7,
    JUMP_ALWAYS = 0xE9,
    JUMP_AND_RETURN = 0xE8 /* a call */
} Jump;

/* These two end in a 32-bit distance, and return the offset after it, for encode_link. */
uint32_t encode_jump(Assembler *assembler, Jump jump);
uint32_t encode_relative_address(Assembler *assembler, Register target);
void encode_link(Assembler *assembler, uint32_t from, uint32_t to);

static inline void encode_jump_to(Assembler *assembler, Jump jump, uint32_t to) {
    encode_link(assembler, encode_jump(assembler, jump), to);
}

static inline void encode_link_here(Assembler *assembler, uint32_t from) {
    encode_link(assembler, from, assembler->code.count);
}

#endif
