# For promtool: each example alert is quiet on a calm host, and fires on a troubled one.
rule_files: [../../packaging/prometheus/agentjail.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: agentjail_metrics_timestamp_seconds, values: 0+60x10 600+0x20}
      - {series: agentjail_config_readable, values: 1+0x10 0+0x20}
      - {series: agentjail_audit_file_writable, values: 1+0x10 0+0x20}
      - {series: 'agentjail_jails_frozen{account="bot"}', values: 0+0x10 1+0x20}
      - {series: 'agentjail_events_total{account="bot",class="alerts"}', values: 3+0x10 3+1x20}
      - {series: 'agentjail_events_total{account="bot",class="denials"}', values: 0+1x10 10+50x20}
      - {series: 'agentjail_jail_requests_waiting{account="bot",jail="a"}', values: 0+0x10 1+0x20}
      - {series: 'agentjail_jail_network_sent_bytes_total{account="bot",jail="a"}', values: 0+9x10 99+200000000x20}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 25m, exp_samples: [{labels: "{}", value: 8}]}
