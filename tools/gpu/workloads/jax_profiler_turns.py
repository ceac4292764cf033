"""Gives JAX's profiler two turns, with work around them. Prints a line of JSON for each phase."""

import glob
import json
import os
import tempfile
import time

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax

# One kernel, which moves 2 GiB.
add_one = jax.jit(lambda values: values + 1, donate_argnums=0)
values = add_one(jax.numpy.zeros(1 << 28, jax.numpy.int32)).block_until_ready()


def work(kernels):
    global values
    # Keeps the phases apart, and off the very edge of a profiler's turn.
    time.sleep(0.05)
    start_ms = time.time() * 1e3
    for _ in range(kernels):
        values = add_one(values)
    values.block_until_ready()
    phase = {"launched": kernels, "startMs": start_ms, "endMs": time.time() * 1e3}
    time.sleep(0.05)
    return phase


def kernels_in(folder):
    """Their starts and ends, in milliseconds after the start of the trace."""
    (path,) = glob.glob(f"{folder}/**/*.xplane.pb", recursive=True)
    profile = jax.profiler.ProfileData.from_file(path)
    return [
        (event.start_ns / 1e6, (event.start_ns + event.duration_ns) / 1e6)
        for plane in profile.planes
        if plane.name.startswith("/device:GPU")
        for line in plane.lines
        if line.name.startswith("Stream")
        for event in line.events
        if "add" in event.name or "fusion" in event.name
    ]


def turn():
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            phase = work(800)
        kernels = kernels_in(folder)
    phase["seen"] = {
        "kernels": len(kernels),
        "totalMs": sum(end - start for start, end in kernels),
        "firstMs": min((start for start, _ in kernels), default=None),
    }
    return phase


def show(phase):
    print(json.dumps(phase), flush=True)


show(work(20))
for _ in range(2):
    show(turn())
    time.sleep(1)
    show(work(20))
