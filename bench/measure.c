// measure OUTPUT COMMAND...: runs the command with its standard output in a file, and prints its wall time in seconds
// and the peak resident bytes of its largest process. The options and the precision of time(1) differ between systems.
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
enum { BYTES_PER_RSS_UNIT = 1 };
#else
enum { BYTES_PER_RSS_UNIT = 1024 };
#endif

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
    if (count < 3)
        errx(2, "usage: measure OUTPUT COMMAND...");
    char **command = arguments + 2;
    int output = open(arguments[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (output < 0)
        err(2, "%s", arguments[1]);

    double start = seconds_now();
    pid_t child = fork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        execvp(command[0], command);
        err(127, "%s", command[0]);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        err(2, "%s", command[0]);
    if (status != 0)
        errx(1, "%s failed", command[0]);
    printf("%.6f %lld\n", seconds_now() - start, (long long)usage.ru_maxrss * BYTES_PER_RSS_UNIT);
    return 0;
}
