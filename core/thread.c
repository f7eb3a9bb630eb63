#include "core/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STACK_BYTES = 16 << 20 };

pthread_t thread_start(const char *name, void *(*run)(void *argument), void *argument) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = pthread_create(&thread, &attributes, run, argument);
    if (code) {
        fprintf(stderr,
                "weir: cannot start the thread %s: %s\n"
                "hint: Raise the limit on processes or on memory, or lower \"threads\".\n",
                name, strerror(code));
        abort();
    }
    pthread_attr_destroy(&attributes);
    pthread_setname_np(thread, name);
    return thread;
}
