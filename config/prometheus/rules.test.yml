# promtool test rules config/prometheus/rules.test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a shift fires at once, lasts through a restart, and ends
    interval: 1m
    input_series:
      - series: navtropy_shift_active{site="shop", kind="transition"}
        values: 0 0 1 1 stale _x7 1 0 0
      - series: navtropy_link_alerts{site="shop", severity="critical"}
        values: 0 0 1 1 stale _x7 1 0 0
    alert_rule_test:
      - {eval_time: 1m, alertname: NavtropyShift}
      - eval_time: 2m
        alertname: NavtropyShift
        exp_alerts: &transition
          - exp_labels: {site: shop, kind: transition, severity: critical}
            exp_annotations:
              summary: Visitors are being lost on shop
              description: The dashboard and /api/v1/alerts name the page and the link.
      - {eval_time: 10m, alertname: NavtropyShift, exp_alerts: *transition}
      - {eval_time: 13m, alertname: NavtropyShift}

  - name: a shift that loses no visitors only warns
    interval: 1m
    input_series:
      - {series: 'navtropy_shift_active{site="shop", kind="transition"}', values: 1x3}
      - {series: 'navtropy_link_alerts{site="shop", severity="critical"}', values: 0x3}
    alert_rule_test:
      - eval_time: 1m
        alertname: NavtropyShift
        exp_alerts:
          - exp_labels: {site: shop, kind: transition, severity: warning}
            exp_annotations:
              summary: Visitors have changed which links they take on shop
              description: The dashboard and /api/v1/alerts name the page and the link.

  - name: navtropy's own trouble
    interval: 1m
    input_series:
      - {series: 'navtropy_health_alerts{source="files"}', values: 0 1 1 0}
    alert_rule_test:
      - eval_time: 1m
        alertname: NavtropyHealth
        exp_alerts:
          - exp_labels: {source: files, kind: health, severity: critical}
            exp_annotations:
              summary: "navtropy may miss an outage: its dashboard and /api/v1/alerts say why"
      - {eval_time: 3m, alertname: NavtropyHealth}

  - name: wandering only warns, and silence has its own name
    interval: 1m
    input_series:
      - {series: 'navtropy_shift_active{site="shop", kind="entropy"}', values: 1x3}
      - {series: 'navtropy_shift_active{site="blog", kind="silence"}', values: 1x3}
    alert_rule_test:
      - eval_time: 1m
        alertname: NavtropyShift
        exp_alerts:
          - exp_labels: {site: shop, kind: entropy, severity: warning}
            exp_annotations:
              summary: Visitors wander more, or less, than usual on shop
              description: The dashboard and /api/v1/alerts say which way, and on which pages.
      - eval_time: 1m
        alertname: NavtropySilence
        exp_alerts:
          - exp_labels: {site: blog, kind: silence, severity: critical}
            exp_annotations:
              summary: blog should have clicks at this time, and has none
              description: Check the site, then whatever writes and ships its log.

  - name: a short restart is not an outage
    interval: 1m
    input_series:
      - {series: 'up{job="navtropy", instance="a"}', values: 1 0 0 1 0x10}
    alert_rule_test:
      - {eval_time: 8m, alertname: NavtropyDown}
      - eval_time: 9m
        alertname: NavtropyDown
        exp_alerts:
          - exp_labels: {job: navtropy, instance: a, severity: critical}
            exp_annotations: &down
              summary: navtropy is down, so navigation is not being watched

  - name: so is never being scraped
    alert_rule_test:
      - eval_time: 6m
        alertname: NavtropyDown
        exp_alerts:
          - {exp_labels: {job: navtropy, severity: critical}, exp_annotations: *down}

  - name: a source is unreachable or silent, and never both
    interval: 1m
    input_series:
      - {series: 'navtropy_source_up{source="kafka"}', values: 0x10}
      - {series: 'navtropy_source_up{source="files"}', values: 1x10}
      - {series: 'navtropy_source_alert_active{source="kafka"}', values: 1x10}
      - {series: 'navtropy_source_alert_active{source="files"}', values: 1x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: NavtropySourceUnreachable}
      - eval_time: 5m
        alertname: NavtropySourceUnreachable
        exp_alerts:
          - exp_labels: {source: kafka, kind: silence, severity: critical}
            exp_annotations: {summary: navtropy cannot read kafka}
      - eval_time: 5m
        alertname: NavtropySourceSilent
        exp_alerts:
          - exp_labels: {source: files, kind: silence, severity: warning}
            exp_annotations: {summary: files has delivered nothing for a long time}

  - name: being busy is not lagging
    interval: 1m
    input_series:
      - {series: 'navtropy_source_behind{instance="busy", source="kafka"}', values: 1x30}
      - {series: 'navtropy_event_time_seconds{instance="busy"}', values: 0+60x30}
      - {series: 'navtropy_source_behind{instance="slow", source="kafka"}', values: 1x30}
      - {series: 'navtropy_event_time_seconds{instance="slow"}', values: 0+10x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: NavtropyLagging}
      - eval_time: 25m
        alertname: NavtropyLagging
        exp_alerts:
          - exp_labels: {instance: slow, source: kafka, severity: warning}
            exp_annotations:
              summary: navtropy is over 5 minutes behind on kafka, so alerts are late

  - name: checkpoints that keep failing
    interval: 1m
    input_series:
      - {series: navtropy_checkpoint_age_seconds, values: 0+60x30}
    alert_rule_test:
      - {eval_time: 15m, alertname: NavtropyCheckpointStale}
      - eval_time: 21m
        alertname: NavtropyCheckpointStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: navtropy cannot save its state

  - name: a receiver that is down or refuses one message, but not one that a retry reaches
    interval: 1m
    input_series:
      - {series: 'navtropy_receiver_up{receiver="down"}', values: 1 0x20 1x70}
      - {series: 'navtropy_receiver_up{receiver="retried"}', values: 1 0x3 1x90}
      - {series: 'navtropy_receiver_up{receiver="refused"}', values: 1x90}
      - {series: 'navtropy_alert_messages_dropped_total{receiver="refused"}', values: 0 1x90}
    alert_rule_test:
      - eval_time: 12m
        alertname: NavtropyDeliveryFailing
        exp_alerts:
          - exp_labels: {receiver: down, severity: critical}
            exp_annotations: {summary: down does not take navtropy's alerts}
          - exp_labels: {receiver: refused, severity: critical}
            exp_annotations: {summary: refused does not take navtropy's alerts}
      - {eval_time: 65m, alertname: NavtropyDeliveryFailing}

  - name: workers that hand the sites over, and then lose the broker
    interval: 1m
    input_series:
      - {series: 'navtropy_worker_owns_sites{job="navtropy", instance="a"}', values: 1x4 0x25}
      - {series: 'navtropy_worker_owns_sites{job="navtropy", instance="b"}', values: 0x5 1x24}
      - {series: 'navtropy_worker_connected{job="navtropy", instance="a"}', values: 1x15 0x14}
      - {series: 'navtropy_worker_connected{job="navtropy", instance="b"}', values: 1x15 0x14}
    alert_rule_test:
      - {eval_time: 15m, alertname: NavtropyWorkersIdle}
      - eval_time: 22m
        alertname: NavtropyWorkersIdle
        exp_alerts:
          - exp_labels: {job: navtropy, severity: critical}
            exp_annotations:
              summary: no navtropy worker is summing the sites, so navigation is not being watched
