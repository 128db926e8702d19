"""A TCP relay on loopback, whose connections can be cut."""

import contextlib
import socket
import threading


class Relay:
    """Passes connections on to `address`. A request that holds the bytes in `loses_replies_to` still
    arrives, but its connection is cut before the reply."""

    def __init__(self, address):
        host, port = address.split(":")
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = set()
        self._doomed = set()
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.is_down = False
        self.loses_replies_to = None
        self.lost_replies = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for end in list(self._sockets):
            hang_up(end)

    def close(self):
        hang_up(self._listener)
        self.cut()

    def _accept(self):
        with self._listener, contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._connect, args=[self._listener.accept()[0]], daemon=True).start()

    def _connect(self, client):
        with client, contextlib.suppress(OSError):
            if self.is_down:
                return
            with socket.create_connection(self._target) as server:
                self._sockets.add(client)
                replies = threading.Thread(target=self._pass, args=[server, client], daemon=True)
                replies.start()
                self._pass(client, server)
                replies.join()
                self._sockets.remove(client)

    def _pass(self, source, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                if source in self._doomed and not data.startswith(b"HTTP/1.1 100"):
                    self.lost_replies += 1
                    break
                if (marker := self.loses_replies_to) and marker in data:
                    self._doomed.add(sink)
                sink.sendall(data)
        hang_up(source)
        hang_up(sink)


def hang_up(end):
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
