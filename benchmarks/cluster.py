"""A Dask cluster and a web server in other processes of this machine, and a meter of traffic."""

import http.server
import multiprocessing
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any


@contextmanager
def _in_another_process(serve: Callable[[Any], None]) -> Iterator[str]:
    """`serve` sends its address down the pipe, and ends when it is answered."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=[theirs])
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        ours.send(None)
        process.join()


def _run_cluster(workers: int, pipe: Any) -> None:
    from distributed import LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as cluster:
        pipe.send(cluster.scheduler_address)
        pipe.recv()


def local_cluster(workers: int) -> Any:
    return _in_another_process(partial(_run_cluster, workers))


class _QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments: Any) -> None:
        pass


def _run_server(folder: str, pipe: Any) -> None:
    handler = partial(_QuietHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        pipe.send(f"http://127.0.0.1:{server.server_port}")
        pipe.recv()
        server.shutdown()


@contextmanager
def served_in_parts(path: Path, number: int) -> Iterator[list[str]]:
    """The URLs of so many parts of a text file, which are cut at the ends of lines."""
    with open(path, "rb") as file, tempfile.TemporaryDirectory() as folder:
        size = path.stat().st_size
        for part in range(1, number + 1):
            data = file.read(max(0, size * part // number - file.tell())) + file.readline()
            Path(folder, f"{part}.txt").write_bytes(data)
        with _in_another_process(partial(_run_server, folder)) as site:
            yield [f"{site}/{part}.txt" for part in range(1, number + 1)]


class Traffic:
    """Counts the bytes that pass through this process's sockets, by the two calls Dask uses."""

    def __enter__(self) -> "Traffic":
        self.received = self.sent = 0
        for call, total in (("recv_into", "received"), ("send", "sent")):
            setattr(socket.socket, call, self._counting(getattr(socket.socket, call), total))
        return self

    def _counting(self, call: Callable[..., int], total: str) -> Callable[..., int]:
        def counted(*arguments: Any) -> int:
            size = call(*arguments)
            setattr(self, total, getattr(self, total) + size)
            return size

        return counted

    def __exit__(self, *error: object) -> None:
        del socket.socket.recv_into, socket.socket.send  # those of its base class come back
