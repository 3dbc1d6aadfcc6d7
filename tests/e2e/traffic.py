"""A client that keeps asking while a test replaces pods."""

import threading
from collections import Counter
from contextlib import contextmanager

import urllib3


@contextmanager
def steady_requests(traefik, host, path="/"):
    """Counts the answers, by status or by error."""
    answers = Counter()
    stop = threading.Event()

    def ask():
        while not stop.wait(0.03):
            try:
                answers[traefik.request(host, path).status] += 1
            except urllib3.exceptions.HTTPError as error:
                answers[repr(error)] += 1

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield answers
    finally:
        stop.set()
        thread.join()
