"""grpc_echo.py serve | call METHOD WORD...: a gRPC service of plain bytes, and its client."""

import concurrent.futures
import queue
import sys
from pathlib import Path

import grpc

PLACE = "web.test:50051"


def chat(words, context):
    if dict(context.invocation_metadata()).get("authorization") != "Bearer " + Path("/run/far/token").read_text().strip():
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "who are you")
    context.set_trailing_metadata([("farewell", "bye")])
    yield from (word.upper() for word in words)


def serve():
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(4))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Echo", {"Chat": grpc.stream_stream_rpc_method_handler(chat)})])
    keys = [(Path("/run/far/key.pem").read_bytes(), Path("/run/far/cert.pem").read_bytes())]
    server.add_secure_port("0.0.0.0:50051", grpc.ssl_server_credentials(keys))
    server.start()
    server.wait_for_termination()


def call(method, *words):
    """Each word is sent only once the one before has been answered."""
    outgoing = queue.Queue()
    answers = grpc.secure_channel(PLACE, grpc.ssl_channel_credentials()).stream_stream(method)(iter(outgoing.get, None), timeout=20)
    try:
        for word in words:
            outgoing.put(word.encode())
            print(next(answers).decode(), end=" ")
        outgoing.put(None)
        print(*answers, dict(answers.trailing_metadata())["farewell"])
    except grpc.RpcError as error:
        outgoing.put(None)
        sys.exit(f"{error.code().name} {error.details()}")


{"serve": serve, "call": call}[sys.argv[1]](*sys.argv[2:])
