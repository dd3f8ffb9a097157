; Start-up code for the MSP430FR5994: it holds the watchdog, fills .data and .bss, and calls main.
; fr5994.ld places the reset vector below, and the vector of each interrupt handler.

#define WDTCTL 0x015c
#define WDTPW_WDTHOLD 0x5a80

        .section .start,"ax",@progbits
        .global _start, exit

        .type   _start,@function
_start: mov     #__stack, r1
        mov     #WDTPW_WDTHOLD, &WDTCTL

        ; Copy the initial values of .data from FRAM to SRAM.
        mov     #__data_start, r12
        mov     #__data_load, r13
        jmp     2f
1:      mov     @r13+, r14
        mov     r14, 0(r12)
        incd    r12
2:      cmp     #__data_end, r12
        jlo     1b

        ; Clear .bss, which follows .data.
        jmp     4f
3:      clr     0(r12)
        incd    r12
4:      cmp     #__bss_end, r12
        jlo     3b

        call    #main
        jmp     exit
        .size   _start, .-_start

; brownout ends a run here, and takes r12 as the exit code.
        .type   exit,@function
exit:   jmp     exit
        .size   exit, .-exit

        .section .resetvec,"a",@progbits
        .word   _start
