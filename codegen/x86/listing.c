/* The scalar code as text, decoded from its bytes, so that it shows what really runs. */
#include "codegen/x86/routine.h"

#include <Zydis/Zydis.h>
#include <math.h>

static void print_constant(Buffer *out, uint64_t bits, fewop_type type) {
    double value;
    float single;
    memcpy(&value, &bits, sizeof value);
    memcpy(&single, &bits, sizeof single);
    value = type == FEWOP_TYPE_F32 ? single : value;
    if (isnormal(value)) {
        char digits[FEWOP_NUMBER_SIZE];
        buffer_append(out, digits, fewop_format_number(value, type, digits));
    } else {
        buffer_format(out, "0x%llx", (unsigned long long)bits);
    }
}

void x86_print_listing(const Target *target, const Program *program, Buffer *out) {
    Program unguarded = {.type = program->type, .optimized = program->optimized};
    Notes notes = {0};
    Code code = x86_emit_noted(target, out->arena, &unguarded, &(ScalarRequest){0}, &notes);
    buffer_format(out, "; %s, %s: rdi points to the inputs and rsi to the outputs.\n", target->name,
                  program->type == FEWOP_TYPE_F32 ? "f32" : "f64");
    buffer_format(out, "; %u bytes of code. A kernel adds its tests of range and overlap.\n",
                  notes.code_size);
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, 4);
    const Note *note = notes.list.items;
    uint32_t notes_left = notes.list.count;
    for (uint32_t offset = 0; offset < notes.code_size;) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.bytes.items + offset,
                                               notes.code_size - offset, &instruction, operands))) {
            job_fail(arena_job(out->arena), FEWOP_INTERNAL_ERROR, "bad code at offset %u", offset);
        }
        char text[128];
        ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                        instruction.operand_count_visible, text, sizeof text,
                                        offset, NULL);
        bool has_note = notes_left && note->offset == offset;
        buffer_format(out, has_note ? "%04X  %-52s ; " : "%04X  %s", offset, text);
        if (has_note && note->name) {
            buffer_text(out, note->name);
        } else if (has_note) {
            print_constant(out, note->bits, program->type);
        }
        buffer_byte(out, '\n');
        offset += instruction.length;
        for (; notes_left && note->offset < offset; notes_left--) {
            note++;
        }
    }
}
