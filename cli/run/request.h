/* Reads the options of `rankline run`. The settings among them go into the environment, where the library
 * looks. */
#ifndef REQUEST_H
#define REQUEST_H

#include "job.h"
#include "launcher.h"
#include "settings.h"
#include <argp.h>

struct run_request {
    struct job job;
    struct words command;
    struct launch launch;
    bool launches; /* some launch option was given */
    const char *input;
    struct words variables; /* the names of those that all ranks need */
    struct settings settings;
};

extern const struct argp run_parser;

/* Ends the command on wrong usage. A wrong variable only gets a message, from one rank. */
void run_request_read(struct run_request *request, int count, char **arguments);

#endif
