"""A loopback relay in front of a broker, through which a test decides how a login ends."""

import contextlib
import socket
import struct
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer

SASL_HANDSHAKE, SASL_AUTHENTICATE = 17, 36


def read_frame(connection):
    """One request or response with its length, or nothing once the other side has closed."""
    frame = b""
    while len(frame) < (size := 4 + int.from_bytes(frame[:4]) * (len(frame) >= 4)):
        if not (piece := connection.recv(size - len(frame))):
            return b""
        frame += piece
    return frame


def api_key(request):
    return int.from_bytes(request[4:6])


@contextlib.contextmanager
def relay(port, intercept, tls=None):
    """Yields the relay's own port. `intercept(client, request, forward)` sees each request, and
    returns the response to send, or nothing to end the connection."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                broker = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                client = tls.wrap_socket(self.request, server_side=True) if tls else self.request
                stack.enter_context(client)

                def forward(request):
                    broker.sendall(request)
                    return read_frame(broker)

                while (request := read_frame(client)) and (
                    response := intercept(client, request, forward)
                ):
                    client.sendall(response)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def answer_and_stay(client, answer):
    client.sendall(answer)
    client.recv(1)


def answer_and_close(client, answer):
    """The kernel holds the answer back, and sends it in the same packet as the close."""
    client.sendall(answer, getattr(socket, "MSG_MORE", 0))
    client.shutdown(socket.SHUT_WR)


def close_unanswered(client, answer):
    client.shutdown(socket.SHUT_WR)


def reset_unanswered(client, answer):
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
