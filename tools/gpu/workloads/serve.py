"""Four requests on two threads, whose kernels all run after the requests' ranges have closed.

Request N has the trace id N. It negates N times in `prefill`, and launches a graph of three
additions twice in `decode`. The last is named through the C function, and not through NVTX.
"""

import contextlib
import ctypes
import json
import os
import threading
import time

import torch
from torch.cuda import nvtx

values = torch.ones(1 << 20, device="cuda")
values.neg_().add_(1)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(3):
        values.add_(1)
graph.replay()
torch.cuda._sleep(1)
torch.cuda.synchronize()


def in_nvtx(traceparent):
    return nvtx.range(f"traceparent={traceparent}")


@contextlib.contextmanager
def in_c(traceparent):
    collector = ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"])
    collector.warpwatch_set_traceparent(traceparent.encode())
    yield
    collector.warpwatch_set_traceparent(None)


def serve(*requests):
    for number, named in requests:
        with named(f"00-{number:032x}-{number:016x}-01"):
            with nvtx.range("prefill"):
                for _ in range(number):
                    values.neg_()
                    # Lets the other thread launch in between.
                    time.sleep(0.001)
            with nvtx.range("decode"):
                graph.replay()
                graph.replay()


# About a second of work ahead of the requests.
torch.cuda._sleep(2_000_000_000)
threads = [
    threading.Thread(target=serve, args=[(1, in_nvtx), (3, in_nvtx)]),
    threading.Thread(target=serve, args=[(2, in_nvtx), (4, in_c)]),
]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
closed_ms = time.time() * 1000
torch.cuda.synchronize()
print(json.dumps({"closedMs": closed_ms}))
