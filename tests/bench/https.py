"""https.py kept|new|events|download: prints what one request to forge.py takes, in milliseconds."""
import http.client
import ssl
import statistics
import sys
import time

TLS = ssl.create_default_context()


def connect():
    return http.client.HTTPSConnection("web.test", context=TLS)


def get(server, path):
    server.request("GET", path)
    answer = server.getresponse()
    if answer.status != 200:
        sys.exit(answer.read())
    return answer


def each(count, act):
    start = time.perf_counter()
    for _ in range(count):
        act()
    return (time.perf_counter() - start) * 1000 / count


def download():
    answer, room = get(kept, "/large?1024"), bytearray(1 << 20)
    while answer.readinto(room):
        pass


kept = connect()
get(kept, "/open").read()
print({
    "kept": lambda: each(200, lambda: get(kept, "/open").read()),
    "new": lambda: each(30, lambda: get(connect(), "/open").read()),
    "events": lambda: statistics.median((time.time_ns() - int(line[6:])) / 1e6
                                        for line in get(kept, "/ticks?100") if line.strip()),
    "download": lambda: each(1, download),
}[sys.argv[1]]())
