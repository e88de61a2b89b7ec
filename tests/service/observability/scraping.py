"""Reading a server's metrics and log as a monitoring system would."""

import json

from prometheus_client.parser import text_string_to_metric_families

from tests.service.harness import wait_until


def scrape(client):
    """A function from a metric's name and some labels to the sum of the matching series."""
    page = client.get("/metrics").raise_for_status().text
    samples = [
        sample for family in text_string_to_metric_families(page) for sample in family.samples
    ]

    def total(name, **labels):
        return sum(
            sample.value
            for sample in samples
            if sample.name == f"wagwalsh_{name}" and labels.items() <= sample.labels.items()
        )

    return total


def log_lines(server):
    return [json.loads(line) for line in server.log.split("\n")[:-1]]


def logged_request(server, reply):
    """The access line of a request, which is written after its reply."""
    wanted = {"message": "request", "request_id": reply.headers["x-request-id"]}.items()
    return wait_until(lambda: [line for line in log_lines(server) if wanted <= line.items()])[0]
