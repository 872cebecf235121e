// Takes steps from its arguments, three words each:   open FILE MODE       dlopen, with the mode as a number
// close FILE -         dlclose, of the file's last handle that is still open   call FILE FUNCTION   prints the
// answer of a function from caller.c, which it finds in the file's scope A function's argument is 2^32 plus the
// number of its step, so a log of the call shows the width at which it was read.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Step {
  const char *action, *file, *detail;
};

int main(int count, char** words) {
  const struct Step* steps = (const struct Step*)(words + 1);
  void* handles[count];
  memset(handles, 0, sizeof handles);
  for (int now = 0; now < count / 3; ++now) {
    const struct Step step = steps[now];
    if (strcmp(step.action, "open") == 0) {
      handles[now] = dlopen(step.file, atoi(step.detail));
      if (handles[now] == NULL) return fprintf(stderr, "%s\n", dlerror()), 1;
      continue;
    }
    int opened = now;
    while (handles[opened] == NULL || strcmp(steps[opened].file, step.file) != 0) --opened;
    if (strcmp(step.action, "close") == 0) {
      dlclose(handles[opened]);
      handles[opened] = NULL;
    } else {
      double (*function)(long) = dlsym(handles[opened], step.detail);
      printf("%g\n", function((1L << 32) + now));
    }
  }
}
