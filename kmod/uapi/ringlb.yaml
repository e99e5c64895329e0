# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note
---
name: ringlb
protocol: genetlink-legacy
uapi-header: linux/ringlb.h
version: 4
kernel-policy: per-op
doc: |
  TCP, UDP and SCTP load balancing by consistent hashing. The UAPI header has the
  rules and the defaults. Integers are in host byte order, ports included. An
  address is 4 or 16 bytes, and times are in milliseconds.

definitions:
  - name: hash
    type: enum
    entries: [flow, source]
  - name: snat
    type: enum
    entries: ["off", hairpin, masquerade, range]
  - name: mode
    type: enum
    entries: [nat, dr, ipip, gue]
  - name: adopt
    type: enum
    entries: [hash, probe, "off", pass]
  - name: fastpath
    type: enum
    entries: ["off", "on", auto]
  - name: obstacle
    type: enum
    entries: [none, firewall, conntrack, ipsec, rule]
  - name: all-down
    type: enum
    entries: [ignore, refuse, backup]
  - name: on-down
    type: enum
    entries: [keep, reset]
  - name: checker
    type: enum
    entries: [none, daemon, external]
  - name: state
    type: enum
    entries: [active, draining]
  - name: health
    type: enum
    entries: [up, down, checking]
  - name: flow-state
    type: enum
    name-prefix: ringlb-flow-
    entries: [unanswered, answered, established, closing, closed, tie]
  - name: failure
    type: enum
    entries: [none, refused, unanswered, unsent]
  - name: select
    type: enum
    entries: [shown, records, shared]
  - name: sharing
    type: enum
    entries: ["off", exceptions, all]
  - name: outcome
    type: enum
    entries: [entered, known, no-service, no-backend, no-room, clash, expired]
  - name: verdict
    type: enum
    entries: [takes, draining, down, warming, full, checking, standby]
  - name: event
    type: enum
    entries: [service-added, service-changed, service-deleted, backend-added,
              backend-changed, backend-deleted, backend-health, backend-drained,
              limits]
  - name: counters
    type: struct
    doc: By enum ringlb_counter. Later releases may add to the end.
    members:
      - {name: placed, type: u64}
      - {name: adopted, type: u64}
      - {name: learned, type: u64}
      - {name: probed, type: u64}
      - {name: expired, type: u64}
      - {name: remapped, type: u64}
      - {name: stateless, type: u64}
      - {name: fastpath, type: u64}
      - {name: icmp, type: u64}
      - {name: refusals, type: u64}
      - {name: refusals-limited, type: u64}
      - {name: evict-unanswered, type: u64}
      - {name: evict-answered, type: u64}
      - {name: evict-active, type: u64}
      - {name: drop-no-backend, type: u64}
      - {name: drop-backend-gone, type: u64}
      - {name: drop-late-reply, type: u64}
      - {name: drop-table-full, type: u64}
      - {name: drop-no-port, type: u64}
      - {name: drop-no-memory, type: u64}
      - {name: drop-no-route, type: u64}
      - {name: drop-not-adopted, type: u64}
      - {name: drop-malformed, type: u64}
      - {name: drop-too-big, type: u64}
      - {name: drop-ttl, type: u64}
      - {name: drop-probe-limit, type: u64}
      - {name: drop-probe-answer, type: u64}
      - {name: drop-redirect, type: u64}
      - {name: evict-idle, type: u64}
      - {name: drop-service-full, type: u64}
      - {name: drop-source, type: u64}
      - {name: drop-ipsec, type: u64}
      - {name: retried, type: u64}
      - {name: drop-refusal, type: u64}
      - {name: restored, type: u64}
      - {name: evict-hint, type: u64}
      - {name: xdp, type: u64}

attribute-sets:
  - name: ringlb
    name-prefix: ringlb-a-
    attributes:
      - {name: generation, type: u32}
      - {name: name, type: string, checks: {max-len: 63}}
      - {name: service, type: nest, nested-attributes: service}
      - {name: backend, type: nest, nested-attributes: backend, multi-attr: true}
      - {name: limits, type: nest, nested-attributes: limits}
      - {name: staged, type: u32}
      - {name: dry-run, type: flag}
      - {name: client-addr, type: binary, display-hint: ipv6}
      - {name: client-port, type: u16}
      - {name: virtual-port, type: u16}
      - {name: info, type: nest, nested-attributes: info}
      - {name: flow, type: nest, nested-attributes: flow, multi-attr: true}
      - {name: lookup, type: nest, nested-attributes: lookup}
      - {name: event, type: u8, enum: event}
      - {name: since, type: u32}
      - {name: replace, type: flag}
      - {name: select, type: u8, enum: select}
      - {name: outcomes, type: binary}
      - {name: sharing, type: u8, enum: sharing}
      - {name: checks-at-once, type: flag}
      - {name: partial, type: flag}
      - {name: pad, type: pad}
      - {name: share, type: u64}
      - {name: protocol, type: u8}
      - {name: filter, type: nest, nested-attributes: filter}
      - {name: ended, type: u32}
      - {name: clients, type: nest, nested-attributes: tally, multi-attr: true}
      - {name: at-least, type: flag}
      - {name: most, type: u32}
      - {name: virtual-addr, type: binary, display-hint: ipv6}
      - {name: tie, type: nest, nested-attributes: flow}

  - name: limits
    name-prefix: ringlb-a-limits-
    attributes:
      - {name: pad, type: pad}
      - {name: flows, type: u32, checks: {max: 268435456}}
      - {name: ring-memory, type: u64}

  - name: info
    name-prefix: ringlb-a-info-
    attributes:
      - {name: pad, type: pad}
      - {name: max-flows, type: u32}
      - {name: max-ring-memory, type: u64}
      - {name: entries, type: u32}
      - {name: ring-memory, type: u64}
      - {name: health-age, type: u64}
      - {name: counters, type: binary, struct: counters}
      - {name: shared, type: u32}
      - {name: hints, type: u32}
      - {name: drop-ages, type: binary, sub-type: u32}

  - name: service
    name-prefix: ringlb-a-service-
    attributes:
      - {name: pad, type: pad}
      - {name: name, type: string, checks: {max-len: 63}}
      - {name: protocol, type: u8}
      - {name: addr, type: binary, display-hint: ipv6}
      - {name: port, type: u16, checks: {min: 1}}
      - {name: port-end, type: u16, checks: {min: 1}}
      - {name: vnodes, type: u32, checks: {min: 1, max: 16777216}}
      - {name: seed, type: u32}
      - {name: hash, type: u8, enum: hash}
      - {name: fastpath, type: u8, checks: {max: 1}}
      - {name: idle-timeout, type: u32, checks: {min: 1, max: 604800000}}
      - {name: snat, type: u8, enum: snat}
      - {name: snat-first, type: binary, display-hint: ipv6}
      - {name: snat-last, type: binary, display-hint: ipv6}
      - {name: mark, type: u32}
      - {name: bound, type: u32, checks: {max: 100000}}
      - {name: slow-start, type: u32, checks: {max: 604800000}}
      - {name: mode, type: u8, enum: mode}
      - {name: gue-port, type: u16, checks: {min: 1}}
      - {name: adopt, type: u8, enum: adopt}
      - {name: exclusive, type: u8, checks: {max: 1}}
      - {name: check, type: binary, checks: {max-len: 2048}}
      - {name: flows, type: u32}
      - {name: overflows, type: u64}
      - {name: health-ignored, type: flag}
      - {name: generation, type: u32}
      - {name: max-flows, type: u32, checks: {max: 268435456}}
      - {name: shares-all, type: flag}
      - {name: fastpath-mode, type: u8, enum: fastpath}
      - {name: adopt-mode, type: u8, enum: adopt}
      - {name: all-down, type: u8, enum: all-down}
      - {name: on-down, type: u8, enum: on-down}
      - {name: retry, type: u8, checks: {max: 1}}
      - {name: group, type: string, checks: {max-len: 63}}
      - {name: check-more, type: binary, checks: {max-len: 2048}}
      - {name: checker, type: u8, enum: checker}
      - {name: leaving, type: flag}
      - {name: on-backups, type: flag}
      - {name: on-checking, type: flag}
      - {name: obstacle, type: u8, enum: obstacle}
      - {name: persist, type: u32, checks: {max: 604800000}}
      - {name: host-bits, type: u16}
      - {name: one-packet, type: u8, checks: {max: 1}}
      - {name: protocols, type: binary, doc: A byte for each.}
      - {name: ports, type: binary, doc: A first and a last u16 for each range.}
      - {name: prefix-len, type: u8}
      - {name: fwmark, type: u32}

  - name: backend
    name-prefix: ringlb-a-backend-
    attributes:
      - {name: pad, type: pad}
      - {name: addr, type: binary, display-hint: ipv6}
      - {name: port, type: u16}
      - {name: id, type: string, checks: {max-len: 63}}
      - {name: weight, type: u16}
      - {name: state, type: u8, enum: state}
      - {name: deadline, type: u32, checks: {max: 604800000}}
      - {name: health, type: u8, enum: health}
      - {name: warmth, type: u32}
      - {name: flows, type: u32}
      - {name: placed, type: u64}
      - {name: packets, type: u64}
      - {name: bytes, type: u64}
      - {name: reply-packets, type: u64}
      - {name: reply-bytes, type: u64}
      - {name: retried, type: u64}
      - {name: backup, type: flag}
      - {name: leaving, type: flag}
      - {name: epoch, type: u32}
      - {name: reason, type: string, checks: {max-len: 127}}
      - {name: deleted, type: flag}
      - {name: refused, type: u64}
      - {name: unanswered, type: u64}
      - {name: unsent, type: u64}
      - {name: handshake-time, type: u64}
      - {name: handshakes, type: binary, sub-type: u64}
      - {name: failure, type: u8, enum: failure}
      - {name: failure-age, type: u32}
      - {name: failure-protocol, type: u8}
      - {name: failure-ifindex, type: u32}
      - {name: max-flows, type: u32}
      - {name: ties, type: u32}

  - name: flow
    name-prefix: ringlb-a-flow-
    attributes:
      - {name: service, type: string}
      - {name: protocol, type: u8}
      - {name: client-addr, type: binary, display-hint: ipv6}
      - {name: client-port, type: u16}
      - {name: virtual-addr, type: binary, display-hint: ipv6}
      - {name: virtual-port, type: u16}
      - {name: backend-addr, type: binary, display-hint: ipv6}
      - {name: backend-port, type: u16}
      - {name: source-addr, type: binary, display-hint: ipv6}
      - {name: source-port, type: u16}
      - {name: state, type: u8, enum: flow-state}
      - {name: idle, type: u32}
      - {name: expires, type: u32}
      - {name: fast, type: flag}
      - {name: hint, type: flag}
      - {name: ended, type: flag}
      - {name: fwmark, type: u32}
      - {name: host-bits, type: u8}

  - name: filter
    name-prefix: ringlb-a-filter-
    attributes:
      - {name: client-addr, type: binary, display-hint: ipv6}
      - {name: client-prefix, type: u8}
      - {name: client-port, type: u16}
      - {name: backend-addr, type: binary, display-hint: ipv6}
      - {name: backend-port, type: u16}
      - {name: state, type: u8, enum: flow-state}

  - name: tally
    name-prefix: ringlb-a-tally-
    attributes:
      - {name: addr, type: binary, display-hint: ipv6}
      - {name: flows, type: u32}

  - name: lookup
    name-prefix: ringlb-a-lookup-
    attributes:
      - {name: point, type: u32}
      - {name: chosen, type: nest, nested-attributes: choice}
      - {name: before, type: nest, nested-attributes: choice}
      - {name: preference, type: nest, nested-attributes: choice, multi-attr: true}

  - name: choice
    name-prefix: ringlb-a-choice-
    attributes:
      - {name: addr, type: binary, display-hint: ipv6}
      - {name: port, type: u16}
      - {name: id, type: string}
      - {name: position, type: u32}
      - {name: verdict, type: u8, enum: verdict}

operations:
  name-prefix: ringlb-cmd-
  list:
    - name: get-info
      doc: Get the limits and the counters.
      attribute-set: ringlb
      do:
        request:
          attributes: []
        reply:
          attributes: [generation, limits, info]

    - name: get-services
      doc: List services. One with many backends takes several messages.
      attribute-set: ringlb
      dump:
        request:
          attributes: [name]
        reply:
          attributes: [generation, service, backend]

    - name: get-flows
      doc: List the flow table.
      attribute-set: ringlb
      flags: [admin-perm]
      dump:
        request:
          attributes: [name, select, filter, most]
        reply:
          attributes: [flow]

    - name: lookup
      doc: Place a flow as a packet would, changing nothing.
      attribute-set: ringlb
      do:
        request:
          attributes: [name, client-addr, client-port, virtual-port, virtual-addr, protocol]
        reply:
          attributes: [lookup, flow]

    - name: begin
      doc: Start an empty change on this socket.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: []

    - name: put-service
      doc: Stage a service as it shall be.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [service, backend, partial]

    - name: put-backends
      doc: Add backends to the service that was put last.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [backend]

    - name: del-service
      doc: Stage a deletion.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [name]

    - name: commit
      doc: Publish the change. staged counts the put and del messages.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [generation, limits, staged, dry-run, since, replace]

    - name: set-health
      doc: Set the health of backends.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [name, backend, checks-at-once]

    - name: pin
      doc: Send a client's next connection to one backend.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [name, backend, client-addr, client-port, virtual-port, virtual-addr, protocol]

    - name: event
      doc: A change, a change of health or a finished drain.
      attribute-set: ringlb
      mcgrp: events
      event:
        attributes: [event, generation, service, backend]

    - name: get-changes
      doc: List what has changed since a generation. Changes do not interrupt it.
      attribute-set: ringlb
      dump:
        request:
          attributes: [since, name]
        reply:
          attributes: [generation, name, service, backend, limits, info]

    - name: put-flows
      doc: Enter records into the flow table.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [flow]
        reply:
          attributes: [outcomes]
    - name: set-sharing
      doc: Choose which flows the news tell of.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [name, sharing]
    - name: get-news
      doc: Take the flows that have become shared, or no longer are.
      attribute-set: ringlb
      flags: [admin-perm]
      dump:
        request:
          attributes: []
        reply:
          attributes: [flow]
    - name: get-share
      doc: Get how many points of the ring a backend would own.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [name, backend]
        reply:
          attributes: [share]
    - name: flush
      doc: Cut the flows of a service that match.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [name, filter, dry-run]
        reply:
          attributes: [ended]
    - name: get-clients
      doc: Get the clients that have the most open flows.
      attribute-set: ringlb
      flags: [admin-perm]
      do:
        request:
          attributes: [name, filter]
        reply:
          attributes: [clients, at-least]

mcast-groups:
  list:
    - name: events
