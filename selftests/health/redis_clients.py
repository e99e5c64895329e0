# SPDX-License-Identifier: GPL-2.0
"""Clients of the Redis at ADDRESS, in turn and without end.

Three keep their connections for as long as they can, and one connects afresh each
time. Prints the address of the server behind every answer.
"""
import re
import socket
import sys
import time

HOLDERS = 3
connections = {}

while True:
    for client in range(HOLDERS + 1):
        try:
            link = connections.pop(client, None) or socket.create_connection((sys.argv[1], 6379))
            link.sendall(b"CLIENT INFO\r\n")
            server = re.search(rb"laddr=([0-9.]+)", link.recv(4096))
        except OSError:
            continue
        if server:
            print(server[1].decode(), flush=True)
        if server and client < HOLDERS:
            connections[client] = link
    time.sleep(0.1)
