# SPDX-License-Identifier: GPL-2.0
# Alert rules for Prometheus. The first assumes that the job which scrapes ringd is named ringlb.
groups:
  - name: ringlb
    rules:
      - alert: RinglbUnreachable
        expr: up{job="ringlb"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gives no metrics: ringd is not running, or the module is not loaded"

      - alert: RinglbNoBackend
        expr: ringlb_service_usable_backends == 0 unless ringlb_service_health_ignored == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has no backend that takes new flows"

      - alert: RinglbEveryCheckFails
        expr: ringlb_service_health_ignored == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Every backend of {{ $labels.service }} fails its check, so the check is ignored"

      - alert: RinglbBackendDown
        expr: ringlb_backend_up == 0 unless ringlb_backend_draining == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.backend }} of {{ $labels.service }} fails its check; 'ringctl show' says why"

      - alert: RinglbHealthStale
        expr: ringlb_service_health_stale == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The check of {{ $labels.service }} is not being run; 'ringctl show' says why"

      - alert: RinglbFlowsNotForwarded
        expr: |
          sum without (backend, id) (rate(ringlb_backend_unsent_total[5m]))
            > 0.2 * sum without (backend, id) (rate(ringlb_backend_placed_total[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "New flows of {{ $labels.service }} do not leave the balancer; run 'ringctl doctor'"

      - alert: RinglbFlowsRefused
        expr: rate(ringlb_backend_refused_total[5m]) > 0.2 * rate(ringlb_backend_placed_total[5m])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.backend }} of {{ $labels.service }} refuses new flows"

      # A UDP backend that has never replied may not be meant to, as with syslog.
      - alert: RinglbFlowsUnanswered
        expr: |
          rate(ringlb_backend_unanswered_total[5m]) > 0.2 * rate(ringlb_backend_placed_total[5m])
            unless (ringlb_backend_reply_packets_total == 0
                    and on (job, instance, service) ringlb_service_info{protocol=~".*udp.*"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.backend }} of {{ $labels.service }} does not answer new flows; run 'ringctl doctor'"

      - alert: RinglbSlowHandshakes
        expr: histogram_quantile(0.9, rate(ringlb_backend_handshake_seconds_bucket[5m])) > 0.3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.backend }} of {{ $labels.service }} takes over 300 ms to answer one SYN in ten"

      - alert: RinglbTableNearlyFull
        expr: ringlb_table_entries > 0.9 * ringlb_max_flows
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The flow table of {{ $labels.instance }} is over 90% full; 'ringctl top' names the largest clients"

      - alert: RinglbOutOfRoom
        expr: |
          rate(ringlb_drop_table_full_total[2m]) + rate(ringlb_drop_service_full_total[2m])
            + rate(ringlb_drop_no_port_total[2m]) + rate(ringlb_drop_no_memory_total[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} drops new flows for lack of entries, source ports or memory; run 'ringctl doctor'"

      - alert: RinglbNoRoute
        expr: rate(ringlb_drop_no_route_total[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no route to a backend; run 'ringctl doctor'"

      - alert: RinglbPeerDown
        expr: ringlb_peer_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} shares no flows with {{ $labels.peer }}"

      # A rolling deploy makes hosts differ for a while.
      - alert: RinglbHostsDisagree
        expr: |
          count by (job, service, protocol, address) (
            count by (job, service, protocol, address, fingerprint) (ringlb_service_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The balancers map {{ $labels.service }} differently; compare 'ringctl fingerprint'"
