# SPDX-License-Identifier: GPL-2.0
"""The kernel's YNL client, kept alive because Python is slow to start in a guest.

ynl_client.py YNL-DIRECTORY SPEC

Reads 'OPERATION [JSON]' or 'events' a line, and answers 'ok JSON' or 'error TEXT'.
"""

import json
import sys

import yaml

sys.path.insert(0, sys.argv[1])
from lib import NlError, YnlFamily

# YNL's own choice, the parser written in Python, takes seconds under emulation.
yaml.safe_load = lambda stream: yaml.load(stream, yaml.CSafeLoader)

# 'make lint' holds the spec against the schema.
family = YnlFamily(sys.argv[2], schema="")
# Events need a socket of their own: YNL cannot take one in the midst of a request.
listener = YnlFamily(sys.argv[2], schema="")
listener.ntf_subscribe("events")


def answer(name, attributes="{}"):
    if name == "events":
        listener.check_ntf()
        events, listener.async_msg_queue = listener.async_msg_queue, []
        return [event["msg"] for event in events]
    send = family.dump if "dump" in family.ops[name] else family.do
    return send(name, json.loads(attributes))


for line in sys.stdin:
    try:
        print("ok", json.dumps(answer(*line.split(maxsplit=1)), default=bytes.decode), flush=True)
    except NlError as error:
        print("error", *str(error).split(), flush=True)
