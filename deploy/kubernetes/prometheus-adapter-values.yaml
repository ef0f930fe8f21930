# For the prometheus-adapter Helm chart: each Triton pod's mean queue wait over two minutes, and 0 when it is idle.
rules:
  custom:
    - seriesQuery: nmtserve_model_queue_wait_seconds_count{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: { resource: namespace }
          pod: { resource: pod }
      name: { matches: ".*", as: nmtserve_queue_wait_seconds }
      metricsQuery: >-
        sum(rate(nmtserve_model_queue_wait_seconds_sum{<<.LabelMatchers>>}[2m])) by (<<.GroupBy>>)
        / clamp_min(sum(rate(nmtserve_model_queue_wait_seconds_count{<<.LabelMatchers>>}[2m])) by (<<.GroupBy>>), 0.001)
