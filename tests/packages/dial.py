"""Joins stdin and stdout to port 22 of loopback, as a ProxyCommand."""
import os
import select
import socket

server = socket.create_connection(("127.0.0.1", 22))
server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
while data := os.read(source := select.select([0, server.fileno()], [], [])[0][0], 65536):
    with open(1 if source else server.fileno(), "wb", closefd=False) as sink:
        sink.write(data)
