/* A logger that never ends. Once a second it reads a sensor and appends a record to a ring in FRAM.
 * It takes no checkpoints: after a power failure it starts again from reset, and relies on the order
 * of its writes. That order has a bug, for `brownout check` to find. */
#define BROWNOUT_OWN_RUNTIME
#include "brownout.h"
#include "fr5994.h"

#define SLOTS 4
#define SENSOR_POWER 0x01 /* P1.0 */
#define SENSOR_PIN 0x08   /* P1.3 */
#define SENSOR_CHANNEL 3

struct record {
    uint16_t number;
    uint16_t value;
};

/* Volatile, so that the compiler keeps the writes in the order of the source. */
FRAM volatile struct record ring[SLOTS] = {{0, 0}};
FRAM volatile uint16_t newest = 0;  /* The slot of the newest record. */
FRAM volatile uint16_t records = 0; /* How many there have been. */

static void append(uint16_t value) {
    uint16_t number = records + 1;
    uint16_t slot = (newest + 1) % SLOTS;
    ring[slot].number = number;
    ring[slot].value = value;
    newest = slot;
    records = number;
}

/* Whoever reads the log relies on this. brownout calls it after each failure. */
BROWNOUT_INVARIANT(newest_record_is_the_last) {
    return ring[newest].number == records;
}

static uint16_t measure(void) {
    P1OUT |= SENSOR_POWER;
    /* The sensor needs 3 ms to settle. */
    __asm__ volatile("mov #1000, r15\n1: dec r15\n jnz 1b" ::: "r15");
    ADC12CTL0 = ADC12ON | ADC12ENC | ADC12SC;
    while (ADC12CTL1 & ADC12BUSY) {}
    uint16_t value = ADC12MEM0;
    ADC12CTL0 = ADC12ON;
    ADC12CTL0 = 0;
    P1OUT &= ~SENSOR_POWER;
    return value;
}

static void set_up(void) {
    P1OUT = 0;
    P1DIR = SENSOR_POWER;
    P1SEL0 = P1SEL1 = SENSOR_PIN;
    PM5CTL0 &= ~LOCKLPM5;

    ADC12CTL1 = ADC12SHP;
    ADC12MCTL0 = SENSOR_CHANNEL;

    /* The timer counts the VLO, at about 9.4 kHz. A crystal would take a second to start at each boot. */
    CSCTL0 = CSKEY;
    CSCTL2 = SELA_VLOCLK | SELS_DCOCLK | SELM_DCOCLK;
    TA0CCR0 = 9400 - 1;
    TA0CCTL0 = CCIE;
    TA0CTL = TASSEL_ACLK | MC_UP | TACLR;
}

__attribute__((interrupt(TIMER0_A0_VECTOR), naked)) void on_timer(void) {
    /* End the sleep, by clearing the bits of LPM3 in the status register that `reti` restores. */
    __asm__ volatile("bic #0xd0, 0(r1)\n reti");
}

int main(void) {
    set_up();
    for (;;) {
        /* Sleep in LPM3, with interrupts on. */
        __asm__ volatile("nop\n bis #0xd8, r2\n nop" ::: "memory");
        append(measure());
    }
}
