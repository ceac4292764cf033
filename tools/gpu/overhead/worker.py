"""One arm of the overhead benchmark. It answers each line of its input with a `reply` line:

    load WORKLOAD       reply
    run LEAD_IN STEPS   reply START_NS END_NS, on the monotonic clock, of the steps after the lead-in
    profile STEPS LIB   reply SAMPLES IN_CUPTI IN_COLLECTOR, of this thread; LIB is sampler.cpp, built
"""

import contextlib
import ctypes
import gc
import os
import sys
import time

import torch
from torch.nn import functional as F

sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "workloads"))
import transformer


def training():
    # Wide and shallow, to be GPU-bound in so little memory that every arm fits on one GPU.
    model = transformer.build(layers=4, width=3072)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step():
        tokens = torch.randint(8192, (8, 1025), device="cuda")
        F.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def eager():
    model = transformer.build(layers=24, width=1024)
    token = torch.zeros(1, 1, dtype=torch.long, device="cuda")
    cache = torch.randn(2, 1, 8, 1024, 128, dtype=torch.bfloat16, device="cuda").unbind()

    def step():
        with torch.no_grad():
            token.copy_(model(token, cache).argmax(-1))

    return step


class Captured:
    """A step as a graph. It keeps the step, which owns the tensors that the graph points to."""

    def __init__(self, step):
        self.step, self.graph = step, torch.cuda.CUDAGraph()
        step()
        with torch.cuda.graph(self.graph):
            step()

    def __call__(self):
        self.graph.replay()


def synced():
    values = torch.randn(1 << 20, device="cuda")

    def short_kernels():
        for _ in range(264):
            values.neg_()

    replay = Captured(short_kernels)

    def step():
        replay()
        torch.cuda.synchronize()

    return step


WORKLOADS = {"training": training, "eager": eager, "graph": lambda: Captured(eager()), "synced": synced}


def choose_profiler(name):
    """Gives the context managers to load a workload in, and to run it in."""
    if name == "torch":
        return contextlib.nullcontext, torch.profiler.profile
    if name != "proton":
        return contextlib.nullcontext, contextlib.nullcontext
    from triton import profiler as proton

    torch.zeros(1, device="cuda")
    session = proton.start("proton", backend="cupti")
    proton.deactivate(session)

    @contextlib.contextmanager
    def active():
        proton.activate(session)
        yield
        proton.deactivate(session)

    # Proton has to see a graph being built.
    return active, active


def repeat(step, count):
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return time.monotonic_ns()


def profile(step, count, sampler_path):
    sampler = ctypes.CDLL(sampler_path)
    sampler.StartSampling()
    repeat(step, count)
    return [sampler.StopSampling(), sampler.SamplesIn(b"/libcupti"), sampler.SamplesIn(b"/libwarpwatch")]


def main():
    loading, running = choose_profiler(sys.argv[1])
    # A collection in one arm's turn would read as that arm's cost.
    gc.disable()
    for line in sys.stdin:
        command, *words = line.split()
        numbers = []
        if command == "load":
            step = None
            gc.collect()
            torch.cuda.empty_cache()
            with loading():
                step = WORKLOADS[words[0]]()
                repeat(step, 2)
        elif command == "profile":
            numbers = profile(step, int(words[0]), line.split(maxsplit=2)[2].strip())
        else:
            with running():
                numbers = [repeat(step, int(count)) for count in words]
            # Frees a profiler's results, which are in cycles.
            gc.collect(0)
        print("\nreply", *numbers, flush=True)


main()
