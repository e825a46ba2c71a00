#include "codegen/x86/encode.h"

#define ENCODING(id, map, prefix, single, twice, scalar_step, traits)                              \
    {map, prefix, {single, twice}, scalar_step, traits},
const Encoding ENCODINGS[INSTRUCTION_COUNT] = {INSTRUCTIONS(ENCODING)};

enum { LONGEST_INSTRUCTION = 16 };

static uint8_t *begin(Assembler *assembler) {
    array_reserve(assembler->code.arena, &assembler->code, LONGEST_INSTRUCTION);
    return (uint8_t *)assembler->code.items + assembler->code.count;
}

static void finish(Assembler *assembler, const uint8_t *end) {
    assembler->code.count = (uint32_t)(end - (uint8_t *)assembler->code.items);
}

static uint8_t *put_word(uint8_t *next, uint32_t word) {
    memcpy(next, &word, sizeof word);
    return next + sizeof word;
}

/* EVEX counts a one-byte offset in units of the operand's size, 2^scale. */
static bool is_short_offset(int32_t offset, unsigned scale) {
    return (offset & ((1 << scale) - 1)) == 0 && offset >> scale == (int8_t)(offset >> scale);
}

/* The ModRM byte, and what it calls for. */
static inline uint8_t *put_operand(uint8_t *next, unsigned field, Operand operand, unsigned scale) {
    unsigned base = operand.base & 7;
    field = (field & 7) << 3;
    if (!operand.is_memory) {
        *next++ = 0xC0 | field | base;
        return next;
    }
    bool has_offset = operand.offset != 0 || base == RBP;
    bool is_short = is_short_offset(operand.offset, scale);
    field |= !has_offset ? 0 : is_short ? 0x40 : 0x80;
    if (operand.index || base == RSP) {
        *next++ = field | RSP;
        *next++ = (operand.index ? operand.index & 7 : RSP) << 3 | base;
    } else {
        *next++ = field | base;
    }
    if (has_offset && is_short) {
        *next++ = (uint8_t)(operand.offset >> scale);
    } else if (has_offset) {
        next = put_word(next, (uint32_t)operand.offset);
    }
    return next;
}

/* REX's bits R, X and B. */
static unsigned extension_bits(unsigned field, Operand operand) {
    return (field & 8) >> 1 | (operand.index & 8) >> 2 | (operand.base & 8) >> 3;
}

static uint8_t *put_rex(uint8_t *next, bool is_wide, unsigned field, Operand operand) {
    unsigned bits = (unsigned)is_wide << 3 | extension_bits(field, operand);
    if (bits) {
        *next++ = 0x40 | bits;
    }
    return next;
}

static bool needs_evex(unsigned traits, Shape shape, unsigned registers, Operand operand,
                       unsigned scale) {
    bool is_shorter = !is_short_offset(operand.offset, 0) && is_short_offset(operand.offset, scale);
    return traits & ALWAYS_EVEX || shape.width == WIDTH_512 || (registers | operand.base) >= 16 ||
           operand.is_broadcast || is_shorter;
}

void encode_vector(Assembler *assembler, Instruction instruction, Shape shape, unsigned target,
                   unsigned source, Operand operand, unsigned immediate) {
    const Encoding *encoding = &ENCODINGS[instruction];
    unsigned traits = encoding->traits;
    bool is_scalar = shape.width == WIDTH_SCALAR && traits & HAS_SCALAR;
    unsigned length = shape.width == WIDTH_SCALAR ? 0 : shape.width - 1;
    unsigned prefix = encoding->prefix;
    if (prefix == PREFIX_BY_TYPE) {
        prefix = (is_scalar ? PREFIX_F3 : PREFIX_NONE) + shape.is_double;
    }
    if (traits & NO_SOURCE) {
        /* A scalar form takes its other lanes from `source`: wait for no unrelated register. */
        source = is_scalar && !operand.is_memory ? operand.base : 0;
    }
    bool is_wide = shape.is_double && traits & W_BY_TYPE;
    bool is_element = is_scalar || operand.is_broadcast || traits & ONE_ELEMENT;
    unsigned scale = is_element ? 2U + shape.is_double : 4 + length;
    unsigned extensions = extension_bits(target, operand);
    unsigned source_bits = (~source & 15) << 3;
    assembler->is_upper_dirty |= length > 0;

    uint8_t *next = begin(assembler);

    if (assembler->isa == FEWOP_ISA_AVX512 &&
        needs_evex(traits, shape, target | source, operand, scale)) {
        bool is_untyped = instruction == X86_COPY;
        extensions |= (operand.base & 16) >> 3;
        *next++ = 0x62;
        *next++ = (~extensions & 7) << 5 | (~target & 16) | encoding->map;
        *next++ = (shape.is_double && !is_untyped) << 7 | source_bits | 4 | prefix;
        *next++ = length << 5 | operand.is_broadcast << 4 | (~source & 16) >> 1 |
                  (instruction == X86_MASK_BLEND ? MASK_REGISTER : 0);
    } else if (assembler->isa != FEWOP_ISA_SSE2) {
        scale = 0;
        if (encoding->map == MAP_0F && !is_wide && (extensions & 3) == 0) {
            *next++ = 0xC5;
            *next++ = (~extensions & 4) << 5 | source_bits | length << 2 | prefix;
        } else {
            *next++ = 0xC4;
            *next++ = (~extensions & 7) << 5 | encoding->map;
            *next++ = (is_wide ? 0x80 : 0) | source_bits | length << 2 | prefix;
        }
    } else {
        static const uint8_t PREFIX_BYTES[] = {0, 0x66, 0xF3, 0xF2};
        scale = 0;
        if (prefix != PREFIX_NONE) {
            *next++ = PREFIX_BYTES[prefix];
        }
        next = put_rex(next, is_wide, target, operand);
        *next++ = 0x0F; /* SSE2 has no other map */
    }
    *next++ = encoding->opcode[shape.is_double] + (is_scalar ? encoding->scalar_step : 0);
    next = put_operand(next, target, operand, scale);
    if (traits & HAS_IMMEDIATE) {
        *next++ = immediate;
    }
    finish(assembler, next);
}

static void encode_with_field(Assembler *assembler, unsigned opcode, bool is_wide, unsigned field,
                              Operand operand) {
    uint8_t *next = put_rex(begin(assembler), is_wide, field, operand);
    *next++ = opcode;
    finish(assembler, put_operand(next, field, operand, 0));
}

/* The register is the opcode's low bits. */
static void encode_short(Assembler *assembler, unsigned opcode, bool is_wide, Register number) {
    uint8_t *next = put_rex(begin(assembler), is_wide, 0, in_register(number));
    *next++ = opcode | (number & 7);
    finish(assembler, next);
}

void encode_integer(Assembler *assembler, IntegerOpcode opcode, bool is_wide, Register target,
                    Operand operand) {
    encode_with_field(assembler, opcode, is_wide, target, operand);
}

void encode_immediate(Assembler *assembler, ImmediateOpcode opcode, bool is_wide, Operand operand,
                      int32_t value) {
    bool is_short = value == (int8_t)value;
    encode_with_field(assembler, is_short ? 0x83 : 0x81, is_wide, opcode, operand);
    buffer_append(&assembler->code, &value, is_short ? 1 : 4);
}

void encode_set(Assembler *assembler, Register target, uint64_t value) {
    encode_short(assembler, 0xB8, value > UINT32_MAX, target);
    buffer_append(&assembler->code, &value, value > UINT32_MAX ? 8 : 4);
}

void encode_shift(Assembler *assembler, unsigned direction, Register target, unsigned count) {
    encode_with_field(assembler, 0xC1, true, direction == SHIFT_LEFT ? 4 : 5, in_register(target));
    buffer_byte(&assembler->code, (char)count);
}

void encode_double_and_add(Assembler *assembler, int32_t addend) {
    buffer_append(&assembler->code, "\x8D\x04\x45", 3);
    buffer_append(&assembler->code, &addend, sizeof addend);
}

void encode_read_mask(Assembler *assembler) {
    buffer_append(&assembler->code, "\xC5\xF8\x93\xC1", 4);
}

void encode_push(Assembler *assembler, Register source) {
    encode_short(assembler, 0x50, false, source);
}

void encode_pop(Assembler *assembler, Register target) {
    encode_short(assembler, 0x58, false, target);
}

void encode_call(Assembler *assembler, Operand address) {
    encode_with_field(assembler, 0xFF, false, 2, address);
}

void encode_tail_call(Assembler *assembler, Operand address) {
    encode_with_field(assembler, 0xFF, false, 4, address);
}

void encode_return(Assembler *assembler) {
    buffer_append(&assembler->code, "\xC3", 1);
}

void encode_store_fence(Assembler *assembler) {
    buffer_append(&assembler->code, "\x0F\xAE\xF8", 3);
}

void encode_clean_upper(Assembler *assembler) {
    if (assembler->is_upper_dirty) {
        buffer_append(&assembler->code, "\xC5\xF8\x77", 3);
        assembler->is_upper_dirty = false;
    }
}

void encode_padding(Assembler *assembler, uint32_t alignment) {
    static const char LONG_NOP[8] = "\x0F\x1F\x84";
    while (assembler->code.count % sizeof LONG_NOP) {
        buffer_append(&assembler->code, "\x90", 1);
    }
    while (assembler->code.count % alignment) {
        buffer_append(&assembler->code, LONG_NOP, sizeof LONG_NOP);
    }
}

uint32_t encode_jump(Assembler *assembler, Jump jump) {
    uint8_t *next = begin(assembler);
    if (jump == JUMP_ALWAYS || jump == JUMP_AND_RETURN) {
        *next++ = jump;
    } else {
        *next++ = 0x0F;
        *next++ = 0x80 | jump;
    }
    finish(assembler, put_word(next, 0));
    return assembler->code.count;
}

uint32_t encode_relative_address(Assembler *assembler, Register target) {
    uint8_t *next = put_rex(begin(assembler), true, target, in_register(RAX));
    *next++ = INTEGER_ADDRESS;
    *next++ = (target & 7) << 3 | RBP;
    finish(assembler, put_word(next, 0));
    return assembler->code.count;
}

void encode_link(Assembler *assembler, uint32_t from, uint32_t to) {
    put_word((uint8_t *)assembler->code.items + from - 4, to - from);
}
