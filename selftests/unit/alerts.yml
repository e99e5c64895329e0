# SPDX-License-Identifier: GPL-2.0
# For 'promtool test rules'. Each alert has a series that fires it and one that comes close.
rule_files: [../../userspace/dist/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="ringlb",instance="gone"}', values: 0x20}
      - {series: 'up{job="ringlb",instance="reloaded"}', values: 1x18 0 0}
      - {series: 'up{job="other",instance="gone"}', values: 0x20}

      - {series: 'ringlb_service_usable_backends{service="empty"}', values: 0x20}
      - {series: 'ringlb_service_usable_backends{service="failing"}', values: 0x20}
      - {series: 'ringlb_service_usable_backends{service="web"}', values: 1x20}
      - {series: 'ringlb_service_health_ignored{service="empty"}', values: 0x20}
      - {series: 'ringlb_service_health_ignored{service="failing"}', values: 1x20}
      - {series: 'ringlb_service_health_stale{service="web"}', values: 1x20}
      - {series: 'ringlb_service_health_stale{service="empty"}', values: 0x20}

      - {series: 'ringlb_backend_up{service="web",backend="down"}', values: 0x20}
      - {series: 'ringlb_backend_up{service="web",backend="restarted"}', values: 1x16 0x3}
      - {series: 'ringlb_backend_up{service="web",backend="drained"}', values: 0x20}
      - {series: 'ringlb_backend_draining{service="web",backend="down"}', values: 0x20}
      - {series: 'ringlb_backend_draining{service="web",backend="drained"}', values: 1x20}

      - {series: 'ringlb_service_info{instance="a",service="web",protocol="tcp",fingerprint="1"}', values: 1x20}
      - {series: 'ringlb_service_info{instance="b",service="web",protocol="tcp",fingerprint="2"}', values: 1x20}
      - {series: 'ringlb_service_info{instance="a",service="dns",protocol="udp",fingerprint="3"}', values: 1x20}
      - {series: 'ringlb_service_info{instance="b",service="dns",protocol="udp",fingerprint="3"}', values: 1x20}
      - {series: 'ringlb_service_info{instance="a",service="log",protocol="udp",fingerprint="4"}', values: 1x20}

      - {series: 'ringlb_backend_placed_total{instance="a",service="web",backend="bad"}', values: 0+100x20}
      - {series: 'ringlb_backend_placed_total{instance="a",service="web",backend="fair"}', values: 0+100x20}
      - {series: 'ringlb_backend_placed_total{instance="a",service="web",backend="idle"}', values: 7x20}
      - {series: 'ringlb_backend_placed_total{instance="a",service="dns",backend="bad"}', values: 0+100x20}
      - {series: 'ringlb_backend_placed_total{instance="a",service="log",backend="mute"}', values: 0+100x20}
      - {series: 'ringlb_backend_unsent_total{instance="a",service="web",backend="bad"}', values: 0+30x20}
      - {series: 'ringlb_backend_unsent_total{instance="a",service="dns",backend="bad"}', values: 0+30x20}
      - {series: 'ringlb_backend_refused_total{instance="a",service="web",backend="bad"}', values: 0+30x20}
      - {series: 'ringlb_backend_refused_total{instance="a",service="web",backend="fair"}', values: 0+10x20}
      - {series: 'ringlb_backend_refused_total{instance="a",service="web",backend="idle"}', values: 7x20}
      - {series: 'ringlb_backend_unanswered_total{instance="a",service="web",backend="bad"}', values: 0+30x20}
      - {series: 'ringlb_backend_unanswered_total{instance="a",service="web",backend="fair"}', values: 0+10x20}
      - {series: 'ringlb_backend_unanswered_total{instance="a",service="dns",backend="bad"}', values: 0+30x20}
      - {series: 'ringlb_backend_unanswered_total{instance="a",service="log",backend="mute"}', values: 0+100x20}
      - {series: 'ringlb_backend_reply_packets_total{instance="a",service="web",backend="bad"}', values: 0x20}
      - {series: 'ringlb_backend_reply_packets_total{instance="a",service="dns",backend="bad"}', values: 9x20}
      - {series: 'ringlb_backend_reply_packets_total{instance="a",service="log",backend="mute"}', values: 0x20}

      - {series: 'ringlb_backend_handshake_seconds_bucket{service="web",backend="slow",le="0.3"}', values: 0+85x20}
      - {series: 'ringlb_backend_handshake_seconds_bucket{service="web",backend="slow",le="1"}', values: 0+85x20}
      - {series: 'ringlb_backend_handshake_seconds_bucket{service="web",backend="slow",le="+Inf"}', values: 0+100x20}
      - {series: 'ringlb_backend_handshake_seconds_bucket{service="web",backend="fair",le="0.3"}', values: 0+95x20}
      - {series: 'ringlb_backend_handshake_seconds_bucket{service="web",backend="fair",le="1"}', values: 0+95x20}
      - {series: 'ringlb_backend_handshake_seconds_bucket{service="web",backend="fair",le="+Inf"}', values: 0+100x20}

      - {series: 'ringlb_table_entries{instance="a"}', values: 950x20}
      - {series: 'ringlb_table_entries{instance="b"}', values: 850x20}
      - {series: 'ringlb_max_flows{instance="a"}', values: 1000x20}
      - {series: 'ringlb_max_flows{instance="b"}', values: 1000x20}
      - {series: 'ringlb_drop_table_full_total{instance="a"}', values: 0x20}
      - {series: 'ringlb_drop_service_full_total{instance="a"}', values: 0x20}
      - {series: 'ringlb_drop_no_port_total{instance="a"}', values: 0+5x20}
      - {series: 'ringlb_drop_no_memory_total{instance="a"}', values: 0x20}
      - {series: 'ringlb_drop_no_route_total{instance="a"}', values: 0+5x20}
      # One burst is not enough.
      - {series: 'ringlb_drop_table_full_total{instance="b"}', values: 0x17 900x2}
      - {series: 'ringlb_drop_service_full_total{instance="b"}', values: 0x20}
      - {series: 'ringlb_drop_no_port_total{instance="b"}', values: 0x20}
      - {series: 'ringlb_drop_no_memory_total{instance="b"}', values: 0x20}
      - {series: 'ringlb_drop_no_route_total{instance="b"}', values: 0x17 900x2}

      - {series: 'ringlb_peer_up{instance="a",peer="b"}', values: 1x20}
      - {series: 'ringlb_peer_up{instance="a",peer="c"}', values: 0x20}

    # These, and no others.
    promql_expr_test:
      - expr: count without (alertstate, severity, job, protocol) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {value: 1, labels: '{alertname="RinglbUnreachable",instance="gone"}'}
          - {value: 1, labels: '{alertname="RinglbNoBackend",service="empty"}'}
          - {value: 1, labels: '{alertname="RinglbEveryCheckFails",service="failing"}'}
          - {value: 1, labels: '{alertname="RinglbBackendDown",service="web",backend="down"}'}
          - {value: 1, labels: '{alertname="RinglbHealthStale",service="web"}'}
          - {value: 1, labels: '{alertname="RinglbFlowsNotForwarded",instance="a",service="dns"}'}
          - {value: 1, labels: '{alertname="RinglbFlowsRefused",instance="a",service="web",backend="bad"}'}
          - {value: 1, labels: '{alertname="RinglbFlowsUnanswered",instance="a",service="web",backend="bad"}'}
          - {value: 1, labels: '{alertname="RinglbFlowsUnanswered",instance="a",service="dns",backend="bad"}'}
          - {value: 1, labels: '{alertname="RinglbSlowHandshakes",service="web",backend="slow"}'}
          - {value: 1, labels: '{alertname="RinglbTableNearlyFull",instance="a"}'}
          - {value: 1, labels: '{alertname="RinglbOutOfRoom",instance="a"}'}
          - {value: 1, labels: '{alertname="RinglbNoRoute",instance="a"}'}
          - {value: 1, labels: '{alertname="RinglbPeerDown",instance="a",peer="c"}'}
          - {value: 1, labels: '{alertname="RinglbHostsDisagree",service="web"}'}
    alert_rule_test:
      - alertname: RinglbBackendDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, service: web, backend: down}
            exp_annotations: {summary: "down of web fails its check; 'ringctl show' says why"}
