# Prometheus alert rules for Weir. WeirDown expects a scrape job whose name starts with "weir".
# docs/monitoring.md says what to do about each.
#
# Every instance of a cluster shows the whole cluster's figures. So each rule drops the labels of
# the instance, and one failure alerts once. Add any label that you route by to each `by (...)`.
groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: count by (job, namespace, pipeline) (up{job=~"weir.*"} == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} of the Weir instances in job {{ $labels.job }} cannot be reached."

      - alert: WeirRestarting
        expr: max by (job, namespace, pipeline) (changes(process_start_time_seconds{pipeline!=""}[30m])) >= 3
        labels: {severity: critical}
        annotations:
          summary: "An instance of {{ $labels.pipeline }} has restarted {{ $value }} times in 30 minutes."

      - alert: WeirNotReady
        expr: >
          min by (job, namespace, pipeline) (weir_ready) == 0
          unless max by (job, namespace, pipeline) (weir_stalled) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has not been running for 10 minutes."

      - alert: WeirStalled
        expr: max by (job, namespace, pipeline) (weir_stalled) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} is stuck. Its /healthz says on what."

      # An average, so that each retry of a flow does not resolve its alert.
      - alert: WeirFlowFailed
        expr: max by (job, namespace, pipeline, flow, dataset) (avg_over_time(weir_flow_failed[5m])) > 0.5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Flow {{ $labels.flow }} of {{ $labels.pipeline }} has failed."

      - alert: WeirSinkBlocked
        expr: >
          max by (job, namespace, pipeline, sink) (weir_sink_failed) == 1
          or max by (job, namespace, pipeline, sink) (weir_sink_stalled_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Sink {{ $labels.sink }} of {{ $labels.pipeline }} takes no output."

      - alert: WeirDiskFilling
        expr: min by (job, namespace, pipeline) (predict_linear(weir_disk_free_bytes[1h], 6 * 3600)) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A disk of {{ $labels.pipeline }} will be full within 6 hours."

      - alert: WeirLagGrowing
        expr: >
          max by (job, namespace, pipeline, flow, dataset, source) (weir_flow_lag_records) > 10000
          and deriv((max by (job, namespace, pipeline, flow, dataset, source) (weir_flow_lag_records))[10m:1m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Flow {{ $labels.flow }} of {{ $labels.pipeline }} falls ever further behind {{ $labels.source }}."

      - alert: WeirWatermarkStuck
        expr: >
          max by (job, namespace, pipeline, flow, dataset) (changes(weir_flow_watermark_timestamp_seconds[15m])) == 0
          unless max by (job, namespace, pipeline, flow, dataset) (weir_flow_running) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The watermark of {{ $labels.flow }} in {{ $labels.pipeline }} has stopped, so no window closes."

      - alert: WeirExpectationFailing
        expr: >
          max by (job, namespace, pipeline, flow, dataset, expectation) (
          rate(weir_expectation_failed_rows_total[10m])
          / (rate(weir_expectation_failed_rows_total[10m]) + rate(weir_expectation_passed_rows_total[10m]))
          ) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the rows for {{ $labels.dataset }} fail {{ $labels.expectation }}."

      - alert: WeirDeadLetters
        expr: max by (job, namespace, pipeline, flow, dataset) (increase(weir_flow_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Flow {{ $labels.flow }} of {{ $labels.pipeline }} has set rows aside."

      - alert: WeirWebhookGaveUp
        expr: max by (job, namespace, pipeline, sink) (increase(weir_webhook_given_up_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has given up messages for {{ $labels.sink }}."
