"""A test lab. Every lab sees each event on the channel "jobs", and the first to ack it runs it."""

import json
import sys
import time
from http.client import HTTPException
from urllib.error import HTTPError

from api import call

JOBS = """query ($after: ID) {
  history(topics: ["ci.jobs"], lastMessageId: $after, unackedOnly: true, limit: 1, wait: "45s") {
    lastMessageId
    messages { id payload }
  }
}"""
ACK = "mutation ($id: ID!) { ackMessage(id: $id) { message { ackedBy } } }"


def call_until_answered(method, path, body=None):
    while True:
        try:
            return call(method, path, body)
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code < 500:
                sys.exit(f"{path}: {error}")
            print(f"Trying again: {error}", file=sys.stderr)
            time.sleep(0.5)


def graphql(query, **variables):
    while True:
        result = call_until_answered("POST", "/graphql", {"query": query, "variables": variables})
        if "errors" not in result:
            return result["data"]
        error = result["errors"][0]
        if error.get("extensions", {}).get("code") != "UNAVAILABLE":
            sys.exit(error["message"])
        print(f"Trying again: {error['message']}", file=sys.stderr)
        time.sleep(0.5)


me = call_until_answered("GET", "/whoami")["user"]
position = "0"
while True:
    page = graphql(JOBS, after=position)["history"]
    position = page["lastMessageId"]
    for job in page["messages"]:
        # Not `won`: if the winning ack's answer is lost, its repeat gets false, and then no lab would run the job.
        winner = graphql(ACK, id=job["id"])["ackMessage"]["message"]["ackedBy"]
        outcome = "won:" if winner == me else f"lost to {winner}:"
        print(outcome, json.dumps(job["payload"]["data"]), flush=True)
