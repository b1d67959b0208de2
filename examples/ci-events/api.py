"""One JSON request to the server named by CI_URL, as the user of CI_TOKEN."""

import json
import os
import sys
import urllib.request
from urllib.error import HTTPError

URL = os.environ.get("CI_URL", "http://127.0.0.1:8001")
TOKEN = os.environ.get("CI_TOKEN", "none")
# Longer than the server's 45 seconds of quiet, so that only a dead link times out.
TIMEOUT_SECONDS = 60


def call(method, path, body=None):
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(URL + path, data, headers, method=method)
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return json.load(response)
    except HTTPError as error:
        if error.code == 401:
            sys.exit("Set CI_TOKEN to a token from users.json.")
        raise
