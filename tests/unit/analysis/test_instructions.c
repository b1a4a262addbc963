/* Instructions whose encodings come from an assembler get the classes that their names imply. */
#include "array.h"
#include "builder.h"
#include "instructions.h"
#include "unit.h"
#include <elf.h>

struct example {
    const char *assembly, *code;
    enum instruction_class class;
};

static uint8_t from_hex(uint8_t *bytes, const char *text)
{
    uint8_t size = 0;
    for (char *end; *text; text = end) bytes[size++] = strtoul(text, &end, 16);
    return size;
}

static enum instruction_class class_of(uint16_t machine, const char *before, const char *code)
{
    struct builder *builder = builder_create(NULL, 1);
    struct rankline_frame frame = {.function = "loop", .machine = machine};
    frame.before_size = from_hex(frame.before, before);
    frame.code_size = from_hex(frame.code, code);
    uint32_t site = builder_stack(builder, "sample", RANKLINE_ROLE_SAMPLE, &frame, 1);
    struct rankline_recording *recording = builder_open(builder, NULL);
    enum instruction_class *classes = instructions_classify(recording), class = classes[site];
    free(classes);
    rankline_close(recording);
    builder_destroy(builder);
    return class;
}

static void check_all(uint16_t machine, const struct example *examples, size_t count)
{
    for (const struct example *example = examples; example < examples + count; example++)
        CU_assertImplementation(class_of(machine, "", example->code) == example->class, __LINE__,
                                example->assembly, __FILE__, "", CU_FALSE);
}

TEST(x86_instructions_have_their_classes)
{
    static const struct example examples[] = {
        {"mulsd %xmm1, %xmm0", "f2 0f 59 c1", INSTRUCTION_SCALAR},
        {"vfmadd231ss (%rax), %xmm1, %xmm0", "c4 e2 71 b9 00", INSTRUCTION_SCALAR},
        {"cvttsd2si %xmm0, %eax", "f2 0f 2c c0", INSTRUCTION_SCALAR},
        {"fsqrt", "d9 fa", INSTRUCTION_SCALAR},
        {"imul %rbx, %rax", "48 0f af c3", INSTRUCTION_SCALAR},
        {"mulpd %xmm1, %xmm0", "66 0f 59 c1", INSTRUCTION_VECTOR},
        {"pminsd %xmm1, %xmm0", "66 0f 38 39 c1", INSTRUCTION_VECTOR},
        {"vaddps (%rax), %ymm1, %ymm0", "c5 f4 58 00", INSTRUCTION_VECTOR},
        {"vpdpbusd %zmm2, %zmm1, %zmm0", "62 f2 75 48 50 c2", INSTRUCTION_VECTOR},
        {"movsd (%rax), %xmm0", "f2 0f 10 00", INSTRUCTION_MEMORY},
        {"vmovupd %ymm0, (%rax)", "c5 fd 11 00", INSTRUCTION_MEMORY},
        {"vgatherdpd %ymm2, (%rax,%xmm1,8), %ymm0", "c4 e2 ed 92 04 c8", INSTRUCTION_MEMORY},
        {"addq (%rax), %rbx", "48 03 18", INSTRUCTION_MEMORY},
        {"rep movsb", "f3 a4", INSTRUCTION_MEMORY},
        {"movapd %xmm1, %xmm0", "66 0f 28 c1", INSTRUCTION_OTHER},
        {"xorps %xmm0, %xmm0", "0f 57 c0", INSTRUCTION_OTHER},
        {"lea 8(%rax), %rbx", "48 8d 58 08", INSTRUCTION_OTHER},
        {"cmp %rax, %rbx", "48 39 c3", INSTRUCTION_OTHER},
    };
    check_all(EM_X86_64, examples, LENGTH(examples));
}

TEST(arm_instructions_have_their_classes)
{
    static const struct example examples[] = {
        {"fmadd d0, d1, d2, d3", "20 0c 42 1f", INSTRUCTION_SCALAR},
        {"add x0, x1, x2", "20 00 02 8b", INSTRUCTION_SCALAR},
        {"fmla v0.2d, v1.2d, v2.2d", "20 cc 62 4e", INSTRUCTION_VECTOR},
        {"fmla z0.d, p0/m, z1.d, z2.d", "20 00 e2 65", INSTRUCTION_VECTOR},
        {"ldr q0, [x1]", "20 00 c0 3d", INSTRUCTION_MEMORY},
        {"ld1d z0.d, p0/z, [x1]", "20 a0 e0 a5", INSTRUCTION_MEMORY},
        {"cmp x0, x1", "1f 00 01 eb", INSTRUCTION_OTHER},
    };
    check_all(EM_AARCH64, examples, LENGTH(examples));
}

TEST(a_sample_belongs_to_the_instruction_that_had_just_finished)
{
    const char *store = "f2 0f 11 00", *divide_and_jump = "48 8b 00 f2 0f 5e c1 eb 10";
    /* The end of a movabs; movsd, add, lea, mulsd, cmp, movapd, subsd and divsd. */
    const char *stretch = "66 55 44 33 22 11 f2 0f 10 4c d6 08 48 83 c2 08 48 8d 8f 00 01 00 00 f2 0f 59 49 "
                          "10 49 39 d1 66 0f 28 c2 f2 0f 5c c3 f2 0f 5e c1";
    CU_ASSERT_EQUAL(class_of(EM_X86_64, stretch, store), INSTRUCTION_SCALAR);
    CU_ASSERT_EQUAL(class_of(EM_X86_64, divide_and_jump, store), INSTRUCTION_MEMORY);
    CU_ASSERT_EQUAL(class_of(EM_PPC64, "", store), INSTRUCTION_UNKNOWN);
}
