// Starts many threads, a few at a time: `thread-limit N CONCURRENCY THREADS`. Each computes Fibonacci number
// N.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_AT_ONCE = 16 };

static void *fibonacci(void *argument) {
  unsigned long *number = argument, current = 0, next = 1;
  for (unsigned long step = 0; step < *number; step++) {
    next += current;
    current = next - current;
  }
  *number = current;
  return NULL;
}

int main(int argc, char **argv) {
  long at_once = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
  if (at_once < 1 || at_once > MOST_AT_ONCE) {
    fprintf(stderr, "usage: %s N CONCURRENCY THREADS, with a concurrency from 1 to %d\n", argv[0],
            MOST_AT_ONCE);
    return 2;
  }
  long total = strtol(argv[3], NULL, 10), started = 0;
  unsigned long sum = 0;
  while (started < total) {
    pthread_t threads[MOST_AT_ONCE];
    unsigned long numbers[MOST_AT_ONCE];
    long running = 0;
    for (; running < at_once && started < total; running++, started++) {
      numbers[running] = strtoul(argv[1], NULL, 10);
      if (pthread_create(&threads[running], NULL, fibonacci, &numbers[running]) != 0) abort();
    }
    for (long i = 0; i < running; i++) {
      pthread_join(threads[i], NULL);
      sum += numbers[i];
    }
  }
  printf("%ld threads computed %lu\n", started, sum);
  return 0;
}
