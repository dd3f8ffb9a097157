/* Checkpoints, assertions and invariants that brownout knows. Copy this one file.
 *
 * Firmware with its own runtime defines BROWNOUT_OWN_RUNTIME first, and so gets no checkpoint(). */
#ifndef BROWNOUT_H
#define BROWNOUT_H

/* Puts a variable in FRAM, where programming sets it and start-up code leaves it alone:
 *
 *     FRAM unsigned boots = 0;
 *
 * A checkpoint does not save it, so it must not be read and then changed between two checkpoints. */
#ifdef __TI_COMPILER_VERSION__
#define FRAM __attribute__((persistent))
#else
#define FRAM __attribute__((section(".persistent")))
#endif

#if defined(__clang__) || defined(__TI_COMPILER_VERSION__)
#define BROWNOUT_KEPT __attribute__((used, retain))
#else
#define BROWNOUT_KEPT __attribute__((used))
#endif

#ifdef __cplusplus
#define BROWNOUT_C extern "C"
extern "C" {
#else
#define BROWNOUT_C
#endif

/* An assertion that needs no C library. brownout names its line; on a device it spins. */
#define BROWNOUT_ASSERT(condition) ((condition) ? (void)0 : brownout_assertion_failed(__LINE__))

/* The argument keeps a compiler from merging the calls of several assertions. */
void brownout_assertion_failed(unsigned line);
__attribute__((weak, noinline)) void brownout_assertion_failed(unsigned line) {
    volatile unsigned kept = line;
    for (;;) (void)kept;
}

/* Defines a rule that has to hold after any power failure, as --invariant would name it:
 *
 *     BROWNOUT_INVARIANT(balanced) { return credit + debit == 100; }
 *
 * Nothing in the program calls it, so the linker must be told to keep it. With GCC and --gc-sections,
 * link with -Wl,-u,brownout_invariant_balanced. */
#define BROWNOUT_INVARIANT(name) BROWNOUT_C BROWNOUT_KEPT __attribute__((noinline)) int brownout_invariant_##name(void)

#ifndef BROWNOUT_OWN_RUNTIME
/* After a power failure, execution resumes from the latest call. The body is empty because brownout
 * supplies the runtime. It is weak so that the compiler keeps every call, and moves no access to a
 * global variable across one. */
void checkpoint(void);
__attribute__((weak, noinline)) void checkpoint(void) {}

/* Optional. If you define it, it runs after each restore, to set peripherals up again. Nothing in
 * the program calls it, so the linker must be told to keep it. GCC has no attribute for that on this
 * target: link with -Wl,-u,on_restore. */
BROWNOUT_KEPT void on_restore(void);
#endif

#ifdef __cplusplus
}
#endif

#endif
