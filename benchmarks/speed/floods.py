"""The API's memory, and its other callers, while many connections send large bodies at once."""

import gzip
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse
from statistics import median

import httpx
import orjson

from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, wagwalsh

CONNECTIONS = 200
LARGE_BYTES = 8 * 1024**2 - 1000
SMALL_BYTES = 1024**2 - 1000
PREDICT = "/v1/models/wagged_slp/predict"
ROW = orjson.dumps(TABLE.row(0, named=True))
QUIET_SECONDS = 4


def rows(row, size, options=b""):
    return b'{%s"rows":[%s]}' % (options, b",".join([row] * (size // (len(row) + 1))))


def floods():
    """Each has a path, more headers and a body."""
    large = rows(ROW, LARGE_BYTES)
    return {
        "8 MB of rows": (PREDICT, "", large),
        "The same, gzipped": (PREDICT, "Content-Encoding: gzip\r\n", gzip.compress(large)),
        "8 MB of rows that lack columns": (
            PREDICT,
            "",
            rows(b'{"a":[%s1.5]}' % (b"1.5," * 20), LARGE_BYTES),
        ),
        "1 MB of rows, with `members`": (
            PREDICT,
            "",
            rows(ROW, SMALL_BYTES, b'"include":["members"],'),
        ),
        "1 MB of empty objects, as a job": ("/v1/jobs", "", rows(b"{}", SMALL_BYTES)),
    }


def measure(folder, _options):
    print_table(
        f"{CONNECTIONS} connections at once",
        [
            "Each sends",
            "Statuses",
            "Seconds",
            "MB before, at most and after",
            "One row: median, worst",
        ],
        [[name, *flood(folder, *request)] for name, request in floods().items()],
    )


def flood(folder, path, headers, body):
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n{headers}\r\n"
    )
    with wagwalsh(folder, "--no-worker") as ours, ExitStack() as stack:
        ours.publish("wagged_slp")
        one_row, url = ours.one_row("wagged_slp"), httpx.URL(ours.server.url)
        one_row.send()

        def post(connection):
            """Reads no more of the reply than its status."""
            connection.sendall(head.encode())
            connection.sendall(body)
            with HTTPResponse(connection) as reply:
                reply.begin()
                return reply.status

        memory, waits, started = [ours.server.megabytes()], [], time.perf_counter()
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            posts = [
                pool.submit(
                    post, stack.enter_context(socket.create_connection((url.host, url.port)))
                )
                for _ in range(CONNECTIONS)
            ]
            while not all(each.done() for each in posts):
                reply = ours.client.post(one_row.path, content=one_row.body).raise_for_status()
                waits.append(1000 * reply.elapsed.total_seconds())
                memory.append(ours.server.megabytes())
                time.sleep(0.02)
        seconds = time.perf_counter() - started
        stack.close()
        time.sleep(QUIET_SECONDS)
        statuses = Counter(each.result() for each in posts)
        return [
            ", ".join(f"{count} of {status}" for status, count in sorted(statuses.items())),
            f"{seconds:.0f}",
            f"{memory[0]:.0f}, {max(memory):.0f}, {ours.server.megabytes():.0f}",
            f"{median(waits):.0f} ms, {max(waits):.0f} ms",
        ]
