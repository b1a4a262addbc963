/* A `struct efficiency` as five cells of a row, each empty where its figure is not known. */
#ifndef EFFICIENCY_CELLS_H
#define EFFICIENCY_CELLS_H

#define EFFICIENCY_CELLS(of)                                                                                 \
    cell_if((of)->known, cell_real((of)->parallel)), cell_if((of)->known, cell_real((of)->load_balance)),    \
        cell_if((of)->known, cell_real((of)->communication)),                                                \
        cell_if((of)->known && (of)->has_ideal, cell_real((of)->serialization)),                             \
        cell_if((of)->known && (of)->has_ideal, cell_real((of)->transfer))

#endif
