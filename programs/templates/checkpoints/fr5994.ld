/* The MSP430FR5994 in the small memory model: code and FRAM variables below 64 KiB, and the stack and
 * other variables in SRAM. The addresses are from TI's datasheet, SLASE54C. */
ENTRY(_start)

MEMORY {
  SRAM    : ORIGIN = 0x1c00, LENGTH = 0x1000  /* The other 4 KiB are shared with LEA. */
  FRAM    : ORIGIN = 0x4000, LENGTH = 0xbf80
  VECTORS : ORIGIN = 0xff90, LENGTH = 0x0070
}

SECTIONS {
  .text   : { *(.start) *(.text .text.*) } > FRAM
  .rodata : { *(.rodata .rodata.*) . = ALIGN(2); } > FRAM

  /* Variables marked FRAM. Programming the part sets them, and start-up code leaves them alone. */
  .persistent : ALIGN(2) { *(.persistent) . = ALIGN(2); } > FRAM

  .data : ALIGN(2) { __data_start = .; *(.data .data.*) . = ALIGN(2); __data_end = .; } > SRAM AT > FRAM
  .bss (NOLOAD) : { *(.bss .bss.* COMMON) . = ALIGN(2); __bss_end = .; } > SRAM
  __data_load = LOADADDR(.data);
  __stack = ORIGIN(SRAM) + LENGTH(SRAM);

  /* clang and GCC put the address of a function with __attribute__((interrupt(N))) in the section
   * __interrupt_vector_N. A vector with no handler stays erased. */
  .vector_19 0xffb4 : { KEEP(*(__interrupt_vector_19)) } > VECTORS  /* LEA */
  .vector_20 0xffb6 : { KEEP(*(__interrupt_vector_20)) } > VECTORS  /* P8 */
  .vector_21 0xffb8 : { KEEP(*(__interrupt_vector_21)) } > VECTORS  /* P7 */
  .vector_22 0xffba : { KEEP(*(__interrupt_vector_22)) } > VECTORS  /* UCB3 */
  .vector_23 0xffbc : { KEEP(*(__interrupt_vector_23)) } > VECTORS  /* UCB2 */
  .vector_24 0xffbe : { KEEP(*(__interrupt_vector_24)) } > VECTORS  /* UCB1 */
  .vector_25 0xffc0 : { KEEP(*(__interrupt_vector_25)) } > VECTORS  /* UCA3 */
  .vector_26 0xffc2 : { KEEP(*(__interrupt_vector_26)) } > VECTORS  /* UCA2 */
  .vector_27 0xffc4 : { KEEP(*(__interrupt_vector_27)) } > VECTORS  /* P6 */
  .vector_28 0xffc6 : { KEEP(*(__interrupt_vector_28)) } > VECTORS  /* P5 */
  .vector_29 0xffc8 : { KEEP(*(__interrupt_vector_29)) } > VECTORS  /* TA4, other channels and overflow */
  .vector_30 0xffca : { KEEP(*(__interrupt_vector_30)) } > VECTORS  /* TA4, channel 0 */
  .vector_31 0xffcc : { KEEP(*(__interrupt_vector_31)) } > VECTORS  /* AES */
  .vector_32 0xffce : { KEEP(*(__interrupt_vector_32)) } > VECTORS  /* RTC */
  .vector_33 0xffd0 : { KEEP(*(__interrupt_vector_33)) } > VECTORS  /* P4 */
  .vector_34 0xffd2 : { KEEP(*(__interrupt_vector_34)) } > VECTORS  /* P3 */
  .vector_35 0xffd4 : { KEEP(*(__interrupt_vector_35)) } > VECTORS  /* TA3, other channels and overflow */
  .vector_36 0xffd6 : { KEEP(*(__interrupt_vector_36)) } > VECTORS  /* TA3, channel 0 */
  .vector_37 0xffd8 : { KEEP(*(__interrupt_vector_37)) } > VECTORS  /* P2 */
  .vector_38 0xffda : { KEEP(*(__interrupt_vector_38)) } > VECTORS  /* TA2, other channels and overflow */
  .vector_39 0xffdc : { KEEP(*(__interrupt_vector_39)) } > VECTORS  /* TA2, channel 0 */
  .vector_40 0xffde : { KEEP(*(__interrupt_vector_40)) } > VECTORS  /* P1 */
  .vector_41 0xffe0 : { KEEP(*(__interrupt_vector_41)) } > VECTORS  /* TA1, other channels and overflow */
  .vector_42 0xffe2 : { KEEP(*(__interrupt_vector_42)) } > VECTORS  /* TA1, channel 0 */
  .vector_43 0xffe4 : { KEEP(*(__interrupt_vector_43)) } > VECTORS  /* DMA */
  .vector_44 0xffe6 : { KEEP(*(__interrupt_vector_44)) } > VECTORS  /* UCA1 */
  .vector_45 0xffe8 : { KEEP(*(__interrupt_vector_45)) } > VECTORS  /* TA0, other channels and overflow */
  .vector_46 0xffea : { KEEP(*(__interrupt_vector_46)) } > VECTORS  /* TA0, channel 0 */
  .vector_47 0xffec : { KEEP(*(__interrupt_vector_47)) } > VECTORS  /* ADC12 */
  .vector_48 0xffee : { KEEP(*(__interrupt_vector_48)) } > VECTORS  /* UCB0 */
  .vector_49 0xfff0 : { KEEP(*(__interrupt_vector_49)) } > VECTORS  /* UCA0 */
  .vector_50 0xfff2 : { KEEP(*(__interrupt_vector_50)) } > VECTORS  /* WDT */
  .vector_51 0xfff4 : { KEEP(*(__interrupt_vector_51)) } > VECTORS  /* TB0, other channels and overflow */
  .vector_52 0xfff6 : { KEEP(*(__interrupt_vector_52)) } > VECTORS  /* TB0, channel 0 */
  .vector_53 0xfff8 : { KEEP(*(__interrupt_vector_53)) } > VECTORS  /* CE */
  .vector_54 0xfffa : { KEEP(*(__interrupt_vector_54)) } > VECTORS  /* User NMI */
  .vector_55 0xfffc : { KEEP(*(__interrupt_vector_55)) } > VECTORS  /* System NMI */
  .resetvec  0xfffe : { KEEP(*(.resetvec)) } > VECTORS

  /* GNU as splits the line table by function, and brownout needs it whole to quote the source. */
  .debug_line 0 : { *(.debug_line .debug_line.* .debug_line_end) }
}
