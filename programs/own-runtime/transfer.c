/* Moves money between two accounts, with its own commit logic and an invariant. It counts its attempts,
 * so FRAM differs after a failure on purpose. The fault: it updates the accounts in place. */
#define BROWNOUT_OWN_RUNTIME
#include "brownout.h"

#define TOTAL 100

struct accounts {
    unsigned from;
    unsigned to;
};

FRAM volatile struct accounts copies[2] = {{TOTAL, 0}};
FRAM volatile unsigned current = 0;
FRAM volatile unsigned attempts = 0;

BROWNOUT_INVARIANT(balanced) {
    return copies[current].from + copies[current].to == TOTAL;
}

int main(void) {
    while (copies[current].from > 0) {
#ifdef REPAIRED
        unsigned next = !current;
#else
        unsigned next = current;
#endif
        attempts++;
        copies[next].from = copies[current].from - 25;
        copies[next].to = copies[current].to + 25;
        current = next;
    }
    return 0;
}
