#!/usr/bin/env python3
"""Asks at the terminal about each proposal in doubt, and reports the answers.

Usage: evaluator.py [URL]. A token is read from PRECEDENT_TOKEN.
It needs only Python's own library.
"""

import json
import os
import sys
import time
import uuid
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal, TypedDict
from urllib.error import HTTPError
from urllib.request import Request, urlopen

ATTEMPTS = 5
WORTH_RETRYING = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


class Feedback(TypedDict):
    id: str
    ref: str
    verdict: Literal["VERDICT_CONFIRM", "VERDICT_CORRECT", "VERDICT_REJECT"]
    solution: dict[str, str]


class CallError(Exception):
    """The service refused a call, or could not be reached."""


@dataclass(frozen=True)
class Service:
    url: str
    token: str | None

    def call(self, method: str, message: object) -> Any:
        """Tries again where that may help, which a report's id makes safe."""
        headers = {"content-type": "application/json"}
        if self.token:
            headers["authorization"] = f"Bearer {self.token}"
        body = json.dumps(message).encode()
        request = Request(f"{self.url.rstrip('/')}/v1/{method}", body, headers)
        for attempt in range(ATTEMPTS):
            time.sleep(2**attempt - 1)
            try:
                with urlopen(request, timeout=30) as response:
                    return json.load(response)
            except HTTPError as error:
                if error.code not in WORTH_RETRYING:
                    raise CallError(error.read().decode()) from error
            except OSError as error:
                print(f"{self.url}: {error}", file=sys.stderr)
        raise CallError(f"gave up on {method} after {ATTEMPTS} attempts")


def review(service: Service) -> None:
    diagnosis = service.call("describe", {})["diagnosis"]
    queue = service.call("list-reviews", {})
    for item in queue["reviews"][: queue["doubtful"]]:
        proposal = item["latest"]["proposal"]
        print(f"{proposal['asset']!r} is {proposal['status']}: {proposal['problem']}")
        found = input(f"What was the {diagnosis}? (Enter to skip) ").strip()
        if not found:
            continue
        feedback = Feedback(
            id=str(uuid.uuid4()),
            ref=proposal["ref"],
            verdict="VERDICT_CORRECT",
            solution={diagnosis: found},
        )
        receipt = service.call("submit-feedback", {"feedback": feedback})["receipt"]
        print(f"Learned as case {receipt['case_id']}.")


if __name__ == "__main__":
    url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:9464"
    try:
        review(Service(url, os.environ.get("PRECEDENT_TOKEN")))
    except CallError as error:
        sys.exit(str(error))
    except (EOFError, KeyboardInterrupt):
        print()
