/* Counts in 32 bits of FRAM, with no runtime. The fault: such a count takes two writes. */
#define BROWNOUT_OWN_RUNTIME
#include "brownout.h"

FRAM volatile unsigned long uptime = 65533;

int main(void) {
    while (uptime < 65538)
        uptime++;
    return 0;
}
