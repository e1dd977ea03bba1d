templates: [navtropy.tmpl]

route:
  receiver: on-call
  group_by: [alertname, site]
  # navtropy has already waited for its evidence.
  group_wait: 10s

receivers:
  # Until a pager, chat or mail integration is added here, alerts show only in the web interface.
  - name: on-call
    # slack_configs:
    #   - api_url: https://hooks.slack.com/services/...
    #     send_resolved: true

# An incident comes twice: pushed by navtropy with its evidence, and from Prometheus's rules in
# case the push fails. Only the pushed one has an `alert_id`, and it silences the other.
inhibit_rules:
  - source_matchers: ['alert_id != ""']
    target_matchers: ['alert_id = ""', 'kind != ""']
    equal: [site, source, kind]
