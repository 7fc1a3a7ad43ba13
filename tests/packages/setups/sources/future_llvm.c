/* Passes a real LLVM off as one that is newer than Warploom knows. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(type, name) ((type)dlsym(RTLD_NEXT, #name))

void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) { *major = 99, *minor = 1, *patch = 0; }

/* Later releases are asked for short pointers as an ABI, where the real one may want an option. It ignores an option
   that it does not know. */
void LLVMParseCommandLineOptions(int count, const char **words, const char *overview) {
    /* LLVM 21 does not list this one. */
    if (!strcmp(words[count - 1], "--help-list-hidden")) dprintf(1, "--opt-disable\n");
    const char **all = calloc(count + 1, sizeof *all);
    all[0] = words[0], all[1] = "-nvptx-short-ptr";
    memcpy(all + 2, words + 1, (count - 1) * sizeof *all);
    REAL(void (*)(int, const char **, const char *), LLVMParseCommandLineOptions)(count + 1, all, overview);
}
