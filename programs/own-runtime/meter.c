/* A meter that never ends, with its own commit logic. It keeps its last readings in a ring, and audits
 * them at each boot. The fault: it publishes a slot before it has filled it. */
#define BROWNOUT_OWN_RUNTIME
#include "brownout.h"

#define SLOTS 4

struct reading {
    int value;
    int check;
};

/* Volatile, because here it is the order of the writes that makes them safe. */
FRAM volatile struct reading ring[SLOTS] = {{0, ~0}};
FRAM volatile unsigned newest = 0;

__attribute__((noinline)) static void audit(void) {
    BROWNOUT_ASSERT(ring[newest].check == ~ring[newest].value);
}

__attribute__((noinline)) static void record(int value) {
    unsigned slot = (newest + 1) % SLOTS;
#ifndef REPAIRED
    newest = slot;
#endif
    ring[slot].value = value;
    ring[slot].check = ~value;
#ifdef REPAIRED
    newest = slot;
#endif
}

int main(void) {
    audit();
    for (;;)
        record(ring[newest].value > -50 ? ring[newest].value - 10 : 0);
}
