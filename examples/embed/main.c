// Prints the width of the workgroup of a shader that the build has compiled into a header.

#include <stdint.h>
#include <stdio.h>

#include "fill.h"

enum { HEADER_WORDS = 5, OP_EXECUTION_MODE = 16, LOCAL_SIZE = 17 };

int main(void) {
    for (size_t at = HEADER_WORDS; at < sizeof fill / sizeof *fill; at += fill[at] >> 16) {
        if ((fill[at] & 0xffff) == OP_EXECUTION_MODE && fill[at + 2] == LOCAL_SIZE) {
            printf("%u\n", fill[at + 3]);
            return 0;
        }
    }
    return 1;
}
