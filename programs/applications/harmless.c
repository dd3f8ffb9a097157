/* Has a hazard in every interval, and no anomaly: a replay may find `latest` already written, and then
 * only skips writing it. The benchmark times `check` on it, and on a build with LATE_FAULT, which has one anomaly. */
#include "brownout.h"
#include <stdint.h>

/* A benchmark can patch this word in the image, to make the run longer. */
FRAM uint16_t ROUNDS = 1;
FRAM volatile uint16_t latest;
FRAM uint16_t history[16];

int main(void) {
    uint16_t level = 1;
    for (uint16_t round = 0; round < ROUNDS; round++) {
        for (uint16_t sample = 0; sample < 100; sample++) {
            checkpoint();
            for (uint16_t step = 0; step < 21; step++)
                level = level & 1 ? level >> 1 ^ 0xb400 : level >> 1;
            if (latest != level)
                latest = level;
            history[sample % 16] = level;
        }
    }
#ifdef LATE_FAULT
    static FRAM volatile uint16_t finished = 0;
    finished++;
#endif
    return latest != level;
}
