# `make` builds with clang and lld. `make TOOLCHAIN=gcc` builds with msp430-elf-gcc.
# No C library is linked, and clang brings no routines to multiply or divide: add those that you need.
PROGRAM = meter
SOURCES = start.S meter.c

TOOLCHAIN = clang
ifeq ($(TOOLCHAIN),gcc)
# GCC 12 takes an access to a register at a low address for one outside an array.
CC = msp430-elf-gcc -mcpu=msp430 -mhwmult=none -Wno-array-bounds
LD = msp430-elf-ld
LIBRARIES = $(shell $(CC) -print-libgcc-file-name)
else
CC = clang-19 --target=msp430
LD = ld.lld-19
endif

# With -g, reports can quote the source.
CFLAGS = -std=c11 -Os -g -Wall -Wextra -ffreestanding
OBJECTS = $(addsuffix .o,$(basename $(SOURCES)))

$(PROGRAM).elf: $(OBJECTS) fr5994.ld
	$(LD) --nmagic -T fr5994.ld $(OBJECTS) $(LIBRARIES) -o $@

%.o: %.c $(wildcard *.h)
	$(CC) $(CFLAGS) -c $< -o $@

%.o: %.S
	$(CC) -c $< -o $@

check: $(PROGRAM).elf
	brownout check --config brownout.toml

clean:
	rm -f $(OBJECTS) $(PROGRAM).elf

.PHONY: check clean
