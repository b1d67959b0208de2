"""Prints the data of each event on a channel. Usage: listen.py CHANNEL SUBSCRIBER_ID"""

import json
import sys
import time
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote

from api import call


def events(channel, subscriber_id):
    path = f"/subscribe/{quote(channel)}?promisc=true&subscriber_id={quote(subscriber_id)}"
    last_id = None
    while True:
        try:
            subscription = call("POST", path)
            print("Subscribed", file=sys.stderr)
            while True:
                event = json.loads(call("GET", f"/listen/{subscription['id']}")["data"])
                if event["data"] != "BEEP" and event["id"] != last_id:
                    last_id = event["id"]
                    yield event
        except (OSError, HTTPException) as error:
            if isinstance(error, HTTPError) and error.code < 500 and "/subscribe/" in error.url:
                sys.exit(json.load(error)["detail"])
            # To listen again would ack an event that may never have arrived. Subscribing again gets it back.
            print(f"Subscribing again: {error}", file=sys.stderr)
            time.sleep(0.5)


if len(sys.argv) != 3:
    sys.exit(__doc__)
for event in events(*sys.argv[1:]):
    print(json.dumps(event["data"]), flush=True)
