"""mpi4py, which opens MPI with dlopen and receives objects with matched probes. Two ranks."""

import pickle
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
message = {"values": list(range(100))}
if world.rank == 0:
    for _ in range(3):
        world.send(message, dest=1, tag=4)
    world.Send(array("d", [1.0] * 5), dest=1)
    print(len(pickle.dumps(message, MPI.pickle.PROTOCOL)))
else:
    for _ in range(3):
        assert world.recv() == message
    world.Recv(array("d", [0.0] * 9))
total = array("i", [world.rank + 1])
world.Allreduce(MPI.IN_PLACE, total)
assert total[0] == 3
