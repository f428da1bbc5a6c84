"""flood.py socket|dns|denials|nothing: inside a jail, repeats that until it is killed."""
import ctypes
import itertools
import os
import socket
import struct
import sys
from contextlib import suppress


def ask_warden(number):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as warden:
        warden.connect("/run/agentjail/socket")
        warden.send(struct.pack("=6I256s2048s", 1, 3, 0, 0, 0, 1, b"", f"net:n{number}.test:443".encode()))
        warden.recv(204800)


def look_up(number):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        name = f"n{number}".encode()
        link.sendto(struct.pack("!6HB", 1, 0x100, 1, 0, 0, 0, len(name)) + name + b"\4test\0\0\1\0\1", RESOLVER)


def be_denied(number):
    LIBC.process_vm_readv(0, 0, 0, 0, 0, 0)
    socket.create_connection(("44.128.0.2", 1 + number % 65535))


LIBC = ctypes.CDLL(None)
with open("/etc/resolv.conf") as settings:
    RESOLVER = settings.read().split("nameserver")[1].split()[0], 53
ACT = {"socket": ask_warden, "dns": look_up, "denials": be_denied, "nothing": abs}[sys.argv[1]]
os.fork()
for count in itertools.count():
    with suppress(OSError):
        ACT(count)
