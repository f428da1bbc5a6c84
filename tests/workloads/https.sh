#!/bin/sh
# Python http.server over TLS on loopback, fetched by urllib and curl.
. workloads/prelude.sh
needs python3 openssl curl
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout k -out c -subj /CN=localhost -addext subjectAltName=DNS:localhost -days 1 2>e || { cat e >&2; exit 1; }
echo hello >f
python3 - <<'X'
import http.server as h, ssl, subprocess, threading, urllib.request as u
class H(h.SimpleHTTPRequestHandler):
    def log_message(self, *a): pass
s = h.ThreadingHTTPServer(("127.0.0.1", 0), H)
x = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); x.load_cert_chain("c", "k")
s.socket = x.wrap_socket(s.socket, server_side=True)
threading.Thread(target=s.serve_forever, daemon=True).start()
url = "https://localhost:%d/f" % s.server_port
o = u.build_opener(u.ProxyHandler({}), u.HTTPSHandler(context=ssl.create_default_context(cafile="c")))
assert o.open(url, timeout=20).read() == b"hello\n"
assert subprocess.check_output(["curl", "-sS", "-m20", "--noproxy", "*", "--cacert", "c", url]) == b"hello\n"
X
