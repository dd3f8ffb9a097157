/* An unsafe count for one digest of the readings. To tell whether any readings have it, a solver would have to invert the hash. */
#include "adc.h"
#include "brownout.h"

FRAM volatile uint16_t matches = 0;

int main(void) {
    uint32_t a = 1, b = 2;
    for (int i = 0; i < 8; i++) {
        checkpoint();
        a = (a + adc_read(TEMPERATURE)) * (b | 1);
        b = (b ^ a >> 16) * 0x9e3779b1;
    }
    checkpoint();
    if (a == 0x12345678 && b == 0x9abcdef0)
        matches++;
    return 0;
}
