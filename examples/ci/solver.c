// The program under test: it finds a square root by Newton's method, and logs each step's error.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  double square = argc > 1 ? strtod(argv[1], NULL) : 2, root = square;
  for (int step = 1; step <= 30; step++) {
    root = (root + square / root) / 2;
    double error = (root * root / square) - 1;
    printf("step %d error %g\n", step, error < 0 ? -error : error);
  }
  printf("root %g\n", root);
  return 0;
}
