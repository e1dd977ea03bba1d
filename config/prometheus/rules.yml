# docs/alerts.md says what to do about each of these.
groups:
  # If navtropy also pushes to Alertmanager, leave this group out or inhibit it: the pushed alerts
  # are the same ones, with their evidence.
  - name: navtropy-navigation
    rules:
      # No `for`: navtropy has already waited for its evidence. Looking back carries an alert
      # through a restart, which would otherwise end it and page again.
      - alert: NavtropyShift
        expr: |
          max by (site, kind) (last_over_time(navtropy_shift_active{kind="transition"}[15m])) == 1
          unless on (site)
          max by (site) (last_over_time(navtropy_link_alerts{severity="critical"}[15m])) == 0
        labels:
          severity: critical
        annotations:
          summary: "Visitors are being lost on {{ $labels.site }}"
          description: "The dashboard and /api/v1/alerts name the page and the link."
      - alert: NavtropyShift
        expr: |
          max by (site, kind) (last_over_time(navtropy_shift_active{kind="transition"}[15m])) == 1
          and on (site)
          max by (site) (last_over_time(navtropy_link_alerts{severity="critical"}[15m])) == 0
        labels:
          severity: warning
        annotations:
          summary: "Visitors have changed which links they take on {{ $labels.site }}"
          description: "The dashboard and /api/v1/alerts name the page and the link."
      - alert: NavtropyShift
        expr: max by (site, kind) (last_over_time(navtropy_shift_active{kind="entropy"}[15m])) == 1
        labels:
          severity: warning
          kind: entropy
        annotations:
          summary: "Visitors wander more, or less, than usual on {{ $labels.site }}"
          description: "The dashboard and /api/v1/alerts say which way, and on which pages."
      - alert: NavtropySilence
        expr: max by (site, kind) (last_over_time(navtropy_shift_active{kind="silence"}[15m])) == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.site }} should have clicks at this time, and has none"
          description: "Check the site, then whatever writes and ships its log."

  - name: navtropy-health
    rules:
      - alert: NavtropyDown
        expr: up{job="navtropy"} == 0 or absent(up{job="navtropy"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "navtropy is down, so navigation is not being watched"
      - alert: NavtropySourceUnreachable
        expr: navtropy_source_up == 0
        for: 5m
        labels:
          severity: critical
          kind: silence
        annotations:
          summary: "navtropy cannot read {{ $labels.source }}"
      - alert: NavtropySourceSilent
        expr: navtropy_source_alert_active == 1 unless on (instance, source) navtropy_source_up == 0
        labels:
          severity: warning
          kind: silence
        annotations:
          summary: "{{ $labels.source }} has delivered nothing for a long time"
      - alert: NavtropyHealth
        expr: max by (source) (last_over_time(navtropy_health_alerts[15m])) > 0
        labels:
          severity: critical
          kind: health
        annotations:
          summary: "navtropy may miss an outage: its dashboard and /api/v1/alerts say why"
      - alert: NavtropyLagging
        expr: |
          navtropy_source_behind == 1
          and on (instance) (time() - navtropy_event_time_seconds > 300)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "navtropy is over 5 minutes behind on {{ $labels.source }}, so alerts are late"
      - alert: NavtropyCheckpointStale
        expr: navtropy_checkpoint_age_seconds > 900
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "navtropy cannot save its state"
      - alert: NavtropyWorkersIdle
        expr: max by (job) (navtropy_worker_owns_sites * navtropy_worker_connected) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "no navtropy worker is summing the sites, so navigation is not being watched"
      - alert: NavtropyDeliveryFailing
        # A retry that succeeds ends it. A message that was given up keeps it firing for an hour.
        expr: |
          navtropy_receiver_up == 0
          or increase(navtropy_alert_messages_dropped_total[1h]) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.receiver }} does not take navtropy's alerts"
