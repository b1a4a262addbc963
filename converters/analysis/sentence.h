/* Builds text of any length, for analyses whose sentences outgrow a phrase. A zeroed sentence is empty. */
#ifndef SENTENCE_H
#define SENTENCE_H

#include "array.h"
#include "phrase.h"
#include "site_function.h"

struct sentence {
    ARRAY(char) text;
};

typedef ARRAY(int32_t) rank_list;

/* Adds a rank, unless it is the last one already. */
void rank_list_add(rank_list *list, int32_t rank);
/* Sorts the list and drops repeats. */
void rank_list_sort(rank_list *list);
bool rank_list_has(const rank_list *sorted, int32_t rank);
/* A sorted list as users type it, whole: "0-6,8". The caller frees the result. */
char *rank_list_text(const rank_list *list);

__attribute__((format(printf, 2, 3))) void sentence_add(struct sentence *sentence, const char *format, ...);
/* "rank 7" or "ranks 0-6,8", from a sorted list. A long one is cut, and says how many there are. */
void sentence_ranks(struct sentence *sentence, const rank_list *list);
/* "MPI_Allreduce at solver.c:88". */
void sentence_site(struct sentence *sentence, const struct rankline_recording *recording, uint32_t site);
/* An object's name, or "the communicator made at setup.c:12". */
void sentence_object(struct sentence *sentence, const struct rankline_recording *recording, uint32_t object);
/* Empties the sentence and returns its text, which the caller frees. */
char *sentence_take(struct sentence *sentence);

#endif
