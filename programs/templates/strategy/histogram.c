/* A workload with no checkpoints of its own: a histogram of pseudo-random numbers, kept in FRAM.
 * Each count is read and then written, so a strategy that re-executes has to protect FRAM. */
#define BROWNOUT_OWN_RUNTIME /* Leaves out checkpoint(), since the strategy decides when to save. */
#include "brownout.h"
#include <stdint.h>

#define BINS 16
#ifndef SAMPLES
#define SAMPLES 2000
#endif

FRAM uint16_t counts[BINS] = {0};

int main(void) {
    uint16_t noise = 0xace1;
    for (uint16_t sample = 0; sample < SAMPLES; sample++) {
        noise = noise >> 1 ^ (noise & 1 ? 0xb400 : 0);
        counts[noise % BINS]++;
    }

    uint16_t total = 0;
    for (uint16_t bin = 0; bin < BINS; bin++)
        total += counts[bin];
    return total != SAMPLES;
}
