"""Prints each message on a topic, and loses none when the connection, the broker or this program stops."""

import argparse
import asyncio
import json
import sys

from gql import Client, GraphQLRequest
from gql.transport.exceptions import TransportConnectionFailed
from gql.transport.websockets import WebsocketsTransport

MESSAGES = """
subscription ($topic: String!, $resumeKey: String!) {
  messages(topics: [$topic], resumeKey: $resumeKey) { id payload }
}
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("topic")
parser.add_argument("resume_key", help="a name for this subscriber, which no other uses")
parser.add_argument("--url", default="ws://127.0.0.1:4000/graphql")
parser.add_argument("--protocol", default="graphql-transport-ws", help='or the older "graphql-ws"')
args = parser.parse_args()


async def main():
    request = GraphQLRequest(MESSAGES, variable_values={"topic": args.topic, "resumeKey": args.resume_key})
    while True:
        # By default the websockets package closes the connection at a message of over 1 MiB.
        transport = WebsocketsTransport(args.url, subprotocols=[args.protocol], connect_args={"max_size": None})
        try:
            async with Client(transport=transport) as session:
                async for result in session.subscribe(request):
                    print(json.dumps(result["messages"]), flush=True)
            return
        except TransportConnectionFailed as error:
            print(f"Reconnecting: {error}", file=sys.stderr)
            await asyncio.sleep(0.2)


asyncio.run(main())
