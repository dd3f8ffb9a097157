/* Keeps a moving average and its highest value, for ever. FRAM is only written, so no failure can harm it. */
#include "adc.h"
#include "brownout.h"

FRAM volatile uint16_t average = 0, highest = 0, latest = 0;

int main(void) {
    static uint16_t window[8];
    uint16_t sum = 0, peak = 0;
    for (uint16_t i = 0;; i++) {
        checkpoint();
        uint16_t temperature = adc_read(TEMPERATURE);
        sum += temperature - window[i & 7];
        window[i & 7] = temperature;
        if (sum > peak)
            peak = sum;
        average = sum >> 3;
        highest = peak >> 3;
        latest = i;
    }
}
