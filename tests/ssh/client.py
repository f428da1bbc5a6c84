"""client.py ACT HOST PORT [ARGUMENT...]: one way of using a connection. It prints what came of it."""

import errno
import hashlib
import random
import socket
import ssl
import struct
import sys
import threading
import time


def rest(link):
    return b"".join(iter(lambda: link.recv(65536), b"")).decode().strip()


def get(link, name="", pieces="whole"):
    """Fetches over TLS with any server name. The hello may be large, and come in small records."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if pieces != "whole":
        context.set_alpn_protocols([f"{n:0200}" for n in range(150)])
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    tls = context.wrap_bio(incoming, outgoing, server_hostname=name or None)

    def flush():
        nonlocal pieces
        data = outgoing.read()
        if pieces != "whole":
            pieces = "whole"
            body = b""
            while data:
                size = struct.unpack_from("!H", data, 3)[0]
                body, data = body + data[5 : 5 + size], data[5 + size :]
            parts = [body[at : at + 97] for at in range(0, len(body), 97)]
            data = b"".join(b"\x16\x03\x01" + struct.pack("!H", len(part)) + part for part in parts)
            for size in 1, 3, 60, 9000:
                link.sendall(data[:size])
                data = data[size:]
                time.sleep(0.02)
        link.sendall(data)

    def run(step, *arguments):
        while True:
            try:
                return step(*arguments)
            except ssl.SSLWantReadError:
                flush()
                incoming.write(link.recv(65536) or sys.exit("closed"))

    run(tls.do_handshake)
    run(tls.write, b"GET / HTTP/1.0\r\n\r\n")
    reply = b""
    while not reply.endswith(b"served\n"):
        reply += run(tls.read, 4096)
    return "served"


def say(link, text):
    link.sendall(text.encode().decode("unicode_escape").encode("latin-1"))
    link.shutdown(socket.SHUT_WR)
    return rest(link)


def upload(link, size):
    link.sendall(bytes(int(size)))
    link.shutdown(socket.SHUT_WR)
    return rest(link)


def dawdle(link, size):
    """Has random bytes echoed, and starts to read them only when all buffers are full."""
    data = random.Random(1).randbytes(int(size))
    sender = threading.Thread(target=lambda: (link.sendall(b"." + data), link.shutdown(socket.SHUT_WR)))
    sender.start()
    time.sleep(1)
    digest = hashlib.sha256()
    for piece in iter(lambda: link.recv(4096), b""):
        digest.update(piece)
    return "same" if digest.digest() == hashlib.sha256(b"." + data).digest() else "differs"


def urgent(link):
    link.sendall(b"ab")
    time.sleep(0.05)
    link.send(b"c", socket.MSG_OOB)
    return say(link, "de")


def reset(link):
    link.sendall(b"x")
    print(link.recv(100).decode().strip())
    return rest(link)


def hold(link):
    """Says "open" after one echo, and then waits for the connection to end."""
    link.sendall(b"x")
    print("open" if link.recv(1) else "closed", flush=True)
    return rest(link) or "closed"


def main(act, host, port, *arguments):
    try:
        with socket.create_connection((host, int(port))) as link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            print(globals()[act](link, *arguments))
    except OSError as error:
        # Which of these a reset shows as depends on what the client was doing just then.
        lost = error.errno in (errno.ECONNRESET, errno.EPIPE, errno.ENOTCONN)
        print("reset" if lost else error.strerror)
        sys.exit(1)


main(*sys.argv[1:])
