/* Words a complaint about a setting. */
#ifndef COMPLAINT_H
#define COMPLAINT_H

/* Formats one line, with no control characters, and gives it to `complain` unless that is NULL. */
__attribute__((format(printf, 2, 3))) void complaint_make(void (*complain)(const char *sentence),
                                                          const char *format, ...);

#endif
