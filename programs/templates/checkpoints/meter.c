/* A meter that adds up pulses in FRAM. It has a bug that only a power failure shows. */
#include "brownout.h"

FRAM unsigned total = 0;

int main(void) {
    for (unsigned pulses = 1; pulses <= 20; pulses++) {
        checkpoint();
        total += pulses;
    }
    return total != 210;
}
