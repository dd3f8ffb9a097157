/* A fault that takes a rare history: three exact readings in a row open the door, and a replay counts that twice. */
#include "adc.h"
#include "brownout.h"

FRAM volatile uint16_t openings = 0;

int main(void) {
    uint16_t first = 0, second = 0;
    for (int i = 0; i < 8; i++) {
        checkpoint();
        uint16_t third = adc_read(TEMPERATURE);
        checkpoint();
        if (first == 1000 && second == 3000 && third == 2000) {
            uint16_t before = openings;
#ifdef REPAIRED
            checkpoint();
#endif
            openings = before + 1;
        }
        first = second;
        second = third;
    }
    return 0;
}
