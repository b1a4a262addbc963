#include "instructions.h"

#include "array.h"
#include "must.h"
#include <capstone/capstone.h>
#include <elf.h>

struct disassembler {
    csh handle;
    cs_insn *instruction;
};

/* Whether `text` starts with one of `prefixes`, which spaces part. */
static bool starts_with_one(const char *text, const char *prefixes)
{
    for (size_t length; *prefixes; prefixes += length + (prefixes[length] == ' ')) {
        length = strcspn(prefixes, " ");
        if (strncmp(text, prefixes, length) == 0) return true;
    }
    return false;
}

static enum instruction_class x86_simd_class(const char *name, const char *operands, bool in_memory)
{
    if (name[0] == 'v') name++;
    if (starts_with_one(name,
                        "mov lddqu gather pgather scatter pscatter broadcast pbroadcast maskmov pmaskmov "
                        "insert extract pinsr pextr pmov"))
        return in_memory ? INSTRUCTION_MEMORY : INSTRUCTION_OTHER;
    const char *suffix = name + (strlen(name) > 2 ? strlen(name) - 2 : 0);
    if (name[0] != 'p' &&
        (starts_with_one(suffix, "ss sd") || starts_with_one(name, "cvtss cvtsd cvttss cvttsd")))
        return INSTRUCTION_SCALAR;
    /* Scalar code, too, clears, negates and selects with these. */
    bool wide = strstr(operands, "ymm") || strstr(operands, "zmm");
    return !wide && starts_with_one(name, "xorp pxor andp andnp orp blendv") ? INSTRUCTION_OTHER
                                                                             : INSTRUCTION_VECTOR;
}

static enum instruction_class x86_class(const char *name, const char *operands)
{
    bool in_memory = strchr(operands, '[');
    if (strstr(operands, "mm")) return x86_simd_class(name, operands, in_memory);
    if (starts_with_one(name, "lea nop j call")) return INSTRUCTION_OTHER;
    if (starts_with_one(name, "fld fst fild fist")) return in_memory ? INSTRUCTION_MEMORY : INSTRUCTION_OTHER;
    if (name[0] == 'f' || starts_with_one(name, "div idiv")) return INSTRUCTION_SCALAR;
    /* Other integer work takes a cycle or three, so its time is that of its operand. */
    if (in_memory || starts_with_one(name, "push") || strcmp(name, "pop") == 0) return INSTRUCTION_MEMORY;
    return starts_with_one(name, "add adc sub sbb mul imul inc dec neg not and or xor sh sa ro popcnt")
               ? INSTRUCTION_SCALAR
               : INSTRUCTION_OTHER;
}

static enum instruction_class arm_class(const char *name, const char *operands)
{
    if (starts_with_one(name, "ld st prfm cas swp")) return INSTRUCTION_MEMORY;
    if (starts_with_one(name, "mov fmov dup ins umov smov")) return INSTRUCTION_OTHER;
    if (starts_with_one(operands, "v z") || strstr(operands, ", v")) return INSTRUCTION_VECTOR;
    return starts_with_one(name,
                           "f scvtf ucvtf add adc sub sbc mul madd msub smul umul smadd umadd sdiv udiv neg "
                           "and or eor ls asr ror")
               ? INSTRUCTION_SCALAR
               : INSTRUCTION_OTHER;
}

/* Capstone lacks much of AVX-512, and before version 6 of SVE, but their encodings give them away. */
static enum instruction_class undecoded_class(uint16_t machine, const uint8_t *code, size_t size)
{
    enum { EVEX = 0x62, SVE_MASK = 0x1E, SVE = 0x04, SVE_MEMORY = 0x80 };
    if (size < 4) return INSTRUCTION_UNKNOWN;
    if (machine == EM_X86_64) return code[0] == EVEX ? INSTRUCTION_VECTOR : INSTRUCTION_UNKNOWN;
    if ((code[3] & SVE_MASK) != SVE) return INSTRUCTION_UNKNOWN;
    return code[3] & SVE_MEMORY ? INSTRUCTION_MEMORY : INSTRUCTION_VECTOR;
}

static bool decode(const struct disassembler *disassembler, const uint8_t **code, size_t *size)
{
    return cs_disasm_iter(disassembler->handle, code, size, &(uint64_t){0}, disassembler->instruction);
}

static enum instruction_class class_at(const struct disassembler *disassembler, uint16_t machine,
                                       const uint8_t *code, size_t size)
{
    const cs_insn *instruction = disassembler->instruction;
    const uint8_t *rest = code;
    if (!decode(disassembler, &rest, &(size_t){size})) return undecoded_class(machine, code, size);
    return (machine == EM_X86_64 ? x86_class : arm_class)(instruction->mnemonic, instruction->op_str);
}

/* The length of the instruction that ends where `size` bytes of x86 code do, or 0. Decoding that starts
 * inside an instruction falls into step within a few more, so the earliest start that fits is taken. */
static size_t last_x86_length(const struct disassembler *disassembler, const uint8_t *code, size_t size)
{
    for (size_t start = 0; start < size / 2; start++) {
        const uint8_t *next = code + start;
        size_t left = size - start;
        while (left && decode(disassembler, &next, &left)) continue;
        if (left) continue;
        /* What follows these is reached by a jump, from a place that is not known. */
        bool falls_through = !starts_with_one(disassembler->instruction->mnemonic, "nop jmp ret int3 ud2");
        return falls_through ? disassembler->instruction->size : 0;
    }
    return 0;
}

/* A processor finishes the instruction that it is waiting for before it takes an interrupt, so a sample's
 * address is that of the next. */
static enum instruction_class sample_class(const struct disassembler *disassembler,
                                           const struct rankline_frame *frame)
{
    size_t length = frame->before_size >= 4 ? 4 : 0;
    if (frame->machine == EM_X86_64)
        length = last_x86_length(disassembler, frame->before, frame->before_size);
    return length
               ? class_at(disassembler, frame->machine, frame->before + frame->before_size - length, length)
               : class_at(disassembler, frame->machine, frame->code, frame->code_size);
}

static void classify_for(const struct rankline_recording *recording, uint16_t machine,
                         enum instruction_class *classes)
{
    struct disassembler disassembler = {0};
    bool x86 = machine == EM_X86_64;
    for (uint32_t site = 0; site < recording->site_count; site++) {
        const struct rankline_frame *frame = recording->sites[site].frames;
        if (frame->machine != machine || !frame->code_size) continue;
        if (!disassembler.instruction) {
            if (cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, x86 ? CS_MODE_64 : CS_MODE_ARM,
                        &disassembler.handle))
                return;
            disassembler.instruction = must(cs_malloc(disassembler.handle));
        }
        classes[site] = sample_class(&disassembler, frame);
    }
    if (!disassembler.instruction) return;
    cs_free(disassembler.instruction, 1);
    cs_close(&disassembler.handle);
}

enum instruction_class *instructions_classify(const struct rankline_recording *recording)
{
    enum instruction_class *classes = must(calloc(recording->site_count, sizeof *classes));
    classify_for(recording, EM_X86_64, classes);
    classify_for(recording, EM_AARCH64, classes);
    return classes;
}
