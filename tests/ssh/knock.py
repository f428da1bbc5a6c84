"""knock.py SOCKET UID COUNT [PACKET]: connects that many times, and prints the last one's answer."""
import os
import socket
import sys

path, uid, count, *packet = sys.argv[1:]
os.chdir(os.path.dirname(path))
os.setuid(int(uid))
links = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(int(count))]
for link in links:
    link.connect(os.path.basename(path))
for text in packet:
    links[-1].send(text.encode())
print(links[-1].recv(204800).replace(b"\0", b"").decode(errors="replace"))
