# One Prometheus job for each case base, whose instances are its replicas.
groups:
  - name: precedent-stream
    rules:
      - alert: PrecedentDown
        expr: up{job=~"precedent.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. See its log."

      - alert: PrecedentLagging
        expr: sum by (job) (precedent_consumer_lag_records) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} events are waiting. Add a replica, or see which stage is busy."

      # A transactional producer leaves a marker after each partition's last record.
      - alert: PrecedentStalled
        expr: |
          precedent_consumer_lag_records > precedent_assigned_partitions
          and ignoring (stage) rate(precedent_stage_items_total{stage="confirm"}[5m]) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has events waiting and answers none. See its log."

      - alert: PrecedentDeadLetters
        expr: sum by (job, reason) (increase(precedent_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events are refused as {{ $labels.reason }}. Read the dead-letter topic."

      - alert: PrecedentEventsExpired
        expr: sum by (job) (increase(precedent_expired_records_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: Events left the topic before they were read. Lengthen its retention.

      - alert: PrecedentTagsNeverReceived
        expr: sum by (job) (increase(precedent_unusable_values_total{reason="never_received"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Some assets lack tags and are not diagnosed. See whether their tags span partitions.

  - name: precedent-answers
    rules:
      - alert: PrecedentManyUnknown
        expr: |
          sum by (job) (increase(precedent_proposals_total{status="unknown"}[30m]))
            / (sum by (job) (increase(precedent_proposals_total[30m])) >= 50)
          > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of events are like no case. Review them, or see whether a sensor has changed."

      # Every replica counts every report, hence `max` where the others have `sum`.
      - record: job:precedent_feedback_agreement:increase1d
        expr: max by (job, result) (increase(precedent_feedback_agreement_total[1d]))
      - record: job:precedent_feedback_agreement:increase7d
        expr: max by (job, result) (increase(precedent_feedback_agreement_total[7d] offset 1d))

      - alert: PrecedentAgreementFalling
        expr: |
          sum by (job) (job:precedent_feedback_agreement:increase7d{result="agreed"})
            / (sum by (job) (job:precedent_feedback_agreement:increase7d) >= 20)
          -
          sum by (job) (job:precedent_feedback_agreement:increase1d{result="agreed"})
            / (sum by (job) (job:precedent_feedback_agreement:increase1d) >= 20)
          > 0.2
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Evaluators agree far less often today than in the week before. See the console's health page.

  - name: precedent-store
    rules:
      - alert: PrecedentReplicaBehind
        expr: |
          precedent_journal_position
            < on (job) group_left max by (job) (precedent_journal_position offset 2m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers from an outdated case base. See its disk and its way to Kafka."

      - alert: PrecedentDiskFilling
        expr: |
          precedent_disk_free_bytes / precedent_disk_size_bytes < 0.1
          or precedent_disk_free_bytes / precedent_disk_size_bytes < 0.4
            and predict_linear(precedent_disk_free_bytes[6h], 86400) < 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is nearly full, or will be within a day."

      - alert: PrecedentCannotWrite
        expr: increase(precedent_journal_write_failures_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its journal, and learns nothing. Free some room."
