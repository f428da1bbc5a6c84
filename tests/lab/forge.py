"""The far host with servers that want a credential: an API that tells what it got, and a git forge.

Each request is a line of JSON in /run/far/requests. The accepted value is in /run/far/token.
"""

import base64
import hashlib
import json
import os
import socket
import subprocess
import time
import urllib.parse

import far

MEGABYTE = b"0123456789abcde\n" * 65536


class Forge(far.Files):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.serve
        raise AttributeError(name)

    def pieces(self):
        if "chunked" in self.headers.get("Transfer-Encoding", ""):
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size + 2)[:-2]
            while self.rfile.readline().strip():
                pass
        left = int(self.headers.get("Content-Length", 0))
        while left and (piece := self.rfile.read(min(left, 65536))):
            left -= len(piece)
            yield piece

    def answer(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self._headers_buffer += [b"\r\n", b"" if self.command == "HEAD" else body]
        self.flush_headers()

    def stream(self, pieces, trailers=b"", kind="text/event-stream"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n" + trailers + b"\r\n")

    def given(self):
        scheme, _, value = self.headers.get("Authorization", "").partition(" ")
        return base64.b64decode(value).decode().partition(":")[2] if scheme == "Basic" else value

    def serve(self):
        url = urllib.parse.urlsplit(self.path)
        self.seen = {"method": self.command, "target": self.path, "headers": [f"{n.lower()}: {v}" for n, v in self.headers.items()]}
        far.note("requests", json.dumps(self.seen))
        route = getattr(self, "at_" + url.path.split("/")[1], self.at_git if ".git/" in url.path else self.at_other)
        with open(f"{far.STATE}/token") as token:
            is_known = self.given() == token.read().strip()
        if is_known or route in (self.at_open, self.at_large, self.at_count, self.at_ticks):
            return route(url)
        sum(map(len, self.pieces()))
        self.answer(401, b"who are you\n", WWW_Authenticate='Basic realm="far"')

    do_GET = do_HEAD = serve

    def at_other(self, _):
        sum(map(len, self.pieces()))
        self.answer(200, b"welcome\n")

    def at_open(self, url):
        self.at_other(url)

    def at_echo(self, _):
        said = self.headers["Authorization"]
        body = "\n".join(self.seen["headers"]).encode() + b"\n" + b"".join(self.pieces())
        self.answer(200, body, X_Echo=said, Set_Cookie="session=1")

    def at_trickle(self, _):
        said = self.headers["Authorization"].encode()
        self.stream((bytes([letter]) for letter in said + b"\n"), b"X-Echo: " + said + b"\r\n")

    def at_redirect(self, url):
        self.answer(302, Location=url.query)

    def at_large(self, url):
        self.stream((MEGABYTE for _ in range(int(url.query))), kind="application/octet-stream")

    def at_count(self, _):
        digest = hashlib.md5()
        for piece in self.pieces():
            digest.update(piece)
        self.answer(200, digest.hexdigest().encode() + b"\n")

    def at_events(self, _):
        """The second comes only once the test has seen the first."""

        def events():
            yield b"data: first\n\n"
            while not os.path.exists(f"{far.STATE}/go"):
                time.sleep(0.02)
            yield b"data: second\n\n"

        self.stream(events())

    def at_ticks(self, url):
        self.stream(time.sleep(0.002) or b"data: %d\n\n" % time.time_ns() for _ in range(int(url.query)))

    def at_duplex(self, _):
        self.stream(piece.upper() for piece in self.pieces())

    def at_raw(self, url):
        self.wfile.write(urllib.parse.unquote_to_bytes(url.query))
        self.close_connection = True

    def at_socket(self, _):
        """A WebSocket that sends back each short message, and then the request's credential."""
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n" % accept)
        self.close_connection = True
        while (head := self.rfile.read(6)) and head[0] != 0x88:
            text = bytes(byte ^ head[2 + i % 4] for i, byte in enumerate(self.rfile.read(head[1] & 127)))
            text += b" " + self.given().encode()
            self.wfile.write(bytes([0x81, len(text)]) + text)
        self.wfile.write(b"\x88\x02\x03\xe8")
        self.connection.shutdown(socket.SHUT_RDWR)

    def at_user(self, _):
        self.answer(200, {"login": "octo-bot"}, Content_Type="application/json")

    def at_graphql(self, _):
        far.note("graphql", b"".join(self.pieces()).decode())
        self.answer(200, {"data": {"viewer": {"login": "octo-bot"}}}, Content_Type="application/json")

    def at_git(self, url):
        variables = {"GIT_PROJECT_ROOT": f"{far.STATE}/git", "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "bot", "PATH": os.defpath}
        variables |= {"REQUEST_METHOD": self.command, "PATH_INFO": url.path, "QUERY_STRING": url.query}
        for name, header in ("CONTENT_TYPE", "Content-Type"), ("HTTP_CONTENT_ENCODING", "Content-Encoding"), ("GIT_PROTOCOL", "Git-Protocol"):
            variables[name] = self.headers.get(header, "")
        said = subprocess.run(["git", "http-backend"], input=b"".join(self.pieces()), env=variables, stdout=subprocess.PIPE).stdout
        head, _, body = said.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        self.answer(int(headers.pop("Status", "200").split()[0]), body, **headers)


if __name__ == "__main__":
    far.note("token", "none yet")
    far.main(Forge)
