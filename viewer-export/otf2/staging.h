/* Grows an archive under a temporary name, so that the final name holds either a whole archive or what it
 * held before. The temporary folder goes when the command exits or is interrupted. One at a time. */
#ifndef STAGING_H
#define STAGING_H

/* Returns the path at which to make the archive's folder. Ends the command if `folder` holds anything but
 * an archive. */
const char *staging_open(const char *folder);

/* Puts the archive in place, or ends the command. */
void staging_commit(void);

#endif
