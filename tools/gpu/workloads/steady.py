"""Keeps doing one thing until it is killed, and says when it has begun."""

import random
import sys
import time

import torch


def now_and_then():
    """Spins for the percentage of the time that the second argument gives, at no fixed beat."""
    start = time.monotonic()
    torch.cuda._sleep(4_000_000)
    torch.cuda.synchronize()
    rest = (time.monotonic() - start) * (100 / float(sys.argv[2]) - 1)
    time.sleep(random.uniform(0, 2 * min(rest, 0.05)))


matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
step = {
    "sleep": lambda: time.sleep(1),
    "spin": lambda: torch.cuda._sleep(20_000_000),
    "now-and-then": now_and_then,
    "matmul": lambda: matrix @ matrix,
}[sys.argv[1]]
step()
print("begun", flush=True)
while True:
    for _ in range(20):
        step()
    torch.cuda.synchronize()
