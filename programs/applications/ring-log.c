/* A logger with no checkpoints. An entry counts once `logged` has moved past it, so a boot that
 * finds one half done just writes it again. The benchmark times `check` on it. */
#include "brownout.h"
#include <stdint.h>

/* A benchmark can patch this word in the image, to make the run longer. */
FRAM uint16_t ROUNDS = 1;
FRAM volatile uint16_t logged = 0;
FRAM volatile uint16_t entries[64] = {0};

int main(void) {
    while (logged >> 6 < ROUNDS) {
        uint16_t level = logged + 1;
        for (uint16_t step = 0; step < 21; step++)
            level = level & 1 ? level >> 1 ^ 0xb400 : level >> 1;
        entries[logged % 64] = level;
        logged++;
    }
    return 0;
}
