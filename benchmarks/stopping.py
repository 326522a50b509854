"""How long it takes from SIGTERM until nothing of a night is left, against the promised ten seconds.

python -m benchmarks.stopping
"""

import os
import tempfile
import time

from tests.support.nights.place import Place
from tests.support.nights.unruly import AS_ON_MACOS, make_unruly, start_scattering

if __name__ == "__main__":
    for name, config in {"contained": "", "neither bubblewrap nor a subreaper": AS_ON_MACOS}.items():
        with tempfile.TemporaryDirectory() as folder:
            place = Place(folder)
            supervisor = start_scattering(place, make_unruly(place, config))
            began = time.monotonic()
            supervisor.terminate()
            supervisor.wait()
            took, load = time.monotonic() - began, os.getloadavg()[0]
            print(f"{name}: {took:.1f} s at a load of {load:.0f}; left behind: {place.left_behind()}")
            place.close()
