"""linger.py 1|0: sends the warden a socket whose close takes an hour, in a packet that it reads or drops."""
import socket
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path

server = socket.create_server(("127.0.0.1", 0))
link = socket.create_connection(server.getsockname())
link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 3600))
with suppress(BlockingIOError):
    while link.send(bytes(65536), socket.MSG_DONTWAIT):
        pass
warden = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
warden.connect("/run/agentjail/socket")

Path("ready").touch()
while not Path("go").exists():
    time.sleep(0.01)
if sys.argv[1] == "0":
    warden.send(b"")
socket.send_fds(warden, [b"x"], [link.fileno()])
link.close()
Path("sent").touch()
with suppress(ConnectionResetError):
    warden.recv(204800)
# The server's end must outlive the warden's close.
with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as again:
    again.connect("/run/agentjail/socket")
    again.send(b"x")
    again.recv(204800)
