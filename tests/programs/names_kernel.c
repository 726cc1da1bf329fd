// usage: names_kernel NAME   Passes a string of the user's choosing.
#include "calls.h"

int main(int argc, char **argv) { CHECK(!clCreateKernel(NULL, argv[1], NULL)); }
