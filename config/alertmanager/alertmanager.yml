route:
  receiver: on-call
  group_by: [alertname, site]
  # navtropy has already waited for its evidence.
  group_wait: 10s

receivers:
  # Until a pager, chat or mail integration is added here, alerts show only in the web interface.
  - name: on-call
