"""Nanoseconds per mpi4py operation. Usage: mpirun -np 2 python3 callcost.py buffers|objects CALLS"""

import sys
from array import array

from mpi4py import MPI

world, alone = MPI.COMM_WORLD, MPI.COMM_SELF
one, total = array("d", [1]), array("d", [0])
patterns = {
    "buffers": lambda: alone.Allreduce(one, total),
    # Pickled, and received through a matched probe: several MPI calls each.
    "objects": lambda: alone.sendrecv(1, 0),
}
operation, calls = patterns[sys.argv[1]], int(sys.argv[2])

world.Barrier()
start = MPI.Wtime()
for _ in range(calls):
    operation()
if world.rank == 0:
    print(f"ns_per_call {1e9 * (MPI.Wtime() - start) / calls:.2f}")
