# Example alerts, on what "agentjail metrics" writes each minute. The thresholds are starting points.
groups:
  - name: agentjail
    rules:
      - alert: AgentjailMetricsStale
        expr: time() - agentjail_metrics_timestamp_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: "agentjail metrics has not run on {{ $labels.instance }} for five minutes"

      - alert: AgentjailConfigBroken
        expr: agentjail_config_readable == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Agents are refused on {{ $labels.instance }}; run: agentjail check"

      - alert: AgentjailAuditFileFailing
        expr: agentjail_audit_file_writable == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The audit log's file takes no events on {{ $labels.instance }}"

      - alert: AgentjailJailFrozen
        expr: agentjail_jails_frozen > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.account }} has a frozen jail on {{ $labels.instance }}"

      - alert: AgentjailAlertRuleFired
        expr: increase(agentjail_events_total{class="alerts"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "See: agentjail log {{ $labels.account }} --kind alert"

      - alert: AgentjailManyDenials
        expr: increase(agentjail_events_total{class="denials"}[10m]) > 100
        labels: {severity: warning}
        annotations:
          summary: "See: agentjail log {{ $labels.account }} --kind denial"

      - alert: AgentjailRequestWaiting
        expr: sum without (jail) (agentjail_jail_requests_waiting) > 0
        for: 2m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.account }} waits for an admin; run: agentjail requests"

      - alert: AgentjailLargeUpload
        expr: sum without (jail) (increase(agentjail_jail_network_sent_bytes_total[1h])) > 1e9
        labels: {severity: warning}
        annotations:
          summary: "See: agentjail log {{ $labels.account }} --kind connection"
