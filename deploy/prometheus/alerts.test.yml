# promtool test rules alerts.test.yml
#
# In each test the job `precedent` has the fault, and `precedent-sound` has something like it that
# must raise nothing.
rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: a node that is down
    interval: 1m
    input_series:
      - {series: 'up{job="precedent", instance="a"}', values: "0x10"}
      - {series: 'up{job="precedent-sound", instance="a"}', values: "1x7 0x3"}
    alert_rule_test:
      - eval_time: 10m
        alertname: PrecedentDown
        exp_alerts:
          - exp_labels: {job: precedent, instance: a, severity: critical}
            exp_annotations: {summary: a cannot be scraped. See its log.}

  - name: lag that lasts, across replicas
    interval: 1m
    input_series:
      - {series: 'precedent_consumer_lag_records{job="precedent", instance="a"}', values: "6000x15"}
      - {series: 'precedent_consumer_lag_records{job="precedent", instance="b"}', values: "6000x15"}
      - {series: 'precedent_consumer_lag_records{job="precedent-sound", instance="a"}', values: "0x9 90000x6"}
    alert_rule_test:
      - eval_time: 15m
        alertname: PrecedentLagging
        exp_alerts:
          - exp_labels: {job: precedent, severity: warning}
            exp_annotations: {summary: "12k events are waiting. Add a replica, or see which stage is busy."}

  - name: a stall, as against a transaction marker or slow progress
    interval: 1m
    input_series:
      - {series: 'precedent_consumer_lag_records{job="precedent", instance="a"}', values: "50x15"}
      - {series: 'precedent_assigned_partitions{job="precedent", instance="a"}', values: "3x15"}
      - {series: 'precedent_stage_items_total{job="precedent", instance="a", stage="confirm"}', values: "7x15"}
      - {series: 'precedent_consumer_lag_records{job="precedent-sound", instance="a"}', values: "3x15"}
      - {series: 'precedent_assigned_partitions{job="precedent-sound", instance="a"}', values: "3x15"}
      - {series: 'precedent_stage_items_total{job="precedent-sound", instance="a", stage="confirm"}', values: "7x15"}
      - {series: 'precedent_consumer_lag_records{job="precedent-sound", instance="b"}', values: "50x15"}
      - {series: 'precedent_assigned_partitions{job="precedent-sound", instance="b"}', values: "3x15"}
      - {series: 'precedent_stage_items_total{job="precedent-sound", instance="b", stage="confirm"}', values: "7+1x15"}
    alert_rule_test:
      - eval_time: 15m
        alertname: PrecedentStalled
        exp_alerts:
          - exp_labels: {job: precedent, instance: a, severity: critical}
            exp_annotations: {summary: a has events waiting and answers none. See its log.}

  - name: new failures, as against old ones
    interval: 1m
    input_series:
      - {series: 'precedent_dead_letters_total{job="precedent", reason="malformed"}', values: "0x6 1x3"}
      - {series: 'precedent_dead_letters_total{job="precedent-sound", reason="malformed"}', values: "9x10"}
      - {series: 'precedent_expired_records_total{job="precedent"}', values: "0x6 500x3"}
      - {series: 'precedent_expired_records_total{job="precedent-sound"}', values: "500x10"}
      - {series: 'precedent_unusable_values_total{job="precedent", reason="never_received"}', values: "0x6 2x3"}
      - {series: 'precedent_unusable_values_total{job="precedent-sound", reason="stale"}', values: "0+1x10"}
      - {series: 'precedent_journal_write_failures_total{job="precedent", instance="a"}', values: "0x6 1x3"}
      - {series: 'precedent_journal_write_failures_total{job="precedent-sound", instance="a"}', values: "1x10"}
    alert_rule_test:
      - eval_time: 10m
        alertname: PrecedentDeadLetters
        exp_alerts:
          - exp_labels: {job: precedent, reason: malformed, severity: warning}
            exp_annotations: {summary: Events are refused as malformed. Read the dead-letter topic.}
      - eval_time: 10m
        alertname: PrecedentEventsExpired
        exp_alerts:
          - exp_labels: {job: precedent, severity: critical}
            exp_annotations: {summary: Events left the topic before they were read. Lengthen its retention.}
      - eval_time: 10m
        alertname: PrecedentTagsNeverReceived
        exp_alerts:
          - exp_labels: {job: precedent, severity: warning}
            exp_annotations: {summary: Some assets lack tags and are not diagnosed. See whether their tags span partitions.}
      - eval_time: 10m
        alertname: PrecedentCannotWrite
        exp_alerts:
          - exp_labels: {job: precedent, instance: a, severity: critical}
            exp_annotations: {summary: "a cannot write its journal, and learns nothing. Free some room."}

  - name: many unknown answers, as against a few or a trickle
    interval: 1m
    input_series:
      - {series: 'precedent_proposals_total{job="precedent", status="unknown"}', values: "0+3x60"}
      - {series: 'precedent_proposals_total{job="precedent", status="solved"}', values: "0+7x60"}
      - {series: 'precedent_proposals_total{job="precedent-sound", status="unknown"}', values: "0+1x60"}
      - {series: 'precedent_proposals_total{job="precedent-sound", status="solved"}', values: "0+9x60"}
      - {series: 'precedent_proposals_total{job="precedent-trickle", status="unknown"}', values: "0+1x60"}
    alert_rule_test:
      - eval_time: 1h
        alertname: PrecedentManyUnknown
        exp_alerts:
          - exp_labels: {job: precedent, severity: warning}
            exp_annotations: {summary: "30% of events are like no case. Review them, or see whether a sensor has changed."}

  - name: agreement that falls, as against low agreement or too few reports
    interval: 1h
    input_series:
      - {series: 'precedent_feedback_agreement_total{job="precedent", result="agreed"}', values: "0+9x48 437+5x24"}
      - {series: 'precedent_feedback_agreement_total{job="precedent", result="disagreed"}', values: "0+1x48 53+5x24"}
      - {series: 'precedent_feedback_agreement_total{job="precedent-sound", result="agreed"}', values: "0+5x73"}
      - {series: 'precedent_feedback_agreement_total{job="precedent-sound", result="disagreed"}', values: "0+5x73"}
      # Twelve reports, which two replicas must not make into enough.
      - {series: 'precedent_feedback_agreement_total{job="precedent-few", instance="a", result="agreed"}', values: "0+9x47 423x25"}
      - {series: 'precedent_feedback_agreement_total{job="precedent-few", instance="a", result="disagreed"}', values: "0x59 12x13"}
      - {series: 'precedent_feedback_agreement_total{job="precedent-few", instance="b", result="agreed"}', values: "0+9x47 423x25"}
      - {series: 'precedent_feedback_agreement_total{job="precedent-few", instance="b", result="disagreed"}', values: "0x59 12x13"}
    alert_rule_test:
      - eval_time: 73h
        alertname: PrecedentAgreementFalling
        exp_alerts:
          - exp_labels: {job: precedent, severity: warning}
            exp_annotations: {summary: Evaluators agree far less often today than in the week before. See the console's health page.}

  - name: a replica that is behind, as against one that is scraped a moment earlier
    interval: 1m
    input_series:
      - {series: 'precedent_journal_position{job="precedent", instance="a"}', values: "100+10x15"}
      - {series: 'precedent_journal_position{job="precedent", instance="b"}', values: "100x15"}
      - {series: 'precedent_journal_position{job="precedent-sound", instance="a"}', values: "100+10x15"}
      - {series: 'precedent_journal_position{job="precedent-sound", instance="b"}', values: "95+10x15"}
    alert_rule_test:
      - eval_time: 15m
        alertname: PrecedentReplicaBehind
        exp_alerts:
          - exp_labels: {job: precedent, instance: b, severity: warning}
            exp_annotations: {summary: b answers from an outdated case base. See its disk and its way to Kafka.}

  - name: a disk that is nearly full, and one that soon will be
    interval: 5m
    input_series:
      - {series: 'precedent_disk_size_bytes{job="precedent", instance="a"}', values: "1000x24"}
      - {series: 'precedent_disk_free_bytes{job="precedent", instance="a"}', values: "50x24"}
      - {series: 'precedent_disk_size_bytes{job="precedent", instance="b"}', values: "1000x24"}
      - {series: 'precedent_disk_free_bytes{job="precedent", instance="b"}', values: "390-2x24"}
      - {series: 'precedent_disk_size_bytes{job="precedent-sound", instance="a"}', values: "1000x24"}
      - {series: 'precedent_disk_free_bytes{job="precedent-sound", instance="a"}', values: "300x24"}
    alert_rule_test:
      - eval_time: 2h
        alertname: PrecedentDiskFilling
        exp_alerts:
          - exp_labels: {job: precedent, instance: a, severity: warning}
            exp_annotations: {summary: "The disk of a is nearly full, or will be within a day."}
          - exp_labels: {job: precedent, instance: b, severity: warning}
            exp_annotations: {summary: "The disk of b is nearly full, or will be within a day."}
