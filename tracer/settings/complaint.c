#include "complaint.h"

#include <stdarg.h>
#include <stdio.h>

void complaint_make(void (*complain)(const char *sentence), const char *format, ...)
{
    if (!complain) return;
    char sentence[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    for (char *letter = sentence; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\177') *letter = '?';
    complain(sentence);
}
