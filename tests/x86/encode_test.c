/* Zydis reads back every form of every instruction, with each register in each place. */
#include "codegen/target.h"
#include "codegen/x86/encode.h"
#include "tests/x86/harness.h"

#include <Zydis/Zydis.h>
#include <stdio.h>

/* Names without VEX's `v`; `*` is ps, pd, ss or sd, `#` ps or pd, and `?` d or q. The layout has a
 * letter per operand: target, source, operand, and k or g for a target in the mask register or a
 * general one. A capital stands for an operand that must be a register. */
typedef struct Form {
    const char *name;
    const char *layout;
    fewop_isa first_tier;
    Width narrowest;
} Form;

#define SSE2(name, layout)                                                                         \
    { name, layout, FEWOP_ISA_SSE2, WIDTH_SCALAR }
#define AVX2(name, layout)                                                                         \
    { name, layout, FEWOP_ISA_AVX2, WIDTH_SCALAR }
#define AVX512(name, layout)                                                                       \
    { name, layout, FEWOP_ISA_AVX512, WIDTH_SCALAR }
#define FUSED_FORMS(id, name)                                                                      \
    [X86_##id] = AVX2(name "132*", "tso"), AVX2(name "213*", "tso"), AVX2(name "231*", "tso")

static const Form FORMS[INSTRUCTION_COUNT] = {
    [X86_ADD] = SSE2("add*", "tso"),
    [X86_SUBTRACT] = SSE2("sub*", "tso"),
    [X86_MULTIPLY] = SSE2("mul*", "tso"),
    [X86_DIVIDE] = SSE2("div*", "tso"),
    [X86_MIN] = SSE2("min*", "tso"),
    [X86_MAX] = SSE2("max*", "tso"),
    [X86_SQRT] = SSE2("sqrt*", "tO"),
    [X86_ROUND] = AVX2("*", "tO"),
    [X86_CONVERT] = SSE2("cvt*2", "tO"),
    [X86_COMPARE] = SSE2("cmp*", "kso"),
    [X86_AND] = SSE2("and#", "tso"),
    [X86_AND_NOT] = SSE2("andn#", "tso"),
    [X86_OR] = SSE2("or#", "tso"),
    [X86_XOR] = SSE2("xor#", "tso"),
    [X86_UNPACK_LOW] = SSE2("unpckl#", "tsO"),
    [X86_ADD_BITS] = SSE2("padd?", "tso"),
    [X86_SUBTRACT_BITS] = SSE2("psub?", "tso"),
    [X86_MIN_WORDS] = AVX2("pmins", "tso"),
    [X86_SHIFT] = SSE2("psll?", "sO"),
    FUSED_FORMS(FMADD, "fmadd"),
    FUSED_FORMS(FMSUB, "fmsub"),
    FUSED_FORMS(FNMADD, "fnmadd"),
    FUSED_FORMS(FNMSUB, "fnmsub"),
    [X86_COPY] = SSE2("movaps", "tO"),
    [X86_LOAD] = SSE2("mov", "to"),
    [X86_STORE] = SSE2("mov", "mt"),
    [X86_STREAM] = SSE2("movnt#", "mt"),
    [X86_BROADCAST] = {"broadcasts", "to", FEWOP_ISA_AVX2, WIDTH_256},
    [X86_DUPLICATE] = AVX2("movddup", "to"),
    [X86_INSERT_128] = {"insertf", "tsO", FEWOP_ISA_AVX2, WIDTH_256},
    [X86_INSERT_256] = {"insertf", "tsO", FEWOP_ISA_AVX512, WIDTH_512},
    [X86_BLEND] = AVX2("blendv#", "tso"),
    [X86_MASK_BLEND] = AVX512("blendm#", "tso"),
    [X86_FROM_MASK] = AVX512("pmovm2?", "t"),
    [X86_TO_MASK] = AVX512("pmov?2m", "kO"),
    [X86_SIGNS] = SSE2("movmsk#", "gO"),
    [X86_TO_INTEGER] = SSE2("mov?", "gt")};

typedef struct Case {
    Instruction instruction;
    Shape shape;
    unsigned target, source;
    Operand operand;
} Case;

static bool is_emitted(Instruction instruction, Shape shape, fewop_isa isa) {
    Width widest = isa == FEWOP_ISA_SSE2   ? WIDTH_128
                   : isa == FEWOP_ISA_AVX2 ? WIDTH_256
                                           : WIDTH_512;
    if (instruction == X86_CONVERT || instruction == X86_TO_INTEGER) {
        widest = WIDTH_SCALAR;
    } else if (instruction == X86_DUPLICATE) {
        return isa != FEWOP_ISA_SSE2 && shape.is_double && shape.width == WIDTH_128;
    } else if (instruction == X86_SIGNS && widest == WIDTH_512) {
        widest = WIDTH_256;
    }
    return isa >= FORMS[instruction].first_tier && shape.width >= FORMS[instruction].narrowest &&
           shape.width <= widest && !(instruction == X86_BLEND && isa == FEWOP_ISA_AVX512);
}

static void check_name(const Case *each, const char *decoded) {
    char name[32] = "";
    for (const char *letter = FORMS[each->instruction].name; *letter; letter++) {
        size_t length = strlen(name);
        if (*letter == '*' || *letter == '#') {
            name[length++] = *letter == '*' && each->shape.width == WIDTH_SCALAR ? 's' : 'p';
            name[length] = each->shape.is_double ? 'd' : 's';
        } else {
            name[length] = *letter != '?' ? *letter : each->shape.is_double ? 'q' : 'd';
        }
    }
    if (!strstr(decoded, name)) {
        cr_assert_fail("%s, not %s", decoded, name);
    }
}

static int register_number(ZydisRegister name) {
    return name == ZYDIS_REGISTER_NONE ? -1 : (uint8_t)ZydisRegisterGetId(name);
}

static bool is_operand(const ZydisDecodedOperand *decoded, Operand wanted) {
    if (!wanted.is_memory) {
        return decoded->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               register_number(decoded->reg.value) == wanted.base;
    }
    return decoded->type == ZYDIS_OPERAND_TYPE_MEMORY && decoded->mem.disp.value == wanted.offset &&
           register_number(decoded->mem.base) == wanted.base &&
           register_number(decoded->mem.index) == (wanted.index ? wanted.index : -1);
}

static void check_case(Assembler *assembler, const Case *each) {
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    assembler->code.count = 0;
    encode_vector(assembler, each->instruction, each->shape, each->target, each->source,
                  each->operand, 1);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    bool is_right =
        ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, assembler->code.items, assembler->code.count,
                                            &decoded, operands)) &&
        decoded.length == assembler->code.count &&
        (each->shape.width < WIDTH_256 || decoded.avx.vector_length == 64 << each->shape.width);
    /* Each letter must match an operand after the last one's; a mask or a merge source may come
     * between. */
    unsigned index = 0;
    for (const char *letter = FORMS[each->instruction].layout; is_right && *letter; letter++) {
        if (*letter == 's' && assembler->isa == FEWOP_ISA_SSE2) {
            continue;
        }
        Operand wanted = *letter == 's'          ? in_register(each->source)
                         : *letter == 'g'        ? in_register(RAX)
                         : strchr("tk", *letter) ? in_register(each->target)
                                                 : each->operand;
        while (index < decoded.operand_count && !is_operand(&operands[index], wanted)) {
            index++;
        }
        is_right = index++ < decoded.operand_count;
    }
    if (!is_right) {
        cr_assert_fail("tier %d, instruction %d, width %d: %u, %u, %u + %d", assembler->isa,
                       each->instruction, each->shape.width, each->target, each->source,
                       each->operand.base, each->operand.offset);
    }
    check_name(each, ZydisMnemonicGetString(decoded.mnemonic));
}

static void check_form(Assembler *assembler, Instruction instruction, Shape shape) {
    static const int32_t OFFSETS[] = {0,     4,    8,    -128, 127,  128,   508,  512,
                                      -1024, 1016, 2032, 4064, 8128, -8192, 8192, 1 << 20};
    const char *layout = FORMS[instruction].layout;
    bool has_masks = assembler->isa == FEWOP_ISA_AVX512;
    unsigned count = has_masks && instruction != X86_SIGNS ? 32 : 16;
    for (unsigned i = 0; i < 16 * count; i++) {
        Case each = {instruction, shape, i % count, (i + i / count) % count,
                     in_register((i * 7 + i / 16) % count)};
        if (strchr(layout, 'm') || (strchr(layout, 'o') && i % 3)) {
            each.operand = in_memory(i % 16, OFFSETS[i / count]);
            each.operand.index = i % 5 ? 0 : i % 2 ? RBX : R12;
            each.operand.is_broadcast =
                has_masks && i % 7 == 0 && layout[1] == 's' &&
                (shape.width != WIDTH_SCALAR || !(ENCODINGS[instruction].traits & HAS_SCALAR));
        }
        each.target = layout[0] == 'k' && has_masks ? MASK_REGISTER : each.target;
        each.target = instruction == X86_SHIFT   ? SHIFT_LEFT
                      : instruction == X86_SIGNS ? RAX
                                                 : each.target;
        if (instruction == X86_FROM_MASK || instruction == X86_TO_INTEGER) {
            each.operand = in_register(instruction == X86_FROM_MASK ? MASK_REGISTER : RAX);
        }
        check_case(assembler, &each);
    }
}

static void check_all_forms(Job *job, void *unused) {
    (void)unused;
    for (fewop_isa isa = FEWOP_ISA_SSE2; isa <= FEWOP_ISA_AVX512; isa++) {
        Assembler assembler = {.code = {.arena = job->arena}, .isa = isa};
        for (Instruction instruction = 0; instruction < INSTRUCTION_COUNT; instruction++) {
            cr_assert_not_null(FORMS[instruction].name);
            for (unsigned i = 0; i < 2 * WIDTH_COUNT; i++) {
                Shape shape = {i % 2, i / 2};
                if (is_emitted(instruction, shape, isa)) {
                    check_form(&assembler, instruction, shape);
                }
            }
        }
    }
}

Test(encode, every_form_decodes) {
    cr_assert_eq(job_run(check_all_forms, NULL, NULL), FEWOP_OK);
}

static void check_listing(Trial *trial) {
    Graph *graph = trial_graph(trial, 2);
    NodeId scaled = graph_binary(graph, OP_MULTIPLY, 1, graph_constant(graph, 2.5));
    add_output(graph, graph_unary(graph, OP_ATAN, scaled));
    for (fewop_isa isa = FEWOP_ISA_SSE2; isa <= FEWOP_ISA_AVX512; isa++) {
        Buffer text = {.arena = graph->arena};
        const Target *target = target_find(isa);
        target->print_listing(target, &(Program){.type = trial->type, .optimized = graph}, &text);
        const char *listing = buffer_string(&text);
        cr_assert(strstr(listing, "; v1\n") && strstr(listing, "; 2.5\n") &&
                      strstr(listing, "; atan\n") && strstr(listing, "; v0\n"),
                  "%s", listing);
    }
}

Test(encode, listing_shows_the_names) {
    for_each_trial(check_listing, 1);
}
