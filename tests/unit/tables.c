// Prints a table of the program as the manual must list it: tables aggregates|functions
#include "agg/agg.h"
#include "expr/functions.h"

#include <stdio.h>

int main(int argc, char **argv) {
    const char *table = argc == 2 ? argv[1] : "";
    if (strcmp(table, "aggregates") == 0) {
        for (const Aggregate *aggregate = aggregates; aggregate->name; aggregate++)
            puts(aggregate->usage);
    } else if (strcmp(table, "functions") == 0) {
        for (const Function *function = functions; function->name; function++)
            puts(function->usage);
    } else {
        fputs("usage: tables aggregates|functions\n", stderr);
        return 2;
    }
    return 0;
}
