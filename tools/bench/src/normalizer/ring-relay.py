"""Offers a ring to the agent at argv[1], and writes the messages on standard input into it.

Node can neither make a memfd nor send a descriptor. The layout is that of native/include/ring.h.
"""
import fcntl, mmap, os, select, socket, struct, sys

HEADER_BYTES = 4096
CAPACITY_BYTES = 16 << 20  # The collector's default.
WRITE_WORD, READ_WORD = 8, 16

fd = os.memfd_create('ring', os.MFD_ALLOW_SEALING)
os.ftruncate(fd, HEADER_BYTES + CAPACITY_BYTES)
fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
memory = memoryview(mmap.mmap(fd, 0))
struct.pack_into('<4sIQ', memory, 0, b'WWRG', 1, CAPACITY_BYTES)
words, ring = memory[:HEADER_BYTES].cast('Q'), memory[HEADER_BYTES:]
# In some virtual machines the first touch of a page stalls every process.
ring[::mmap.PAGESIZE] = bytes(CAPACITY_BYTES // mmap.PAGESIZE)

agent = socket.socket(socket.AF_UNIX)
agent.connect(sys.argv[1])
socket.send_fds(agent, [struct.pack('<4sI', b'WWRG', 1)], [fd])
agent.recv(256)
print('attached', flush=True)

written = 0
while size := sys.stdin.buffer.read(4):
    message = size + sys.stdin.buffer.read(int.from_bytes(size, 'little') - 4)
    while written + len(message) - words[READ_WORD] > CAPACITY_BYTES:
        print('full', flush=True)
        if select.select([agent], [], [], 0.1)[0] and not agent.recv(256):
            sys.exit('the agent hung up')
    at = written % CAPACITY_BYTES
    head = min(len(message), CAPACITY_BYTES - at)
    ring[at:at + head] = message[:head]
    ring[:len(message) - head] = message[head:]
    written += len(message)
    words[WRITE_WORD] = written
