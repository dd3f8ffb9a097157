/* The few registers of the MSP430FR5994 that this project uses, under the names in TI's user's guide. */
#ifndef FR5994_H
#define FR5994_H

#include <stdint.h>

#define REGISTER8(address) (*(volatile uint8_t *)(address))
#define REGISTER16(address) (*(volatile uint16_t *)(address))

#define PM5CTL0 REGISTER16(0x0130)
#define LOCKLPM5 0x0001

#define P1OUT REGISTER8(0x0202)
#define P1DIR REGISTER8(0x0204)
#define P1SEL0 REGISTER8(0x020a)
#define P1SEL1 REGISTER8(0x020c)

#define CSCTL0 REGISTER16(0x0160)
#define CSKEY 0xa500
#define CSCTL2 REGISTER16(0x0164)
#define SELA_VLOCLK 0x0100
#define SELS_DCOCLK 0x0030
#define SELM_DCOCLK 0x0003

#define TA0CTL REGISTER16(0x0340)
#define TACLR 0x0004
#define MC_UP 0x0010
#define TASSEL_ACLK 0x0100
#define TA0CCTL0 REGISTER16(0x0342)
#define CCIE 0x0010
#define TA0CCR0 REGISTER16(0x0352)

#define ADC12CTL0 REGISTER16(0x0800)
#define ADC12SC 0x0001
#define ADC12ENC 0x0002
#define ADC12ON 0x0010
#define ADC12CTL1 REGISTER16(0x0802)
#define ADC12BUSY 0x0001
#define ADC12SHP 0x0200
#define ADC12MCTL0 REGISTER16(0x0820)
#define ADC12MEM0 REGISTER16(0x0860)

/* fr5994.ld lists the numbers of the other vectors. */
#define TIMER0_A0_VECTOR 46

#endif
