"""A test lab. Every lab sees each event on the channel "jobs", and the first to ack it runs it."""

import json
import sys

from api import call

JOBS = """query ($after: ID) {
  history(topics: ["ci.jobs"], lastMessageId: $after, unackedOnly: true, limit: 1, wait: "45s") {
    lastMessageId
    messages { id payload }
  }
}"""
CLAIM = "mutation ($id: ID!) { ackMessage(id: $id) { won message { ackedBy } } }"


def graphql(query, **variables):
    result = call("POST", "/graphql", {"query": query, "variables": variables})
    if "errors" in result:
        sys.exit(result["errors"][0]["message"])
    return result["data"]


position = "0"
while True:
    page = graphql(JOBS, after=position)["history"]
    position = page["lastMessageId"]
    for job in page["messages"]:
        claim = graphql(CLAIM, id=job["id"])["ackMessage"]
        outcome = "won:" if claim["won"] else f"lost to {claim['message']['ackedBy']}:"
        print(outcome, json.dumps(job["payload"]["data"]), flush=True)
