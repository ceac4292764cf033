"""A client that writes its own ring, after native/include/ring.h. Runs the code in argv[2]."""
import fcntl, os, resource, socket, struct, sys, time

HEADER_BYTES = 4096
now = time.monotonic_ns


def message(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack('<II', 8 + len(body), kind) + body


def process(job, since=None, claims=b''):
    since = since or now()
    return message(1, struct.pack('<QQ', since, since) + b'WARPWATCH_JOB=%s\0' % job + claims)


def string(id, text, kind=2):
    return message(kind, struct.pack('<II', id, len(text)) + text)


def notice(text):
    return string(0, text, 7)


def progress():
    return message(4, struct.pack('<Q', now()))


def farewell():
    return message(6, struct.pack('<Q', now()))


def stalled(stuck_before):
    return message(8, struct.pack('<Q', stuck_before))


def table(kind, rows, flags=0):
    """Each row maps field ids to numbers or bytes."""
    heads = values = b''
    for id, first in rows[0].items():
        is_bytes = isinstance(first, bytes)
        heads += struct.pack('<HHI', id, 3 if is_bytes else 0, len(first) if is_bytes else 8)
        values += b''.join(row[id] if is_bytes else struct.pack('<Q', row[id]) for row in rows)
    return message(3, struct.pack('<IIII', kind, len(rows), len(rows[0]), flags) + heads + values)


def connect():
    client = socket.socket(socket.AF_UNIX)
    client.connect(sys.argv[1])
    return client


def offer(data, written=None):
    """Returns once the agent has answered or hung up."""
    capacity = max(len(data), 4096)
    fd = os.memfd_create('ring', os.MFD_ALLOW_SEALING)
    os.ftruncate(fd, HEADER_BYTES + capacity)
    written = len(data) if written is None else written
    os.pwrite(fd, struct.pack('<4sIQ48xQ', b'WWRG', 1, capacity, written), 0)
    os.pwrite(fd, data, HEADER_BYTES)
    fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    client = connect()
    try:
        socket.send_fds(client, [struct.pack('<4sI', b'WWRG', 1)], [fd])
        client.recv(1)
    except ConnectionError:
        pass
    os.close(fd)
    return client


def tap(secret):
    """Returns once the agent has answered or hung up."""
    client = connect()
    try:
        client.send(struct.pack('<4sI', b'WWTP', 1) + secret)
        client.recv(1)
    except ConnectionError:
        pass
    return client


def enter(proc, cgroup):
    """Shows this process in a cgroup, in a stand-in for /proc."""
    os.makedirs(f'{proc}/{os.getpid()}', exist_ok=True)
    with open(f'{proc}/{os.getpid()}/cgroup', 'w') as file:
        file.write(f'0::{cgroup}\n')


def stay():
    print('ready', flush=True)
    sys.stdin.read()


exec(sys.argv[2])
